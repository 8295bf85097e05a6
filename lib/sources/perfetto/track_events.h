/* Reads the slices of TrackEvent packets, which Chrome and Perfetto's SDK write.
 *
 * An event has either a `type`, and then belongs to a track, or one of the phases of Chrome's
 * older JSON format. Asynchronous phases are matched by an id, wherever they were written. */
#ifndef TP_SOURCES_PERFETTO_TRACK_EVENTS_H
#define TP_SOURCES_PERFETTO_TRACK_EVENTS_H

#include "sources/common/kit.h"
#include "sources/perfetto/sequence.h"
#include "sources/perfetto/tracks.h"

/* `time` is the packet's. */
void tp_perfetto_read_track_event(struct tp_kit *kit, struct tp_perfetto_tracks *tracks,
                                  struct tp_perfetto_clocks *clocks,
                                  struct tp_perfetto_sequence *sequence, struct tp_time time,
                                  const Perfetto__TrackEvent *event);

#endif
