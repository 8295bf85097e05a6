/* Resolved streams as one Perfetto trace, written as they arrive.
 *
 * Each stream has a packet sequence for its tracks and slices, and one for each sampled event,
 * since a sequence has only one timebase. Times are nanoseconds, and name no clock. */
#ifndef TP_SINKS_PERFETTO_TIMELINE_H
#define TP_SINKS_PERFETTO_TIMELINE_H

#include "base/map.h"
#include "base/output.h"
#include "stream/stream.h"

/* Start it zeroed, then set the output and the options. */
struct tp_timeline {
    struct tp_output *output;
    bool signatures; /* names of Java methods end in their descriptor */

    uint64_t partial_inputs; /* streams that failed after some of their events were written */

    struct tp_buffer packets; /* not yet written */
    uint32_t last_sequence;
    uint64_t last_uuid;
    struct tp_map taken_ids; /* of processes and threads */
    int32_t spare_ids_tried;
};

struct tp_stage tp_timeline_stage(struct tp_timeline *timeline);
void tp_timeline_deinit(struct tp_timeline *timeline);

#endif
