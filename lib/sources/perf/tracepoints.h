/* Where the scheduler's tracepoints keep their fields in a sample's raw data. Kernels differ, so a
 * recording carries their descriptions, in its tracing data (trace-cmd.dat.v6(5)):
 *
 *   17 08 44 "tracing"   version string   u8 big-endian   u8 size of a long   u32 page size
 *   "header_page" and a file   "header_event" and a file   u32 n; n files of ftrace's own events
 *   u32 n; n times a system's name, u32 k, k files   more that is of no use here
 *
 * A file is a u64 size and the text of an event's `format` in tracefs. */
#ifndef TP_SOURCES_PERF_TRACEPOINTS_H
#define TP_SOURCES_PERF_TRACEPOINTS_H

#include "base/cursor.h"

enum tp_perf_tracepoint_kind {
    TP_PERF_SCHED_SWITCH,
    TP_PERF_SCHED_WAKING,
    TP_PERF_SCHED_WAKEUP,
    TP_PERF_SCHED_WAKEUP_NEW,
    TP_PERF_TRACEPOINT_COUNT,
};

enum tp_perf_field_name {
    TP_PERF_FIELD_FLAGS,
    TP_PERF_FIELD_PREV_COMM,
    TP_PERF_FIELD_PREV_PID,
    TP_PERF_FIELD_PREV_STATE,
    TP_PERF_FIELD_NEXT_COMM,
    TP_PERF_FIELD_NEXT_PID,
    TP_PERF_FIELD_NEXT_PRIO,
    TP_PERF_FIELD_COMM,
    TP_PERF_FIELD_PID,
    TP_PERF_FIELD_COUNT,
};

enum { TP_PERF_STATE_BITS = 16 };

struct tp_perf_field {
    uint16_t offset;
    uint16_t size; /* 0 if the tracepoint has no such field */
};

struct tp_perf_tracepoint {
    bool is_described;
    uint64_t id;         /* the `config` of its attr */
    size_t minimum_size; /* of raw data that holds all of `fields` */
    struct tp_perf_field fields[TP_PERF_FIELD_COUNT];
};

/* Zeroed is empty. */
struct tp_perf_tracepoints {
    struct tp_perf_tracepoint of_kind[TP_PERF_TRACEPOINT_COUNT];
    char state_letters[TP_PERF_STATE_BITS]; /* for each bit of prev_state; 0 if it has none */
};

struct tp_perf_state_name {
    char text[TP_PERF_STATE_BITS + 1];
};

/* Returns false if the data is damaged, and keeps what it could read. */
TP_MUST_USE bool tp_perf_read_tracing_data(struct tp_perf_tracepoints *tracepoints,
                                           struct tp_cursor data);

/* Spells a prev_state as Perfetto does. It is empty if the recording does not explain the value. */
struct tp_perf_state_name tp_perf_name_state(const struct tp_perf_tracepoints *tracepoints,
                                             uint64_t state);

static inline struct tp_cursor tp_perf_field_bytes(const struct tp_perf_tracepoint *tracepoint,
                                                   enum tp_perf_field_name name,
                                                   struct tp_cursor raw)
{
    tp_skip(&raw, tracepoint->fields[name].offset);
    return tp_take_cursor(&raw, tracepoint->fields[name].size);
}

/* Returns 0 for a field that is absent. */
static inline uint64_t tp_perf_field_number(const struct tp_perf_tracepoint *tracepoint,
                                            enum tp_perf_field_name name, struct tp_cursor raw)
{
    struct tp_cursor bytes = tp_perf_field_bytes(tracepoint, name, raw);

    if (bytes.left >= sizeof(uint64_t))
        return tp_u64(&bytes);
    return bytes.left >= sizeof(uint32_t) ? tp_u32(&bytes) : tp_u8(&bytes);
}

#endif
