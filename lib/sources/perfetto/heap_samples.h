/* Writes what each stack gained in a heap dump, as samples of the events of model/heap_events.h. */
#ifndef TP_SOURCES_PERFETTO_HEAP_SAMPLES_H
#define TP_SOURCES_PERFETTO_HEAP_SAMPLES_H

#include "base/cursor.h"
#include "model/callsites.h"
#include "model/heap_events.h"
#include "sources/common/named_stacks.h"

/* An item of the timeline. */
struct tp_heap_gain {
    uint8_t item;
    uint8_t unused;
    uint16_t figures; /* enum tp_heap_figures */
    uint32_t process;
    uint32_t heap;
    uint32_t stack;
    struct tp_heap_amount allocated;
    struct tp_heap_amount in_use;
};

/* Set the first two fields and zero the rest. */
struct tp_perfetto_heap_samples {
    struct tp_threads *threads;
    struct tp_named_stacks *stacks;

    struct tp_interner heaps;
    struct tp_map event_ids; /* by heap and measure */
    struct tp_callsites callsites;
};

uint32_t tp_perfetto_heap_id(struct tp_perfetto_heap_samples *samples, const char *name);

void tp_perfetto_write_heap_gain(struct tp_perfetto_heap_samples *samples, int64_t ts,
                                 struct tp_cursor item, struct tp_writer *out);

void tp_perfetto_heap_samples_deinit(struct tp_perfetto_heap_samples *samples);

#endif
