/* Sums samples and slices by time bucket, so that any run of buckets holds exactly what
 * `record-filter --time` keeps between the same edges.
 *
 * A call counts in the bucket where it starts. Its self time goes to the buckets in which none of
 * its callees ran, and its CPU time is spread evenly over its self time. */
#ifndef TP_PROFILE_BUCKETS_H
#define TP_PROFILE_BUCKETS_H

#include "model/weights.h"
#include "profile/cells.h"

/* Zeroed is empty. */
struct tp_slice_splitter {
    TP_VEC(struct tp_ended_calls) ended_calls; /* by thread id */
};

/* Returns a cell with no bucket, which has the stream's own ids. */
static inline struct tp_cell tp_cell_of_total(struct tp_total total)
{
    return (struct tp_cell){total.event_id, total.thread_id, total.callsite, TP_NO_BUCKET,
                            .self = {total.count, total.weight, total.cpu_time}};
}

/* These take a batch of `sample` rows and one of `slice` rows. */
void tp_split_samples(struct tp_cells *cells, const struct tp_batch *batch);
void tp_split_slices(struct tp_cells *cells, struct tp_slice_splitter *splitter,
                     const struct tp_batch *batch);

/* Adds a thread state that lasts for the cell's weight. It counts in the bucket where it starts. */
void tp_split_interval(struct tp_cells *cells, struct tp_cell cell, int64_t start);

void tp_slice_splitter_deinit(struct tp_slice_splitter *splitter);

#endif
