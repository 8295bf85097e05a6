/* Converts the times of events to the trace's clock, on their way into the kit's timeline. An
 * event waits here if the snapshot that relates its clock has not been read yet. */
#ifndef TP_SOURCES_PERFETTO_TIMELINE_H
#define TP_SOURCES_PERFETTO_TIMELINE_H

#include "sources/perfetto/clocks.h"

/* It must not move. */
struct tp_perfetto_timeline {
    struct tp_source_timeline *events;
    struct tp_perfetto_clocks clocks;
    struct tp_sorter *waiting;
};

void tp_perfetto_timeline_init(struct tp_perfetto_timeline *timeline,
                               struct tp_source_timeline *events);
void tp_perfetto_timeline_deinit(struct tp_perfetto_timeline *timeline);

/* Notes that the recording went on until this time. */
void tp_perfetto_timeline_extend(struct tp_perfetto_timeline *timeline, struct tp_time time);

/* Adds the events that were waiting, or counts them as lost. */
TP_MUST_USE bool tp_perfetto_timeline_finish(struct tp_perfetto_timeline *timeline,
                                             struct tp_error *err);

#endif
