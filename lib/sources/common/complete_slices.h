/* Turns slices that come with their duration into starts and ends, as time moves on. Memory follows
 * how many are open at once. */
#ifndef TP_SOURCES_COMMON_COMPLETE_SLICES_H
#define TP_SOURCES_COMMON_COMPLETE_SLICES_H

#include "sources/common/slices.h"

/* Set `slices` and zero the rest. */
struct tp_complete_slices {
    struct tp_slices *slices;
    TP_VEC(struct tp_slice_end) ends; /* a heap, earliest first */

    /* Those that start at one instant wait here, to be put longest first. */
    TP_VEC(struct tp_tied_slice) tied;
    int64_t tied_start;
};

/* Takes the timeline's next item of type TP_ITEM_SLICE, whatever its action. */
void tp_write_slice(struct tp_complete_slices *complete, int64_t ts, const struct tp_sorted *item,
                    struct tp_writer *out);

/* Writes what is due before an item at `ts`. INT64_MAX writes all that is left. */
void tp_advance_complete_slices(struct tp_complete_slices *complete, int64_t ts,
                                struct tp_writer *out);

void tp_complete_slices_deinit(struct tp_complete_slices *complete);

#endif
