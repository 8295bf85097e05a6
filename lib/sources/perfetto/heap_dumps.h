/* Reads the dumps of heapprofd (ProfilePacket).
 *
 * A dump gives each stack's totals since the recording began, so only what a stack gained since its
 * previous dump goes on to the timeline. A dump can take several packets, and its stacks come after
 * its samples. Android 10 puts them in those packets; later versions intern them. */
#ifndef TP_SOURCES_PERFETTO_HEAP_DUMPS_H
#define TP_SOURCES_PERFETTO_HEAP_DUMPS_H

#include "sources/perfetto/callstacks.h"
#include "sources/perfetto/heap_samples.h"
#include "sources/perfetto/timeline.h"

/* Set the first four fields and zero the rest. */
struct tp_perfetto_heap_dumps {
    struct tp_perfetto_heap_samples *samples;
    struct tp_perfetto_callstacks *callstacks;
    struct tp_perfetto_timeline *timeline;
    struct tp_losses *losses;

    TP_VEC(struct tp_perfetto_open_dump) open; /* by the number of their sequence */
    struct tp_interner sites;
    TP_VEC(struct tp_perfetto_site_totals) totals; /* by the id of their site, minus 1 */
};

/* `time` is the packet's. */
void tp_perfetto_read_heap_dump(struct tp_perfetto_heap_dumps *dumps,
                                const struct tp_perfetto_sequence *sequence, struct tp_time time,
                                const Perfetto__ProfilePacket *packet);

/* After the last packet: keeps what there is of each dump that has no end. */
void tp_perfetto_finish_heap_dumps(struct tp_perfetto_heap_dumps *dumps,
                                   const struct tp_perfetto_sequences *sequences);

void tp_perfetto_heap_dumps_deinit(struct tp_perfetto_heap_dumps *dumps);

#endif
