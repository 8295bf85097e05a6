/* Lets a sink that sums treat slices, samples and totals alike, as self weight at a call site. */
#ifndef TP_MODEL_WEIGHTS_H
#define TP_MODEL_WEIGHTS_H

#include "base/sum.h"
#include "stream/records.h"

/* The event of every method trace, so that they add up. */
#define TP_METHODS_EVENT "methods"

static inline struct tp_total tp_slice_weight(const struct tp_slice *slice)
{
    return (struct tp_total){.thread_id = slice->thread_id,
                             .event_id = slice->event_id,
                             .callsite = slice->callsite,
                             .count = !slice->continued,
                             .weight = slice->self,
                             .cpu_time = slice->cpu_self};
}

static inline struct tp_total tp_sample_weight(const struct tp_sample *sample)
{
    return (struct tp_total){.thread_id = sample->thread_id,
                             .event_id = sample->event_id,
                             .callsite = sample->callsite,
                             .count = tp_sum(sample->extra_count, 1),
                             .weight = sample->weight};
}

/* Returns a row of a `slice`, `sample` or `total` batch as a total. */
static inline struct tp_total tp_weight_at(const struct tp_batch *batch, size_t row)
{
    if (batch->schema->kind == TP_KIND_SLICE) {
        struct tp_slice slice = tp_slice_at(batch, row);

        return tp_slice_weight(&slice);
    }
    if (batch->schema->kind == TP_KIND_SAMPLE) {
        struct tp_sample sample = tp_sample_at(batch, row);

        return tp_sample_weight(&sample);
    }
    return tp_total_at(batch, row);
}

/* Writes a `filtered` row for each event that has a count. `counts` is by event id. */
void tp_put_filtered_counts(struct tp_writer *out, const int64_t *counts, size_t size);

/* A sink's `otherwise` handler. It fails on events that have not been through frame-intern, saying
 * so, and drops everything else. */
tp_handler tp_refuse_unresolved;

#endif
