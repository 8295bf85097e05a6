/* Reads the counter values of a track event: its own, and the extra ones that any event can carry.
 * A thread's CPU time goes into its slices. Every other counter gets a track. */
#ifndef TP_SOURCES_PERFETTO_TRACK_COUNTERS_H
#define TP_SOURCES_PERFETTO_TRACK_COUNTERS_H

#include "sources/common/kit.h"
#include "sources/perfetto/owners.h"
#include "sources/perfetto/sequence.h"

/* One event and what it is read against. */
struct tp_perfetto_counter_event {
    struct tp_kit *kit;
    struct tp_perfetto_owners *owners;
    struct tp_perfetto_sequence *sequence;
    struct tp_time time;
    const Perfetto__TrackEvent *event;
    const Perfetto__TrackEventDefaults *defaults;
};

/* Sets the slice's CPU time if a counter gives it. */
void tp_perfetto_read_track_counters(const struct tp_perfetto_counter_event *reading,
                                     struct tp_slice_event *slice);

#endif
