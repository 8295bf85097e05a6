/* Counts a trace's packets by kind, to tell what was left unread. */
#ifndef TP_SOURCES_PERFETTO_CENSUS_H
#define TP_SOURCES_PERFETTO_CENSUS_H

#include "base/buffer.h"
#include "base/loss.h"

/* Payloads with a higher number are counted together. */
enum { TP_PERFETTO_KINDS = 256 };

/* Zeroed is empty. Counts are by the payload's field number. */
struct tp_perfetto_census {
    uint64_t packets;
    uint64_t counts[TP_PERFETTO_KINDS + 1];
};

static inline void tp_perfetto_count(struct tp_perfetto_census *census, uint32_t kind)
{
    census->packets++;
    census->counts[TP_MIN(kind, TP_PERFETTO_KINDS)]++;
}

/* Counts a note for each kind of packet that `is_read` denies. */
void tp_perfetto_note_unread(const struct tp_perfetto_census *census,
                             bool (*is_read)(uint32_t kind), struct tp_losses *losses);

/* Appends a list such as "12 profile_packet, 1 process_tree". */
void tp_perfetto_append_census(struct tp_buffer *text, const struct tp_perfetto_census *census);

#endif
