/* Finds the weight of each traced_perf sample from its counter's running count.
 *
 * A sample weighs what the count gained since the last sample on its CPU. But the recorder can
 * leave out samples, such as those of other processes, and their share is not this one's. So a
 * sample that follows such a gap weighs one period. */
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
    uint64_t interval; /* or the nanoseconds between samples that the kernel varies it to keep */
};

struct tp_perfetto_weight {
    uint64_t gain;
    uint64_t own; /* less than the gain after a gap */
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
