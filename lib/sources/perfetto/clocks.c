#include "sources/perfetto/clocks.h"

#include <inttypes.h>
#include <string.h>

#include "base/limits.h"
#include "base/ranges.h"
#include "sources/perfetto/wire.h"

enum { UNREACHABLE = TP_MAX_CLOCK_CHAIN + 1 };

static const struct tp_cause unknown_clock = {
    .name = "clock_sync_failure",
    .severity = TP_WARNING,
    .message =
        "{#event} {was|were} skipped: no clock snapshot relates {detail} to the trace's clock.",
};

struct tp_perfetto_clock {
    uint32_t id;
    bool defined;
    bool incremental;
    uint64_t unit;
    uint64_t running; /* an incremental clock's latest reading */

    uint32_t distance;      /* links from here to the trace's clock */
    uint32_t next_link;     /* the first of those */
    uint32_t first_inbound; /* heads the list of the links that lead here */
};

struct tp_perfetto_clock_link {
    uint32_t from;
    uint32_t to;
    uint32_t next_inbound;
    struct tp_ranges offsets;  /* what to add to a time on `from` */
    struct tp_interval recent; /* the one of those that was used last */
};

static TP_NEVER_INLINE uint32_t clock_index(struct tp_perfetto_clocks *clocks, uint32_t sequence,
                                            uint32_t id)
{
    bool scoped = id >= TP_PERFETTO_FIRST_SEQUENCE_CLOCK && id <= TP_PERFETTO_LAST_SEQUENCE_CLOCK;
    uint64_t key = tp_pair(scoped ? sequence : 0, id);
    uint64_t index = tp_map_get(&clocks->indexes, key);

    if (index == 0) {
        index = clocks->list.count;
        TP_PUSH(&clocks->list,
                (struct tp_perfetto_clock){.id = id, .unit = 1, .distance = UNREACHABLE});
        tp_map_set(&clocks->indexes, key, index);
    }
    return (uint32_t)index;
}

/* Uses `link` if it shortens the path to the trace's clock, and then tries the links that lead to
 * its start. Each call is one link further away, so TP_MAX_CLOCK_CHAIN bounds the recursion. */
static void try_link(struct tp_perfetto_clocks *clocks, uint32_t link) // NOLINT(misc-no-recursion)
{
    struct tp_perfetto_clock *from = &clocks->list.items[clocks->links.items[link].from];
    uint32_t distance = clocks->list.items[clocks->links.items[link].to].distance + 1;

    if (distance >= from->distance)
        return;
    from->distance = distance;
    from->next_link = link;
    for (uint32_t i = from->first_inbound; i != 0; i = clocks->links.items[i].next_inbound)
        try_link(clocks, i);
}

static void set_trace_clock(struct tp_perfetto_clocks *clocks, uint32_t clock)
{
    for (size_t i = 1; i < clocks->list.count; i++)
        clocks->list.items[i].distance = i == clock ? 0 : UNREACHABLE;
    clocks->trace_clock = clock;
    for (uint32_t link = 1; link < clocks->links.count; link++)
        try_link(clocks, link);
}

static bool to_trace_time(void *context, struct tp_time time, uint64_t *nanoseconds)
{
    struct tp_perfetto_clocks *clocks = context;
    const struct tp_perfetto_clock *clock = &clocks->list.items[time.clock];

    if (clock->distance == UNREACHABLE || (time.unscaled && clock->incremental))
        return false;
    *nanoseconds = time.nanoseconds * (time.unscaled ? clock->unit : 1);

    while (clock->distance > 0) {
        struct tp_perfetto_clock_link *link = &clocks->links.items[clock->next_link];

        if (*nanoseconds < link->recent.start || *nanoseconds >= link->recent.end) {
            const struct tp_interval *offset = tp_ranges_next(&link->offsets, *nanoseconds);

            if (offset == NULL)
                return false;
            link->recent = *offset;
        }
        *nanoseconds += link->recent.value;
        clock = &clocks->list.items[link->to];
    }
    clocks->is_fixed = true;
    return true;
}

void tp_perfetto_clocks_init(struct tp_perfetto_clocks *clocks, struct tp_source_timeline *timeline)
{
    *clocks = (struct tp_perfetto_clocks){.timeline = timeline};
    timeline->to_trace_time = to_trace_time;
    timeline->context = clocks;
    timeline->unconverted = tp_sorter_create(TP_SORTER_MEMORY);
    TP_EXTEND(&clocks->list, 1);
    TP_EXTEND(&clocks->links, 1);
    set_trace_clock(clocks, clock_index(clocks, 0, TP_PERFETTO_CLOCK_BOOTTIME));
}

void tp_perfetto_clocks_deinit(struct tp_perfetto_clocks *clocks)
{
    for (size_t i = 0; i < clocks->links.count; i++)
        tp_ranges_deinit(&clocks->links.items[i].offsets);
    tp_sorter_destroy(clocks->timeline->unconverted);
    free(clocks->list.items);
    free(clocks->links.items);
    tp_map_deinit(&clocks->indexes);
    tp_map_deinit(&clocks->link_indexes);
}

/* Makes a built-in clock the trace's clock, unless that is already fixed. */
static void suggest_trace_clock(struct tp_perfetto_clocks *clocks, uint32_t clock)
{
    if (clocks->is_fixed || clocks->list.items[clock].id >= TP_PERFETTO_FIRST_SEQUENCE_CLOCK)
        return;
    set_trace_clock(clocks, clock);
    clocks->is_fixed = true;
}

/* The caller may change the offsets. */
static struct tp_ranges *offsets_between(struct tp_perfetto_clocks *clocks, uint32_t from,
                                         uint32_t to)
{
    uint32_t link = (uint32_t)tp_map_get(&clocks->link_indexes, tp_pair(from, to));

    if (link == 0) {
        link = (uint32_t)clocks->links.count;
        TP_PUSH(&clocks->links,
                (struct tp_perfetto_clock_link){
                    .from = from, .to = to, .next_inbound = clocks->list.items[to].first_inbound});
        clocks->list.items[to].first_inbound = link;
        tp_map_set(&clocks->link_indexes, tp_pair(from, to), link);
        try_link(clocks, link);
    }
    clocks->links.items[link].recent = (struct tp_interval){0};
    return &clocks->links.items[link].offsets;
}

/* An offset holds from its snapshot to the next. Snapshots need not come in time order. */
static void add_offset(struct tp_ranges *offsets, uint64_t since, uint64_t offset)
{
    const struct tp_interval *next = tp_ranges_next(offsets, since);
    struct tp_interval range = {since, UINT64_MAX, offset};

    if (next != NULL)
        range.end = next->start > since ? next->start : next->end;
    tp_ranges_insert_trimming(offsets, range);
}

bool tp_perfetto_add_snapshot(struct tp_perfetto_clocks *clocks, uint32_t sequence,
                              const Perfetto__ClockSnapshot *snapshot)
{
    struct tp_time readings[TP_MAX_SNAPSHOT_CLOCKS];

    if (snapshot->n_clocks > TP_MAX_SNAPSHOT_CLOCKS)
        return false;
    if (snapshot->primary_trace_clock > 0)
        suggest_trace_clock(clocks,
                            clock_index(clocks, sequence, (uint32_t)snapshot->primary_trace_clock));

    for (size_t i = 0; i < snapshot->n_clocks; i++) {
        const Perfetto__Clock *reading = snapshot->clocks[i];
        uint32_t index = clock_index(clocks, sequence, reading->clock_id);
        struct tp_perfetto_clock *clock = &clocks->list.items[index];

        clock->defined = true;
        clock->incremental = reading->is_incremental;
        clock->unit = TP_MAX(reading->unit_multiplier_ns, 1);
        clock->running = reading->timestamp * clock->unit;
        readings[i] = (struct tp_time){.nanoseconds = clock->running, .clock = index};
    }
    for (size_t from = 0; from < snapshot->n_clocks; from++)
        for (size_t to = 0; to < snapshot->n_clocks; to++)
            if (readings[from].clock != readings[to].clock)
                add_offset(offsets_between(clocks, readings[from].clock, readings[to].clock),
                           readings[from].nanoseconds,
                           readings[to].nanoseconds - readings[from].nanoseconds);
    return true;
}

struct tp_time tp_perfetto_read_clock(struct tp_perfetto_clocks *clocks, uint32_t sequence,
                                      uint32_t id, uint64_t timestamp)
{
    if (id == 0)
        return (struct tp_time){.nanoseconds = timestamp};

    if (clocks->latest_key != tp_pair(sequence, id)) {
        clocks->latest_key = tp_pair(sequence, id);
        clocks->latest_index = clock_index(clocks, sequence, id);
    }

    uint32_t index = clocks->latest_index;
    struct tp_perfetto_clock *clock = &clocks->list.items[index];

    clock->running = timestamp * clock->unit + (clock->incremental ? clock->running : 0);
    return (struct tp_time){clock->running, index, .unscaled = !clock->defined};
}

bool tp_perfetto_add_unconverted(struct tp_perfetto_clocks *clocks, struct tp_error *err)
{
    struct tp_source_timeline *timeline = clocks->timeline;
    struct tp_time time;
    uint64_t ts;

    for (struct tp_sorted waiting; tp_sorter_next(timeline->unconverted, &waiting);) {
        const uint8_t *item = waiting.bytes + sizeof time;

        memcpy(&time, waiting.bytes, sizeof time);

        /* A trace that uses only one clock needs no snapshot. */
        if (timeline->count == 0 && !to_trace_time(clocks, time, &ts))
            suggest_trace_clock(clocks, time.clock);
        if (to_trace_time(clocks, time, &ts)) {
            tp_timeline_add(timeline, time, item, waiting.size - sizeof time);
        } else if (tp_item_is_event(item[0])) {
            timeline->skipped_count++;

            tp_lose_because(timeline->losses, &unknown_clock, 1, "clock %" PRIu32,
                            clocks->list.items[time.clock].id);
        }
    }
    return tp_sorter_check(timeline->unconverted, err);
}

const char *tp_perfetto_trace_clock_name(const struct tp_perfetto_clocks *clocks)
{
    static const char *const names[] = {
        NULL, "realtime", "realtime", "monotonic", "monotonic", "monotonic-raw", "boottime",
    };
    uint32_t id = clocks->list.items[clocks->trace_clock].id;

    return id > 0 && id < TP_COUNT_OF(names) ? names[id] : "trace";
}
