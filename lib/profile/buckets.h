/* Sums one stream's samples and slices by time bucket, so that any run of buckets holds exactly
 * what `record-filter --time` keeps between the same edges.
 *
 * A call counts in the bucket where it starts. Its self time goes to the buckets in which none of
 * its callees ran, and its CPU time is spread evenly over its self time. */
#ifndef TP_PROFILE_BUCKETS_H
#define TP_PROFILE_BUCKETS_H

#include "model/callsites.h"
#include "profile/time_axis.h"

/* One thread during one bucket. */
struct tp_thread_bucket {
    uint32_t thread_id;
    int64_t time; /* any instant in the bucket, which stays right when buckets widen */
};

/* Zeroed is empty. */
struct tp_buckets {
    struct tp_time_axis axis;
    struct tp_totals totals; /* a row's thread_id is an index + 1 into `threads` */
    TP_VEC(struct tp_thread_bucket) threads;
    struct tp_map thread_numbers;
    TP_VEC(struct tp_ended_calls) ended_calls; /* by thread id */
};

/* Takes a batch of `sample` or `slice` rows. */
void tp_buckets_add(struct tp_buckets *buckets, const struct tp_batch *batch);

/* Adds time that lasts for `total.weight` from `start`. It counts in the bucket where it starts. */
void tp_buckets_add_interval(struct tp_buckets *buckets, struct tp_total total, int64_t start);

void tp_buckets_deinit(struct tp_buckets *buckets);

#endif
