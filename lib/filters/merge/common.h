/* What both ways of merging share: what they refuse, and what makes a frame the same in
 * different runs. */
#ifndef TP_FILTERS_MERGE_COMMON_H
#define TP_FILTERS_MERGE_COMMON_H

#include "stream/records.h"

/* Fails on rows which show that a stage has yet to run, and names the stage. */
TP_MUST_USE bool tp_refuse_unmergeable(const struct tp_batch *batch, struct tp_error *err);

/* Counts the batch's rows as a loss, if it has columns that this build does not know. */
void tp_count_dropped_columns(const struct tp_batch *batch, bool only_references);

struct tp_placed_frame {
    struct tp_frame frame; /* its references are still those of the stream */
    struct tp_mapping mapping;
    bool has_mapping;
};

/* Removes the pid and the random load address from a frame and its mapping, so that the same code
 * is the same frame in every run. The stream must keep mappings. */
struct tp_placed_frame tp_without_randomisation(const struct tp_stream *stream,
                                                struct tp_frame frame);

#endif
