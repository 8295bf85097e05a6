/* Where the traced code lies: in a snapshot's memory images, or in the binaries that `mmap` rows
 * name. It also counts the decoded and lost trace of each binary. */
#ifndef TP_SOURCES_ETM_CODE_H
#define TP_SOURCES_ETM_CODE_H

#include "base/ranges.h"
#include "sources/etm/history.h"
#include "sources/etm/layout.h"

struct tp_etm_binary {
    struct tp_etm_summary summary;
    bool is_unchecked;                     /* there was no build id to compare its file with */
    uint64_t gaps[TP_ETM_GAP_CAUSE_COUNT]; /* those of the summary, by their cause */
};

/* Whose memory an address is in. */
struct tp_etm_space {
    uint32_t set_id;
    int32_t pid;
    bool sees_kernel;
};

/* Region 0 and binary 0 stand for addresses that nothing maps. */
struct tp_etm_code {
    struct tp_finder *finder; /* the stage sets it */
    struct tp_stream *stream;
    uint64_t generation; /* rises whenever a lookup may give another answer */
    struct tp_etm_layout layout;
    struct tp_etm_history history;
    TP_VEC(struct tp_etm_binary) binaries;
    struct tp_map set_numbers; /* of the sets that have images, to an index in `sets`, plus 1 */

    /* The rest is private. */
    struct tp_interner binary_names;
    struct tp_etm_image image; /* the one being received; its `bytes` are in `image_bytes` */
    struct tp_buffer image_bytes;
    TP_VEC(struct tp_ranges) sets;
    struct tp_spaces spaces;
    TP_VEC(struct tp_etm_mapped) mapped; /* by row of `spaces` */
    uint32_t kernel_row;
    uint32_t capture_start; /* a moment of `history` */
};

void tp_etm_code_init(struct tp_etm_code *code, struct tp_stream *stream);
void tp_etm_code_deinit(struct tp_etm_code *code);

/* Applies an `etm_image`, `mmap` or `process_change` batch. */
void tp_etm_code_apply(struct tp_etm_code *code, const struct tp_batch *batch);

/* Writes the `etm_summary` rows, counts the gaps as losses, and appends the summary to `table`.
 * This reorders the binaries, so `code` can only be freed afterwards. */
void tp_etm_summarise(struct tp_etm_code *code, struct tp_buffer *table);

/* Says whose trace the next lookups are for. */
void tp_etm_code_select(struct tp_etm_code *code, const struct tp_etm_chunk *chunk);

/* Returns the index of the region that holds `address`. It may move regions and binaries. */
uint32_t tp_etm_code_find(struct tp_etm_code *code, struct tp_etm_space space, uint64_t address);

static inline const struct tp_etm_region *tp_etm_region_at(const struct tp_etm_code *code,
                                                           uint32_t index)
{
    return &code->layout.regions.items[index];
}

#endif
