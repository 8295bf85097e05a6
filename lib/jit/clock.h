/* Puts a jitdump's times on the recording's clock. */
#ifndef TP_JIT_CLOCK_H
#define TP_JIT_CLOCK_H

#include "jit/jitdump.h"

struct tp_dump_clock {
    uint64_t tick_multiplier; /* 0 if the dump counts nanoseconds */
    unsigned tick_shift;
    uint64_t offset; /* added last, with wrap-around */
    bool is_rough;   /* nothing relates the clocks exactly */
};

/* `first_time` is that of the dump's first load. `marker_ts` is when the recording saw the dump
 * being mapped, or 0. Counts a warning if the clocks differ and nothing relates them exactly. */
struct tp_dump_clock tp_relate_clocks(struct tp_stream *stream, const struct tp_jitdump *dump,
                                      uint64_t first_time, int64_t marker_ts);

/* The same for a dump that has no marker, and with no warning. */
struct tp_dump_clock tp_plain_clock(const struct tp_stream *stream, const struct tp_jitdump *dump);

int64_t tp_stream_time(const struct tp_dump_clock *clock, uint64_t time);

#endif
