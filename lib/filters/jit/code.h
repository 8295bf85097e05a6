/* The JIT code that is alive in each process, and the rows that say so: `jit_code`, `jit_deletion`,
 * `jit_move` and `jit_cache`. Code is kept apart from mappings, which can come and go around it. */
#ifndef TP_FILTERS_JIT_CODE_H
#define TP_FILTERS_JIT_CODE_H

#include "base/forest.h"
#include "sources/jit/names.h"

enum tp_memory {
    TP_MEMORY_UNKNOWN,
    TP_MEMORY_FILE,
    TP_MEMORY_IMAGE, /* code in a file that is not ELF, which only a perf map can name */
    TP_MEMORY_ANONYMOUS_CODE,
};

/* Marks a value in `untimed` whose address the perf map also gave to another function. */
#define TP_CONTESTED UINT32_C(0x80000000)

/* The JIT code of one process, which a fork inherits. Zeroed is empty. */
struct tp_code_space {
    struct tp_tree code;     /* ids of the code that was loaded at a known time */
    struct tp_tree untimed;  /* ids of the entries of a perf map */
    struct tp_tree doubts;   /* where and until when an inexact clock makes `code` uncertain */
    struct tp_tree caches;   /* 1 inside a cache */
    struct tp_tree memory;   /* enum tp_memory */
    struct tp_tree backings; /* a number that tells one mapped file from another */
    const char *cache_name;  /* once set, all anonymous code is in a cache of this name */
};

struct tp_code_entry {
    uint32_t code;
    uint32_t name;      /* a hash */
    uint32_t unwinding; /* the id of a struct tp_code_unwinding, or 0 */
};

struct tp_code_unwinding {
    uint64_t eh_frame; /* an id in `eh_frames` */
    int64_t offset;    /* its address, from the start of the code */
};

/* Set the first five and zero the rest. */
struct tp_code_book {
    struct tp_stream *stream;
    struct tp_losses *losses;
    bool for_unwinding; /* keep call frame information, and write no rows */
    bool show_tiers;
    bool keep_code;

    int64_t now;          /* the stream's time, which state rows must not go back from */
    bool has_rough_times; /* some dump's clock has no exact relation to the stream's */
    TP_VEC(struct tp_code_entry) entries; /* in order of code, without those released */
    uint32_t newest_code;
    struct tp_interner eh_frames;
    struct tp_interner unwindings;
    struct tp_forest forest;
    struct tp_jit_names names;
};

/* A load or move, once its code has been defined. */
struct tp_code_step {
    int64_t ts;
    int64_t margin; /* how far off `ts` can be; the step is taken that much earlier */
    uint64_t start;
    uint64_t size;      /* of a load */
    uint64_t old_start; /* of a move */
    uint32_t code;      /* 0 for a move */
    int32_t pid;
};

/* Writes a load's `jit_code` row. The step can be taken later. */
struct tp_code_step tp_plan_step(struct tp_code_book *book, struct tp_code_change change);

/* Evicts, whole, the code that the step overlaps. */
void tp_take_step(struct tp_code_book *book, struct tp_code_space *space,
                  const struct tp_code_step *step);

/* Tells whether a value of `doubts` still holds at `ts`. */
bool tp_is_in_doubt(uint32_t doubt, int64_t ts);

/* The code must not have been released. */
struct tp_code_entry *tp_code_entry_of(const struct tp_code_book *book, uint32_t code);

static inline bool tp_same_name(const struct tp_code_book *book, uint32_t code, uint32_t other)
{
    return tp_code_entry_of(book, code)->name == tp_code_entry_of(book, other)->name;
}

/* After a dump is cut short, this evicts the code that the perf map shows as replaced since. */
void tp_evict_superseded(struct tp_code_book *book, struct tp_code_space *space);

/* Writes the fact that `tracepipe --list-needed` prints. */
void tp_note_needed_file(const struct tp_code_book *book, const char *path);

void tp_count_unreadable(const struct tp_code_book *book, const char *path, const char *cause);

/* Declares the parts of a range that are in no cache yet. */
void tp_add_cache(struct tp_code_book *book, struct tp_code_space *space,
                  struct tp_jit_cache cache);

/* Makes a cache of the process's anonymous executable memory, now and from now on. */
void tp_cache_anonymous_code(struct tp_code_book *book, struct tp_code_space *space, int32_t pid,
                             const char *name);

/* No runtime logs that it has freed code, but a file that takes the place of other memory shows it.
 * The first tells whether a mapping does that, and the second evicts the code that was there. Call
 * them before tp_note_mapping(). */
bool tp_replaces_memory(const struct tp_code_book *book, const struct tp_code_space *space,
                        const struct tp_mmap *mmap);
void tp_evict_replaced(struct tp_code_book *book, struct tp_code_space *space,
                       const struct tp_mmap *mmap);

/* Notes what kind of memory a user mapping is, and returns that. */
enum tp_memory tp_note_mapping(struct tp_code_book *book, struct tp_code_space *space,
                               const struct tp_mmap *mmap, bool is_image);

/* Makes `space` a copy of `parent`, or empty if that is NULL. */
void tp_restart_space(struct tp_code_book *book, struct tp_code_space *space,
                      struct tp_code_space *parent);

void tp_code_book_deinit(struct tp_code_book *book);

#endif
