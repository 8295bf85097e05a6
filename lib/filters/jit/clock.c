#include "filters/jit/clock.h"

#include <time.h>

#include "base/text.h"

#define MICROSECOND_NS 1000
#define SECOND_NS UINT64_C(1000000000)

/* A header whose time is longer than this before the first load is on another clock. */
#define LONGEST_START_UP_NS (60 * SECOND_NS)

/* An aligned start can be wrong by this much. After it, the clocks drift by at most 500 ppm. */
#define ALIGNMENT_NS INT64_C(50000000)
enum { NS_FOR_ONE_OF_DRIFT = 2000 };

static const struct tp_cause other_clock = {
    .name = "jit_clock_mismatch",
    .severity = TP_NOTE,
    .message = "{#jitdump} {is|are} on another clock than the recording: {detail}. For exact "
               "times, record with `perf record -k mono`.",
};

static uint64_t number_fact(const struct tp_stream *stream, const char *key)
{
    return strtoull(tp_fact(stream, key), NULL, 10);
}

struct tp_dump_clock tp_plain_clock(const struct tp_stream *stream, const struct tp_jitdump *dump)
{
    struct tp_dump_clock clock = {.offset = -(uint64_t)stream->header.origin};
    uint64_t shift = number_fact(stream, "time_shift");

    if (dump->counts_ticks && shift < 64) {
        clock.tick_multiplier = number_fact(stream, "time_mult");
        clock.tick_shift = (unsigned)shift;
        clock.offset += number_fact(stream, "time_zero");
    }
    return clock;
}

int64_t tp_stream_time(const struct tp_dump_clock *clock, uint64_t time)
{
    if (clock->tick_multiplier != 0) {
        uint64_t whole = time >> clock->tick_shift;
        uint64_t part = time - (whole << clock->tick_shift);

        time =
            whole * clock->tick_multiplier + (part * clock->tick_multiplier >> clock->tick_shift);
    }
    return (int64_t)(time + clock->offset);
}

int64_t tp_clock_margin(const struct tp_dump_clock *clock, int64_t ts)
{
    if (!clock->is_rough)
        return 0;
    if (!clock->is_aligned)
        return INT64_MAX;

    uint64_t age = ts > clock->start ? (uint64_t)ts - (uint64_t)clock->start : 0;

    return ALIGNMENT_NS + (int64_t)(age / NS_FOR_ONE_OF_DRIFT);
}

/* A stream that names no clock is assumed to share the dump's. */
bool tp_shares_clock(const struct tp_stream *stream, const struct tp_jitdump *dump)
{
    const char *name = stream->header.clock;

    if (dump->counts_ticks && tp_plain_clock(stream, dump).tick_multiplier == 0)
        return false;
    return name[0] == '\0' || tp_equal(name, dump->counts_ticks ? "perf" : "monotonic");
}

int64_t tp_recording_start(const struct tp_stream *stream)
{
    return tp_from_wall_clock(stream, number_fact(stream, "clock_data_wall"));
}

int64_t tp_from_wall_clock(const struct tp_stream *stream, uint64_t nanoseconds)
{
    uint64_t wall = number_fact(stream, "clock_data_wall");
    uint64_t then = number_fact(stream, "clock_data_time") - (uint64_t)stream->header.origin;

    return wall == 0 ? 0 : (int64_t)(then + nanoseconds - wall);
}

static uint64_t read_clock(clockid_t clock)
{
    struct timespec now = {0};

    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * SECOND_NS + (uint64_t)now.tv_nsec;
}

int64_t tp_wall_time_here(uint64_t monotonic)
{
    return (int64_t)(read_clock(CLOCK_REALTIME) - read_clock(CLOCK_MONOTONIC) + monotonic);
}

/* Aligns the clocks by one moment that both saw: a runtime maps its dump as it writes the header.
 * If the header has wall-clock time, the first load's time is used in its place, which makes all
 * loads a little early. Returns false if the recording does not tell when the dump was mapped. */
static bool align_starts(struct tp_dump_clock *clock, const struct tp_stream *stream,
                         const struct tp_jitdump *dump, uint64_t first_time, int64_t marker_ts)
{
    uint64_t opened = (uint64_t)tp_stream_time(clock, dump->time);
    uint64_t first_load = (uint64_t)tp_stream_time(clock, first_time);
    bool has_wall_time = first_load - opened > LONGEST_START_UP_NS;

    if (marker_ts == 0 && has_wall_time && !dump->counts_ticks)
        marker_ts = tp_from_wall_clock(stream, dump->time * MICROSECOND_NS);
    if (marker_ts != 0)
        clock->offset += (uint64_t)marker_ts - (has_wall_time ? first_load : opened);
    clock->start = marker_ts;
    return marker_ts != 0;
}

struct tp_dump_clock tp_relate_clocks(const struct tp_stream *stream, const struct tp_jitdump *dump,
                                      uint64_t first_time, int64_t marker_ts)
{
    struct tp_dump_clock clock = tp_plain_clock(stream, dump);

    if (tp_shares_clock(stream, dump))
        return clock;

    clock.is_aligned = align_starts(&clock, stream, dump, first_time, marker_ts);
    clock.is_rough = true;
    tp_lose_because(dump->losses, &other_clock, 1, "%s was %s", tp_source_name(dump->source),
                    clock.is_aligned ? "aligned by its start" : "used without its times");
    return clock;
}
