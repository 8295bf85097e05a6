#include "sources/perfetto/timeline.h"

#include <inttypes.h>
#include <string.h>

static const struct tp_cause unknown_clock = {
    .name = "clock_sync_failure",
    .severity = TP_WARNING,
    .message =
        "{#event} {was|were} skipped: no clock snapshot relates {detail} to the trace's clock.",
};

/* Returns false if the time cannot be converted yet. */
static bool place(struct tp_perfetto_timeline *timeline, struct tp_time time, const void *item,
                  size_t size)
{
    struct tp_time converted = {0};

    if (!tp_perfetto_to_trace_time(&timeline->clocks, time, &converted.nanoseconds))
        return false;
    tp_timeline_add(timeline->events, converted, item, size);
    return true;
}

static void place_or_keep(void *context, struct tp_time time, const void *item, size_t size)
{
    struct tp_perfetto_timeline *timeline = context;

    if (place(timeline, time, item, size))
        return;

    uint8_t *bytes = tp_sorter_reserve(timeline->waiting, 0, sizeof time + size);
    memcpy(bytes, &time, sizeof time);
    memcpy(bytes + sizeof time, item, size);
}

static bool to_trace_time(void *context, struct tp_time time, uint64_t *nanoseconds)
{
    struct tp_perfetto_timeline *timeline = context;

    return tp_perfetto_to_trace_time(&timeline->clocks, time, nanoseconds);
}

void tp_perfetto_timeline_init(struct tp_perfetto_timeline *timeline,
                               struct tp_source_timeline *events)
{
    timeline->events = events;
    timeline->waiting = tp_sorter_create(TP_SORTER_MEMORY);
    tp_perfetto_clocks_init(&timeline->clocks);
    events->convert = place_or_keep;
    events->to_trace_time = to_trace_time;
    events->context = timeline;
}

void tp_perfetto_timeline_deinit(struct tp_perfetto_timeline *timeline)
{
    tp_perfetto_clocks_deinit(&timeline->clocks);
    tp_sorter_destroy(timeline->waiting);
}

void tp_perfetto_timeline_extend(struct tp_perfetto_timeline *timeline, struct tp_time time)
{
    uint64_t ts;

    if (tp_perfetto_to_trace_time(&timeline->clocks, time, &ts))
        tp_timeline_extend(timeline->events, ts);
}

bool tp_perfetto_timeline_finish(struct tp_perfetto_timeline *timeline, struct tp_error *err)
{
    struct tp_sorted waiting;
    struct tp_time time;

    while (tp_sorter_next(timeline->waiting, &waiting)) {
        memcpy(&time, waiting.bytes, sizeof time);

        const uint8_t *item = waiting.bytes + sizeof time;
        size_t size = waiting.size - sizeof time;

        if (place(timeline, time, item, size))
            continue;
        if (timeline->events->count == 0) /* a trace that keeps to one clock needs no snapshot */
            tp_perfetto_suggest_trace_clock(&timeline->clocks, time.clock);
        if (!place(timeline, time, item, size) && tp_item_is_event(item[0]))
            tp_lose_because(timeline->events->losses, &unknown_clock, 1, "clock %" PRIu32,
                            tp_perfetto_clock_id(&timeline->clocks, time.clock));
    }
    return tp_sorter_check(timeline->waiting, err);
}
