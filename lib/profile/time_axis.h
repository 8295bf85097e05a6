/* A stretch of time, cut into a bounded number of equal buckets.
 *
 * Times are readings of the recording's clock, as `--time @A..@B` takes them: where a stream starts
 * is often known only at its end. A bucket is 1, 5, 10, 50, ... nanoseconds wide and starts at a
 * multiple of its width. So edges are round times, and a bucket lies whole inside any wider one. */
#ifndef TP_PROFILE_TIME_AXIS_H
#define TP_PROFILE_TIME_AXIS_H

#include <stdbool.h>
#include <stdint.h>

enum {
    TP_MAX_BUCKETS = 500,
    TP_NO_BUCKET = 512, /* for weight with no time; tp_bucket_key() needs a power of two */
};

/* Zeroed is empty. */
struct tp_time_axis {
    int64_t width; /* the narrowest that fits, whatever order the times came in */
    int64_t first; /* the first bucket's start, divided by the width */
    uint32_t count;
};

/* Grows the axis to hold the times from `first` to `last`, both included. */
void tp_axis_cover(struct tp_time_axis *axis, int64_t first, int64_t last);

/* Grows the axis to hold another. Buckets cannot be split, so it takes the wider ones. */
void tp_axis_join(struct tp_time_axis *axis, struct tp_time_axis other);

/* The time must be on the axis. */
uint16_t tp_bucket_at(const struct tp_time_axis *axis, int64_t time);

/* A bucket ends where the next starts, so `bucket` may be the count. */
int64_t tp_bucket_start(const struct tp_time_axis *axis, uint32_t bucket);

#endif
