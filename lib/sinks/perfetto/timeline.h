/* Resolved streams as one Perfetto trace, written as they arrive.
 *
 * Each stream has a packet sequence for its tracks and slices, and one for each sampled event,
 * since a sequence has only one timebase. Times are nanoseconds, and name no clock. */
#ifndef TP_SINKS_PERFETTO_TIMELINE_H
#define TP_SINKS_PERFETTO_TIMELINE_H

#include "sinks/perfetto/timeline_input.h"

struct tp_stage tp_timeline_stage(struct tp_timeline *timeline);
void tp_timeline_deinit(struct tp_timeline *timeline);

#endif
