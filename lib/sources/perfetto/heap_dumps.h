/* Reads the dumps of heapprofd (ProfilePacket).
 *
 * A dump gives each stack's totals since the recording began, so only the change since the
 * previous dump goes into the timeline. A dump can take several packets, and its stacks come after
 * its samples. Android 10 puts them in those packets; later versions intern them. */
#ifndef TP_SOURCES_PERFETTO_HEAP_DUMPS_H
#define TP_SOURCES_PERFETTO_HEAP_DUMPS_H

#include "model/callsites.h"
#include "sources/common/kit.h"
#include "sources/perfetto/callstacks.h"

/* Set the pointers and zero the rest. */
struct tp_perfetto_heap_dumps {
    struct tp_kit *kit;
    struct tp_perfetto_clocks *clocks;
    struct tp_perfetto_callstacks *callstacks;

    TP_VEC(struct tp_perfetto_open_dump) open; /* by the number of their sequence */
    uint64_t dump_count;
    uint64_t sample_count;
    struct tp_interner sites;
    TP_VEC(struct tp_perfetto_site_totals) totals; /* by the id of their site, minus 1 */
    struct tp_interner heaps;
    struct tp_map event_ids; /* by heap and measure */
    struct tp_callsites callsites;
};

/* `time` is the packet's. */
void tp_perfetto_read_heap_dump(struct tp_perfetto_heap_dumps *dumps,
                                const struct tp_perfetto_sequence *sequence, struct tp_time time,
                                const Perfetto__ProfilePacket *packet);

/* After the last packet: keeps what there is of each dump that has no end. */
void tp_perfetto_finish_heap_dumps(struct tp_perfetto_heap_dumps *dumps,
                                   const struct tp_perfetto_sequences *sequences);

/* Writes an item of type TP_ITEM_HEAP, as samples of the events in model/heap_events.h. */
void tp_perfetto_write_heap_change(struct tp_perfetto_heap_dumps *dumps, int64_t ts,
                                   struct tp_cursor item, struct tp_writer *out);

void tp_perfetto_heap_dumps_deinit(struct tp_perfetto_heap_dumps *dumps);

#endif
