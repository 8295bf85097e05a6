/* Keeps the rows of a stream in the order of the perf records that they came from.
 *
 * A reader merges state rows (such as mappings) and event rows (such as samples) by time, and takes
 * the state row first at equal times. Where the records were in the other order, as in a recording
 * without times, the batch must end between them. */
#ifndef TP_SOURCES_PERF_TIMELINE_H
#define TP_SOURCES_PERF_TIMELINE_H

#include "stream/records.h"

/* Set `out` and zero the rest. */
struct tp_perf_timeline {
    struct tp_writer *out;
    uint64_t now;       /* the time of the latest row */
    bool has_event_now; /* the current batches have an event of that time */
};

/* Call this for each event row. */
static inline void tp_perf_note_event(struct tp_perf_timeline *timeline, uint64_t time)
{
    timeline->now = TP_MAX(timeline->now, time);
    timeline->has_event_now = true;
}

/* Returns the `ts` for a state row that is about to be put: `time`, unless that has passed. */
static inline int64_t tp_perf_state_time(struct tp_perf_timeline *timeline, uint64_t time)
{
    if (time <= timeline->now && timeline->has_event_now)
        tp_writer_flush(timeline->out);
    timeline->now = TP_MAX(timeline->now, time);
    timeline->has_event_now = false;
    return (int64_t)timeline->now;
}

#endif
