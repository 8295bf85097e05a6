/* Counts a trace's packets and its unread ftrace events by kind, to report what was not read. */
#ifndef TP_SOURCES_PERFETTO_PACKET_COUNTS_H
#define TP_SOURCES_PERFETTO_PACKET_COUNTS_H

#include "base/protobuf.h"
#include "sources/common/tally.h"

/* Kinds are field numbers. Those above these limits are counted together. */
enum { TP_PERFETTO_KINDS = 256, TP_PERFETTO_FTRACE_KINDS = 1024 };

/* Zeroed is empty. */
struct tp_perfetto_packet_counts {
    uint64_t packets;
    uint64_t payloads[TP_PERFETTO_KINDS + 1];
    uint64_t event_counts[TP_PERFETTO_FTRACE_KINDS + 1];
    struct tp_tally events; /* the ftrace events that carry their own name */
};

static inline void tp_perfetto_count(struct tp_perfetto_packet_counts *counts, uint32_t kind)
{
    counts->packets++;
    counts->payloads[TP_MIN(kind, TP_PERFETTO_KINDS)]++;
}

/* `payload` is the field of FtraceEvent that holds the event itself. */
void tp_perfetto_count_unread_event(struct tp_perfetto_packet_counts *counts,
                                    const struct tp_proto_field *payload);

/* Makes one note for the ftrace events, and one for each kind of packet that is not read. */
void tp_perfetto_note_unread(struct tp_perfetto_packet_counts *counts,
                             bool (*is_read)(uint32_t kind), struct tp_losses *losses);

/* Appends a list such as "12 profile_packet, 1 process_tree". */
void tp_perfetto_append_packet_counts(struct tp_buffer *text,
                                      const struct tp_perfetto_packet_counts *counts);

#endif
