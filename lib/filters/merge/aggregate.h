/* Merges streams into totals. Memory follows the distinct stacks, and the output depends on the sum
 * alone: not on the order of the inputs, nor on how earlier merges grouped them. */
#ifndef TP_FILTERS_MERGE_AGGREGATE_H
#define TP_FILTERS_MERGE_AGGREGATE_H

#include "filters/merge/common.h"
#include "filters/merge/labels.h"
#include "profile/profile.h"

/* Set the options and zero the rest. The threads and locations are the keys of keys.h. */
struct tp_aggregate {
    struct tp_merge_options options;

    struct tp_profile profile;
    struct tp_interner input_names;
    TP_VEC(struct tp_merged_input) inputs; /* by the name's id - 1 */
    struct tp_schema *frame_schema;        /* every input's columns, so that a clash fails early */
    struct tp_arena arena;

    struct tp_buffer scratch;
    struct tp_label_set labels;
};

/* A stage that adds each good stream at its end. */
struct tp_stage tp_aggregate_stage(struct tp_aggregate *aggregate);

/* In aggregate_write.c. Writes one whole stream; nothing can be added afterwards. */
void tp_aggregate_write(struct tp_aggregate *aggregate, struct tp_channel *channel,
                        const struct tp_loss_counters *counters);

void tp_aggregate_deinit(struct tp_aggregate *aggregate);

#endif
