/* Merges streams row by row, keeping every call and sample with its time. */
#ifndef TP_FILTERS_MERGE_TIMED_H
#define TP_FILTERS_MERGE_TIMED_H

#include "base/map.h"
#include "filters/merge/common.h"
#include "filters/merge/labels.h"

/* Set the first two fields and zero the rest. */
struct tp_timed_merge {
    struct tp_channel *channel;
    struct tp_merge_options options;

    /* NULL until an input has rows; it takes that input's clock and origin. */
    struct tp_writer *out;
    char *clock;
    int64_t origin;
    struct tp_map pid_uses;
    struct tp_label_set labels;
    struct tp_buffer name;
    char *spoiled_by; /* an input that failed after some of its events had been written */
};

struct tp_stage tp_timed_merge_stage(struct tp_timed_merge *merge);

/* Ends the merged stream. Fails if it holds part of an input that failed. */
TP_MUST_USE bool tp_timed_merge_finish(struct tp_timed_merge *merge,
                                       const struct tp_loss_counters *counters,
                                       struct tp_error *err);

/* Ends the merged stream as failed, unless it is finished. */
void tp_timed_merge_deinit(struct tp_timed_merge *merge);

#endif
