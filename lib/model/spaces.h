/* Address spaces, built from `mmap` and `process_change` rows: one for each process, and one for
 * the kernel and its modules that all share. A fork takes constant time, and a new mapping or a
 * lookup logarithmic time, however many processes share their mappings. */
#ifndef TP_MODEL_SPACES_H
#define TP_MODEL_SPACES_H

#include "base/forest.h"
#include "base/map.h"
#include "stream/records.h"

/* Zeroed is empty. */
struct tp_spaces {
    uint64_t generation; /* rises with every change to any space */

    /* The rest is private. */
    struct tp_interner rows;
    struct tp_interner texts;
    struct tp_map pids; /* to an index in `processes`, plus 1 */
    TP_VEC(struct tp_process_space) processes;
    struct tp_tree modules;
    struct tp_tree kernel;
    struct tp_forest forest;
    size_t kept_by_sweep;      /* nodes and processes */
    uint64_t swept_generation; /* `generation` at the latest sweep */
};

/* Maps a row in place of whatever it overlaps, and returns its index. Indexes count from 1, and
 * rows that differ only in their time share one. Anonymous memory that holds a copy of a binary's
 * code leaves that binary in place: see model/moved_text.h. */
uint32_t tp_spaces_map(struct tp_spaces *spaces, const struct tp_mmap *mmap);
void tp_spaces_change(struct tp_spaces *spaces, const struct tp_process_change *change);

/* Applies every row of an `mmap` or `process_change` batch. */
void tp_spaces_apply(struct tp_spaces *spaces, const struct tp_batch *batch);

/* Now and then, this frees the rows that no process maps any more and gives the rest new indexes.
 * It then returns true, and the caller must forget the indexes and rows that it has. Generations
 * stay as they are. */
TP_MUST_USE bool tp_spaces_sweep(struct tp_spaces *spaces);

/* Returns the index of the row that maps `address`, or 0. In the kernel, `pid` plays no part and
 * modules outrank the image. */
uint32_t tp_spaces_find(const struct tp_spaces *spaces, int32_t pid, bool in_kernel,
                        uint64_t address);

/* Returns the whole run of addresses around `address` that one row maps, or none does, with its
 * index or 0 as the value. A negative `pid` stands for the kernel's modules. */
struct tp_interval tp_spaces_span(const struct tp_spaces *spaces, int32_t pid, uint64_t address);

/* The row as it was mapped, whatever has trimmed it since, with a `ts` of 0. Its `pid` is that of
 * the process that mapped it, perhaps an ancestor. It lasts until a sweep. */
static inline const struct tp_mmap *tp_spaces_row(const struct tp_spaces *spaces, uint32_t index)
{
    return tp_interned(&spaces->rows, index);
}

static inline uint64_t tp_rel_pc(const struct tp_mmap *mmap, uint64_t address)
{
    return address - mmap->start + mmap->exact_offset + mmap->load_bias;
}

/* The address to look up for a sample's pc. A return address may lie in the next function, so it
 * is moved back into its call. */
static inline uint64_t tp_address_of_pc(const struct tp_raw_sample *sample, size_t index)
{
    uint64_t pc = sample->pcs.items[index];
    bool is_return = !sample->adjusted && index != 0 && index != sample->kernel_pcs;

    return pc - (is_return && pc != 0);
}

/* The `mapping` row that stands for an `mmap` row, with no id. */
struct tp_mapping tp_mapping_of_mmap(const struct tp_mmap *mmap);

/* Keys for caches. A program that allocates maps data all the time, and code seldom. */
struct tp_generations {
    uint64_t memory; /* wherever and whenever this is the same, so is every lookup */
    uint64_t code;   /* the same, for the lookups that find an executable mapping */
};

struct tp_generations tp_spaces_generations(const struct tp_spaces *spaces, int32_t pid,
                                            bool in_kernel);

void tp_spaces_deinit(struct tp_spaces *spaces);

#endif
