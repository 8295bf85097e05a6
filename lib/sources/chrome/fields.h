/* The values that are read from Chrome's JSON traces and V8's profiles. fields.c says where each
 * lies. The formats are those of Google's "Trace Event Format", and of the Profiler and
 * HeapProfiler domains of the DevTools protocol. */
#ifndef TP_SOURCES_CHROME_FIELDS_H
#define TP_SOURCES_CHROME_FIELDS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum tp_chrome_field {
    TP_CHROME_IGNORED,
    TP_CHROME_ROOT,
    TP_CHROME_SYSTEM_EVENTS,

    /* events.c reads these. */
    TP_CHROME_EVENTS,
    TP_CHROME_EVENT,
    TP_CHROME_ARGS,
    TP_CHROME_ARG,
    TP_CHROME_ID2,
    TP_CHROME_PHASE,
    TP_CHROME_NAME,
    TP_CHROME_CATEGORY,
    TP_CHROME_PID,
    TP_CHROME_TID,
    TP_CHROME_TS,
    TP_CHROME_DUR,
    TP_CHROME_CPU_TS,
    TP_CHROME_CPU_DUR,
    TP_CHROME_ID,
    TP_CHROME_LOCAL_ID,
    TP_CHROME_ID_SCOPE,
    TP_CHROME_INSTANT_SCOPE,

    /* v8_nodes.c reads these. */
    TP_CHROME_NODES,
    TP_CHROME_NODE,
    TP_CHROME_NODE_ID,
    TP_CHROME_PARENT,
    TP_CHROME_CHILDREN,
    TP_CHROME_CHILD,
    TP_CHROME_SELF_SIZE,
    TP_CHROME_CALL_FRAME,
    TP_CHROME_FUNCTION,
    TP_CHROME_URL,
    TP_CHROME_LINE,
    TP_CHROME_COLUMN,
    TP_CHROME_POSITIONS,
    TP_CHROME_POSITION,
    TP_CHROME_POSITION_LINE,
    TP_CHROME_POSITION_TICKS,
    TP_CHROME_ALLOCATED_NODE,

    /* v8_samples.c reads these. */
    TP_CHROME_CPU_PROFILE,
    TP_CHROME_START_TIME,
    TP_CHROME_END_TIME,
    TP_CHROME_SAMPLES,
    TP_CHROME_SAMPLE,
    TP_CHROME_DELTAS,
    TP_CHROME_DELTA,
    TP_CHROME_SAMPLE_LINES,
    TP_CHROME_SAMPLE_LINE,

    TP_CHROME_FIELD_COUNT
};

struct tp_chrome_member {
    const char *key;
    uint8_t key_size;
    uint8_t field;
};

/* What lies in a field that is an object or an array. */
struct tp_chrome_contents {
    const struct tp_chrome_member *members; /* ends with a NULL key; may be NULL */
    uint8_t other_member;
    uint8_t item;
};

extern const struct tp_chrome_contents tp_chrome_contents[TP_CHROME_FIELD_COUNT];

/* These parse a whole JSON number, or a string that holds one. */
bool tp_chrome_integer(const char *text, size_t size, int64_t *value);

/* Turns microseconds into nanoseconds without a double, which is too coarse for a time since 1970.
 * The sum of two results cannot overflow. */
bool tp_chrome_time(const char *text, size_t size, int64_t *nanoseconds);

#endif
