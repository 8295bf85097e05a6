#include "sources/perfetto/timeline.h"

#include <inttypes.h>

static const struct tp_cause unknown_clock = {
    .name = "clock_sync_failure",
    .severity = TP_WARNING,
    .message = "events dropped because no snapshot relates their clock to the trace's",
};

static const struct tp_cause negative_time = {
    .name = "sorter_negative_timestamp_dropped",
    .severity = TP_WARNING,
    .message = "events dropped for having a negative time",
};

void tp_perfetto_timeline_init(struct tp_perfetto_timeline *timeline, struct tp_losses *losses)
{
    *timeline = (struct tp_perfetto_timeline){
        .losses = losses,
        .placed = tp_sorter_create(TP_SORTER_MEMORY),
        .waiting = tp_sorter_create(TP_SORTER_MEMORY),
        .start = INT64_MAX,
    };
    tp_perfetto_clocks_init(&timeline->clocks);
}

void tp_perfetto_timeline_deinit(struct tp_perfetto_timeline *timeline)
{
    tp_perfetto_clocks_deinit(&timeline->clocks);
    tp_sorter_destroy(timeline->placed);
    tp_sorter_destroy(timeline->waiting);
}

/* Returns false if the time cannot be converted yet. */
static bool place(struct tp_perfetto_timeline *timeline, struct tp_perfetto_time time,
                  const uint8_t *item, size_t size)
{
    uint64_t ts;

    if (!tp_perfetto_to_trace_time(&timeline->clocks, time, &ts))
        return false;
    if (ts > INT64_MAX) {
        tp_lose(timeline->losses, &negative_time, 1);
        return true;
    }
    tp_sorter_add(timeline->placed, ts << 1 | (item[0] != TP_PERFETTO_CODE_ITEM), item, size);
    timeline->recording_end = TP_MAX(timeline->recording_end, (int64_t)ts);
    if (item[0] == TP_PERFETTO_STOP_ITEM)
        return true;
    timeline->count++;
    timeline->start = TP_MIN(timeline->start, (int64_t)ts);
    timeline->end = TP_MAX(timeline->end, (int64_t)ts);
    return true;
}

void tp_perfetto_timeline_add(struct tp_perfetto_timeline *timeline, struct tp_perfetto_time time,
                              const void *item, size_t size)
{
    if (place(timeline, time, item, size))
        return;

    uint8_t *bytes = tp_sorter_reserve(timeline->waiting, 0, sizeof time + size);
    memcpy(bytes, &time, sizeof time);
    memcpy(bytes + sizeof time, item, size);
}

void tp_perfetto_timeline_extend(struct tp_perfetto_timeline *timeline,
                                 struct tp_perfetto_time time)
{
    uint64_t ts;

    if (tp_perfetto_to_trace_time(&timeline->clocks, time, &ts) && ts <= INT64_MAX)
        timeline->recording_end = TP_MAX(timeline->recording_end, (int64_t)ts);
}

bool tp_perfetto_timeline_finish(struct tp_perfetto_timeline *timeline, struct tp_error *err)
{
    struct tp_sorted waiting;
    struct tp_perfetto_time time;

    while (tp_sorter_next(timeline->waiting, &waiting)) {
        memcpy(&time, waiting.bytes, sizeof time);

        const uint8_t *item = waiting.bytes + sizeof time;
        size_t size = waiting.size - sizeof time;

        if (place(timeline, time, item, size))
            continue;
        if (timeline->count == 0) /* a trace that keeps to one clock needs no snapshot */
            tp_perfetto_suggest_trace_clock(&timeline->clocks, time.clock);
        if (!place(timeline, time, item, size) && item[0] != TP_PERFETTO_STOP_ITEM)
            tp_lose_because(timeline->losses, &unknown_clock, 1, "clock %" PRIu32,
                            tp_perfetto_clock_id(&timeline->clocks, time.clock));
    }
    return tp_sorter_check(timeline->waiting, err) && tp_sorter_check(timeline->placed, err);
}
