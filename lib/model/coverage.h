/* The recordings that a stream holds and how long they ran: itself, or those merged into it. */
#ifndef TP_MODEL_COVERAGE_H
#define TP_MODEL_COVERAGE_H

#include "model/span.h"

/* Zeroed is empty. The names last as long as the stream. */
struct tp_coverage {
    struct tp_hull hull;
    TP_VEC(struct tp_merged_input) inputs;
};

/* Takes a batch of `span` or `merged_input` rows. */
void tp_coverage_add(struct tp_coverage *coverage, const struct tp_batch *batch);

/* At the stream's end. Afterwards there is at least one input, and each lies within the hull. */
void tp_coverage_finish(struct tp_coverage *coverage, const struct tp_stream *stream);

/* Nanoseconds, summed over the inputs of a finished coverage. */
int64_t tp_covered_duration(const struct tp_coverage *coverage);

void tp_coverage_deinit(struct tp_coverage *coverage);

#endif
