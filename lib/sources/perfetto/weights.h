/* Finds the weight of each traced_perf sample from its counter's running count.
 *
 * A sample's weight is the count's increase since the previous sample on its CPU. But the recorder
 * can leave out samples, such as those of other processes, and their part of the increase does not
 * belong to this one. So a sample that follows such a gap gets one period. */
#ifndef TP_SOURCES_PERFETTO_WEIGHTS_H
#define TP_SOURCES_PERFETTO_WEIGHTS_H

#include "base/map.h"
#include "base/memory.h"

/* One sample's count. If `period` and `interval` are both 0, gaps cannot be seen. */
struct tp_perfetto_reading {
    uint32_t counter; /* the caller's number for it */
    int32_t cpu;
    uint64_t ts;
    uint64_t count;
    uint64_t period;   /* if it is fixed */
    uint64_t interval; /* or else the target nanoseconds between samples, for a frequency */
};

struct tp_perfetto_weight {
    uint64_t increase;
    uint64_t own; /* less than the increase after a gap */
};

/* Zeroed is empty. */
struct tp_perfetto_weights {
    struct tp_map numbers; /* by counter and CPU: an index in `latest`, plus 1 */
    TP_VEC(struct tp_perfetto_latest_reading) latest;
    TP_VEC(struct tp_perfetto_period_sum) sums; /* by counter */
};

/* Takes each reading in file order, to learn the mean period of its counter. */
void tp_perfetto_preview_reading(struct tp_perfetto_weights *weights,
                                 struct tp_perfetto_reading reading);

/* Then takes each again, in time order. */
struct tp_perfetto_weight tp_perfetto_weigh(struct tp_perfetto_weights *weights,
                                            struct tp_perfetto_reading reading);

void tp_perfetto_weights_deinit(struct tp_perfetto_weights *weights);

#endif
