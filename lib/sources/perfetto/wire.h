/* The values of the enumerations that schemas/perfetto.proto declares as int32. */
#ifndef TP_SOURCES_PERFETTO_WIRE_H
#define TP_SOURCES_PERFETTO_WIRE_H

#include "base/compiler.h"

/* Looks a value up in an array of names. A newer writer can use values that are not there. */
#define TP_PERFETTO_NAME(names, value, otherwise)                                                  \
    ((uint32_t)(value) < TP_COUNT_OF(names) ? (names)[value] : (otherwise))

enum { TP_PERFETTO_PACKET_FIELD = 1 }; /* Trace.packet */

enum { TP_PERFETTO_MICROSECOND = 1000 }; /* in nanoseconds, for the fields that end in _us */

/* TracePacket.sequence_flags */
enum {
    TP_PERFETTO_STATE_CLEARED = 1,
    TP_PERFETTO_NEEDS_STATE = 2,
};

/* Clock.clock_id */
enum {
    TP_PERFETTO_CLOCK_MONOTONIC = 3,
    TP_PERFETTO_CLOCK_MONOTONIC_COARSE = 4,
    TP_PERFETTO_CLOCK_MONOTONIC_RAW = 5,
    TP_PERFETTO_CLOCK_BOOTTIME = 6,
    TP_PERFETTO_FIRST_SEQUENCE_CLOCK = 64,
    TP_PERFETTO_LAST_SEQUENCE_CLOCK = 127,
};

/* TrackEvent.type */
enum {
    TP_PERFETTO_SLICE_BEGIN = 1,
    TP_PERFETTO_SLICE_END = 2,
    TP_PERFETTO_INSTANT = 3,
    TP_PERFETTO_COUNTER = 4,
};

/* CounterDescriptor.type */
enum { TP_PERFETTO_COUNTER_THREAD_TIME = 1, TP_PERFETTO_COUNTER_INSTRUCTIONS = 2 };

/* Frame.kind */
enum {
    TP_PERFETTO_FRAME_NATIVE = 1,
    TP_PERFETTO_FRAME_KERNEL = 2,
    TP_PERFETTO_FRAME_INTERPRETED = 3,
    TP_PERFETTO_FRAME_JIT = 4,
};

#endif
