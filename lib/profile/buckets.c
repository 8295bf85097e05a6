#include "profile/buckets.h"

#include <math.h>

/* The wall time that calls of one depth took within one bucket. */
struct call_time {
    int64_t time; /* any instant in the bucket */
    int64_t wall;
    uint32_t depth;
};

/* A stream has callees before their callers. These are a thread's calls whose caller is to come. */
struct tp_ended_calls {
    TP_VEC(struct call_time) times; /* outermost first */
};

static void cover(struct tp_cells *cells, int64_t first, int64_t last)
{
    struct tp_time_axis axis = cells->axis;

    tp_axis_cover(&axis, first, last);
    tp_cells_set_axis(cells, axis);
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

/* This rounds as the time filter does, so that the two agree to the nanosecond. */
static int64_t cpu_time_within(const struct tp_slice *slice, int64_t self)
{
    if (self >= slice->self)
        return slice->cpu_self;
    return llround((double)slice->cpu_self * (double)self / (double)slice->self);
}

static void add_slice(struct tp_cells *cells, struct tp_ended_calls *ended,
                      const struct tp_slice *slice, int64_t start)
{
    const struct tp_time_axis *axis = &cells->axis;
    int64_t end = tp_sum(start, TP_MAX(slice->dur, 0));
    int64_t last_instant = end > start ? end - 1 : start;

    cover(cells, start, last_instant);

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
        struct tp_cell part = tp_cell_of_total(tp_slice_weight(slice));

        part.bucket = tp_bucket_key(axis, bucket);
        part.self.count = bucket == first ? part.self.count : 0;
        part.self.weight = tp_difference(self, self_so_far);
        part.self.cpu_time = tp_difference(cpu, cpu_so_far);
        if (bucket == first || !tp_is_nothing(&part.self))
            tp_cells_add(cells, &part);
        wait_for_caller(ended, axis, (struct call_time){from, wall, slice->depth});
        self_so_far = self;
        cpu_so_far = cpu;
    }
}

void tp_split_slices(struct tp_cells *cells, struct tp_slice_splitter *splitter,
                     const struct tp_batch *batch)
{
    TP_EXTEND(&splitter->ended_calls, (size_t)batch->stream->defined[TP_KIND_THREAD] + 1);
    for (size_t row = 0; row < batch->count; row++) {
        struct tp_slice slice = tp_slice_at(batch, row);

        add_slice(cells, &splitter->ended_calls.items[slice.thread_id], &slice,
                  tp_sum(batch->stream->header.origin, slice.ts));
    }
}

/* A sample is usually in the same bucket as the one before, which spares it the divisions. */
void tp_split_samples(struct tp_cells *cells, const struct tp_batch *batch)
{
    int64_t start = 0, end = 0; /* of the latest bucket */
    uint32_t bucket = 0;

    for (size_t row = 0; row < batch->count; row++) {
        struct tp_sample sample = tp_sample_at(batch, row);
        struct tp_cell cell = tp_cell_of_total(tp_sample_weight(&sample));
        int64_t time = tp_sum(batch->stream->header.origin, sample.ts);

        if (time < start || time >= end) {
            cover(cells, time, time);
            bucket = tp_bucket_at(&cells->axis, time);
            start = tp_bucket_start(&cells->axis, bucket);
            end = tp_bucket_start(&cells->axis, bucket + 1);
        }
        cell.bucket = tp_bucket_key(&cells->axis, bucket);
        tp_cells_add(cells, &cell);
    }
}

void tp_split_interval(struct tp_cells *cells, struct tp_cell cell, int64_t start)
{
    const struct tp_time_axis *axis = &cells->axis;
    int64_t end = tp_sum(start, cell.self.weight);
    int64_t last_instant = end > start ? end - 1 : start;

    cover(cells, start, last_instant);

    uint32_t first = tp_bucket_at(axis, start), last = tp_bucket_at(axis, last_instant);
    bool is_running = cell.self.cpu_time != 0;

    for (uint32_t bucket = first; bucket <= last; bucket++) {
        int64_t from = bucket == first ? start : tp_bucket_start(axis, bucket);

        cell.bucket = tp_bucket_key(axis, bucket);
        cell.self.weight = (bucket == last ? end : tp_bucket_start(axis, bucket + 1)) - from;
        cell.self.cpu_time = is_running ? cell.self.weight : 0;
        tp_cells_add(cells, &cell);
        cell.self.count = 0;
    }
}

void tp_slice_splitter_deinit(struct tp_slice_splitter *splitter)
{
    for (size_t i = 0; i < splitter->ended_calls.count; i++)
        free(splitter->ended_calls.items[i].times.items);
    free(splitter->ended_calls.items);
}
