/* Reads Android method traces. Integers are little-endian and unaligned.
 *
 * Every layout has a binary header of "SLOW" and a u16 whose low four bits are the version, with
 * 0xF0 added if the trace was streamed. Key text (art/keys.h) comes before it in a buffered trace
 * of versions 1 to 3, and last in all others. records.c reads versions 1 to 3, and packets.c reads
 * 4 and 5. The source is AOSP's art/runtime/trace.cc. */
#ifndef TP_SOURCES_ART_TRACE_H
#define TP_SOURCES_ART_TRACE_H

#include "sources/art/keys.h"

/* These are the values of the two low bits of a record's method id. */
enum tp_art_action { TP_ART_ENTER, TP_ART_EXIT, TP_ART_UNWIND, TP_ART_NO_ACTION };

enum { TP_ART_ACTION_MASK = 3, TP_ART_VERSION_MASK = 0x0f, TP_ART_STREAMED = 0xf0 };

/* The method of an exit that leaves whichever call is on top. */
#define TP_ART_TOP_METHOD UINT64_MAX

enum { TP_ART_EVENTS_AT_ONCE = 256 };

struct tp_art_event {
    uint64_t method;
    uint64_t time;     /* wall time since the start, or CPU time where that is the only clock */
    uint64_t cpu_time; /* with TP_ART_CLOCK_DUAL */
    uint32_t tid;
    enum tp_art_action action;
};

/* Set the first six fields and zero the rest. */
struct tp_art_trace {
    struct tp_source *source;
    struct tp_losses *losses;
    void *context;
    void (*on_start)(void *context); /* called once the header has been read */
    /* Returns false to stop the reading, with the error set. */
    bool (*on_events)(void *context, const struct tp_art_event *events, size_t count);
    bool needs_pid_first; /* even if that takes a second reading */

    struct tp_art_keys keys;
    bool streamed;
    bool has_packets; /* it is of version 4 or 5 */
    bool is_cut;      /* its packets stop short of a whole summary */
    enum tp_art_clock clock;
    bool wraps;        /* times are 32-bit microseconds; otherwise they are nanoseconds */
    uint64_t start_ns; /* on the realtime clock for Dalvik, and the monotonic one for ART */

    struct tp_art_event pending[TP_ART_EVENTS_AT_ONCE];
    size_t pending_count;
    uint64_t event_count;
    bool stopped;
};

/* Reads to the end. Damage after the header loses what follows it, and is counted. */
TP_MUST_USE bool tp_art_read(struct tp_art_trace *trace, struct tp_error *err);

/* For records.c and packets.c, which start at the binary header. */

TP_MUST_USE bool tp_art_read_records(struct tp_art_trace *trace, struct tp_error *err);
TP_MUST_USE bool tp_art_read_packets(struct tp_art_trace *trace, struct tp_error *err);

void tp_art_flush_events(struct tp_art_trace *trace);

/* Counts events that the caller has stored after the pending ones. */
static inline void tp_art_count_events(struct tp_art_trace *trace, size_t count)
{
    trace->pending_count += count;
    if (trace->pending_count == TP_ART_EVENTS_AT_ONCE)
        tp_art_flush_events(trace);
}

/* Reads a summary's text into the keys, as far as it goes. Returns false if it is cut. */
bool tp_art_read_summary(struct tp_art_trace *trace, size_t size);

bool tp_art_fail_on_layout_a(struct tp_error *err);
bool tp_art_fail_on_cut_header(const struct tp_art_trace *trace, struct tp_error *err);

#endif
