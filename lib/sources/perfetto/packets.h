/* The packets of a Perfetto trace, one at a time.
 *
 * A trace is a protobuf message (schemas/perfetto.proto) with no header or trailer: each packet is
 * the byte 0x0a, a varint length and a TracePacket. A packet has a few fields about its sequence
 * and at most one payload. The payload may be a zlib stream or zstd frame of more packets. */
#ifndef TP_SOURCES_PERFETTO_PACKETS_H
#define TP_SOURCES_PERFETTO_PACKETS_H

#include "base/protobuf.h"
#include "base/source.h"
#include "stream/batch.h"

/* The numbers of the payloads that are read. */
enum {
    TP_PERFETTO_FTRACE_EVENTS = 1,
    TP_PERFETTO_PROCESS_TREE = 2,
    TP_PERFETTO_CLOCK_SNAPSHOT = 6,
    TP_PERFETTO_SYS_STATS = 7,
    TP_PERFETTO_PROCESS_STATS = 9,
    TP_PERFETTO_TRACK_EVENT = 11,
    TP_PERFETTO_FTRACE_STATS = 34,
    TP_PERFETTO_HEAP_PROFILE = 37,
    TP_PERFETTO_PROCESS_DESCRIPTOR = 43,
    TP_PERFETTO_THREAD_DESCRIPTOR = 44,
    TP_PERFETTO_SYSTEM_INFO = 45,
    TP_PERFETTO_PACKAGES_LIST = 47,
    TP_PERFETTO_STREAMING_PROFILE = 54,
    TP_PERFETTO_TRACK_DESCRIPTOR = 60,
    TP_PERFETTO_MODULE_SYMBOLS = 61,
    TP_PERFETTO_DEOBFUSCATION_MAPPING = 64,
    TP_PERFETTO_PERF_SAMPLE = 66,
    TP_PERFETTO_SERVICE_EVENT = 69,
    TP_PERFETTO_FRAME_TIMELINE = 76,
    TP_PERFETTO_V8_JS_CODE = 99,
    TP_PERFETTO_V8_INTERNAL_CODE = 100,
    TP_PERFETTO_V8_WASM_CODE = 101,
    TP_PERFETTO_V8_REG_EXP_CODE = 102,
    TP_PERFETTO_V8_CODE_MOVE = 103,
};

/* The outer fields of a packet. They are read without protobuf-c, which would copy the payloads
 * that we have no use for, and fail the whole packet for one bad part. */
struct tp_perfetto_packet {
    uint64_t timestamp;
    uint32_t clock_id; /* 0 if absent */
    uint32_t sequence_id;
    uint32_t flags; /* sequence_flags, with the older incremental_state_cleared folded in */
    uint32_t machine_id;
    bool has_timestamp;
    bool follows_loss;
    bool is_first; /* of its writer, which may have taken over the id of an earlier one */
    uint32_t kind; /* the payload's field number; 0 if there is none */

    /* `items` is NULL for a part that is absent. */
    struct tp_bytes payload;
    struct tp_bytes interned_data;
    struct tp_bytes defaults;
};

static inline struct tp_cursor tp_perfetto_part(struct tp_bytes part)
{
    return tp_cursor_over(part.items, part.count);
}

/* The packet is valid only during the call. */
typedef void tp_perfetto_on_packet(void *context, const struct tp_perfetto_packet *packet);

/* Reads to the end of the input, or to where it stops being a trace. */
void tp_perfetto_read_packets(struct tp_source *source, tp_perfetto_on_packet *on_packet,
                              void *context, struct tp_losses *losses);

extern const struct tp_cause tp_perfetto_malformed;

#endif
