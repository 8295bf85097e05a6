#include "profile/buckets.h"

#include <math.h>

/* The wall time that calls of one depth took within one bucket. */
struct call_time {
    int64_t time; /* any instant in the bucket */
    int64_t wall;
    uint32_t depth;
};

/* A thread's calls whose caller has yet to arrive, since callees come first. */
struct tp_ended_calls {
    TP_VEC(struct call_time) times; /* outermost first */
};

/* Returns what stands in a row's thread_id for a thread during the bucket of `time`. */
static uint32_t thread_number(struct tp_buckets *buckets, uint32_t thread_id, int64_t time)
{
    /* Counted from time 0, a bucket keeps its number when the axis grows to the left. The buckets
     * of one axis differ in the low bits. */
    uint32_t bucket = (uint32_t)buckets->axis.first + tp_bucket_at(&buckets->axis, time);
    uint32_t number = tp_map_number(&buckets->thread_numbers, tp_pair(thread_id, bucket));

    if (number > buckets->threads.count)
        TP_PUSH(&buckets->threads, (struct tp_thread_bucket){thread_id, time});
    return number;
}

static void add_total(struct tp_buckets *buckets, struct tp_total total, int64_t time)
{
    total.thread_id = thread_number(buckets, total.thread_id, time);
    tp_totals_add(&buckets->totals, &total);
}

static void free_sums(struct tp_buckets *buckets)
{
    tp_totals_deinit(&buckets->totals);
    free(buckets->threads.items);
    tp_map_deinit(&buckets->thread_numbers);
}

/* Makes room on the axis. If that widens the buckets, the rows are summed again. */
static void cover(struct tp_buckets *buckets, int64_t first, int64_t last)
{
    int64_t width = buckets->axis.width;

    tp_axis_cover(&buckets->axis, first, last);
    if (buckets->axis.width == width)
        return;

    struct tp_buckets narrow = *buckets;

    *buckets = (struct tp_buckets){.axis = narrow.axis, .ended_calls = narrow.ended_calls};
    for (size_t i = 0; i < narrow.totals.rows.count; i++) {
        struct tp_total total = narrow.totals.rows.items[i];
        struct tp_thread_bucket thread = narrow.threads.items[total.thread_id - 1];

        total.thread_id = thread.thread_id;
        add_total(buckets, total, thread.time);
    }
    free_sums(&narrow);
}

static void wait_for_caller(struct tp_ended_calls *ended, const struct tp_time_axis *axis,
                            struct call_time call)
{
    struct call_time *latest = ended->times.count > 0 ? &TP_LAST(&ended->times) : NULL;

    if (latest != NULL && latest->depth == call.depth &&
        tp_bucket_at(axis, latest->time) == tp_bucket_at(axis, call.time))
        latest->wall = tp_sum(latest->wall, call.wall);
    else if (call.depth > 0)
        TP_PUSH(&ended->times, call);
}

/* Fills `wall`, from bucket `first` to `last`, with the time of the calls deeper than `depth`. */
static void take_callees(struct tp_ended_calls *ended, const struct tp_time_axis *axis,
                         uint32_t depth, uint32_t first, uint32_t last, int64_t *wall)
{
    memset(wall + first, 0, (last - first + 1) * sizeof *wall);
    while (ended->times.count > 0 && TP_LAST(&ended->times).depth > depth) {
        struct call_time callee = ended->times.items[--ended->times.count];
        uint32_t bucket = tp_bucket_at(axis, callee.time);

        bucket = TP_MIN(TP_MAX(bucket, first), last);
        wall[bucket] = tp_sum(wall[bucket], callee.wall);
    }
}

/* It rounds as the time filter does, so that the two agree to the nanosecond. */
static int64_t cpu_time_within(const struct tp_slice *slice, int64_t self)
{
    if (self >= slice->self)
        return slice->cpu_self;
    return llround((double)slice->cpu_self * (double)self / (double)slice->self);
}

static void add_slice(struct tp_buckets *buckets, const struct tp_slice *slice, int64_t start)
{
    const struct tp_time_axis *axis = &buckets->axis;
    int64_t end = tp_sum(start, TP_MAX(slice->dur, 0));
    int64_t last_instant = end > start ? end - 1 : start;

    cover(buckets, start, last_instant);
    TP_EXTEND(&buckets->ended_calls, (size_t)slice->thread_id + 1);

    struct tp_ended_calls *ended = &buckets->ended_calls.items[slice->thread_id];
    uint32_t first = tp_bucket_at(axis, start), last = tp_bucket_at(axis, last_instant);
    int64_t callees[TP_MAX_BUCKETS];
    int64_t outside_callees = 0, self_so_far = 0, cpu_so_far = 0;

    take_callees(ended, axis, slice->depth, first, last, callees);
    for (uint32_t bucket = first; bucket <= last; bucket++) {
        int64_t from = bucket == first ? start : tp_bucket_start(axis, bucket);
        int64_t wall = (bucket == last ? end : tp_bucket_start(axis, bucket + 1)) - from;

        outside_callees = tp_sum(outside_callees, wall - callees[bucket]);

        int64_t self =
            bucket == last ? slice->self : TP_MIN(TP_MAX(outside_callees, 0), slice->self);
        int64_t cpu = cpu_time_within(slice, self);
        struct tp_total part = tp_slice_weight(slice);

        part.count = bucket == first ? part.count : 0;
        part.weight = tp_difference(self, self_so_far);
        part.cpu_time = tp_difference(cpu, cpu_so_far);
        if (bucket == first || part.weight != 0 || part.cpu_time != 0)
            add_total(buckets, part, from);
        wait_for_caller(ended, axis, (struct call_time){from, wall, slice->depth});
        self_so_far = self;
        cpu_so_far = cpu;
    }
}

/* A sample is usually of the same thread and bucket as the one before, which spares it the
 * divisions that find a bucket. */
static void add_samples(struct tp_buckets *buckets, const struct tp_batch *batch)
{
    int64_t start = 0, end = 0; /* of the latest bucket */
    uint32_t thread_id = 0, number = 0;

    for (size_t row = 0; row < batch->count; row++) {
        struct tp_sample sample = tp_sample_at(batch, row);
        struct tp_total total = tp_sample_weight(&sample);
        int64_t time = tp_sum(batch->stream->header.origin, sample.ts);
        bool leaves_bucket = time < start || time >= end;

        if (leaves_bucket) {
            cover(buckets, time, time);

            uint32_t bucket = tp_bucket_at(&buckets->axis, time);

            start = tp_bucket_start(&buckets->axis, bucket);
            end = tp_bucket_start(&buckets->axis, bucket + 1);
        }
        if (leaves_bucket || sample.thread_id != thread_id) {
            thread_id = sample.thread_id;
            number = thread_number(buckets, thread_id, time);
        }
        total.thread_id = number;
        tp_totals_add(&buckets->totals, &total);
    }
}

void tp_buckets_add(struct tp_buckets *buckets, const struct tp_batch *batch)
{
    if (batch->schema->kind != TP_KIND_SLICE) {
        add_samples(buckets, batch);
        return;
    }
    for (size_t row = 0; row < batch->count; row++) {
        struct tp_slice slice = tp_slice_at(batch, row);

        add_slice(buckets, &slice, tp_sum(batch->stream->header.origin, slice.ts));
    }
}

void tp_buckets_add_interval(struct tp_buckets *buckets, struct tp_total total, int64_t start)
{
    const struct tp_time_axis *axis = &buckets->axis;
    int64_t end = tp_sum(start, total.weight);
    int64_t last_instant = end > start ? end - 1 : start;

    cover(buckets, start, last_instant);

    uint32_t first = tp_bucket_at(axis, start), last = tp_bucket_at(axis, last_instant);

    for (uint32_t bucket = first; bucket <= last; bucket++) {
        int64_t from = bucket == first ? start : tp_bucket_start(axis, bucket);

        total.weight = (bucket == last ? end : tp_bucket_start(axis, bucket + 1)) - from;
        add_total(buckets, total, from);
        total.count = 0;
    }
}

void tp_buckets_deinit(struct tp_buckets *buckets)
{
    free_sums(buckets);
    for (size_t i = 0; i < buckets->ended_calls.count; i++)
        free(buckets->ended_calls.items[i].times.items);
    free(buckets->ended_calls.items);
}
