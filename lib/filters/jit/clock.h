/* Puts a jitdump's times on the recording's clock. */
#ifndef TP_FILTERS_JIT_CLOCK_H
#define TP_FILTERS_JIT_CLOCK_H

#include "sources/jit/jitdump.h"

struct tp_dump_clock {
    uint64_t tick_multiplier; /* 0 if the dump counts nanoseconds */
    unsigned tick_shift;
    uint64_t offset; /* added last, with wrap-around */
    bool is_rough;   /* nothing relates the clocks exactly */
    bool is_aligned; /* if rough: the dump's start is in about the right place */
    int64_t start;   /* if so, where */
};

/* `first_time` is that of the dump's first load. `marker_ts` is when the recording saw the dump
 * being mapped, or 0. Counts a note if the clocks differ and nothing relates them exactly. */
struct tp_dump_clock tp_relate_clocks(const struct tp_stream *stream, const struct tp_jitdump *dump,
                                      uint64_t first_time, int64_t marker_ts);

/* The same for a dump that has no marker, and with no note. */
struct tp_dump_clock tp_plain_clock(const struct tp_stream *stream, const struct tp_jitdump *dump);

int64_t tp_stream_time(const struct tp_dump_clock *clock, uint64_t time);

/* The most by which a converted time can be wrong. INT64_MAX stands for any amount. */
int64_t tp_clock_margin(const struct tp_dump_clock *clock, int64_t ts);

/* Tells whether the dump's times can be converted exactly. */
bool tp_shares_clock(const struct tp_stream *stream, const struct tp_jitdump *dump);

/* These give a time of the stream, or 0 if the recording has no reading of the wall clock. */
int64_t tp_recording_start(const struct tp_stream *stream);
int64_t tp_from_wall_clock(const struct tp_stream *stream, uint64_t nanoseconds);

/* The wall-clock time at which this machine's monotonic clock had a value. */
int64_t tp_wall_time_here(uint64_t monotonic);

#endif
