/* Reads the ftrace events that are counters: processors' frequencies and idle states, and RSS.
 *
 * An RSS event is about an address space, which is not always that of the thread that records it.
 * Its owner is whoever last changed it from inside, so these events are read in time order. */
#ifndef TP_SOURCES_PERFETTO_KERNEL_COUNTERS_H
#define TP_SOURCES_PERFETTO_KERNEL_COUNTERS_H

#include "schemas/perfetto.pb-c.h"
#include "sources/common/kit.h"

/* Set `kit` and zero the rest. */
struct tp_perfetto_kernel_counters {
    struct tp_kit *kit;
    struct tp_map owners; /* by mm_id: the track of a thread */
};

/* Does nothing for an event of another kind. */
void tp_perfetto_read_kernel_counter(struct tp_perfetto_kernel_counters *counters,
                                     struct tp_time time, const Perfetto__FtraceEvent *event);

/* Takes an item of type TP_ITEM_RSS. */
void tp_perfetto_write_rss(struct tp_perfetto_kernel_counters *counters, int64_t ts,
                           struct tp_cursor item, struct tp_writer *out);
void tp_perfetto_kernel_counters_deinit(struct tp_perfetto_kernel_counters *counters);

#endif
