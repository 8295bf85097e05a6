/* The four events of a heap profile, under pprof's names.
 *
 * Those of the native heap have the plain names. Those of any other heap are HEAP/NAME/, as perf
 * spells the event of a PMU. So different heaps are never added, and yet `--event alloc_space`
 * finds the only heap of a trace.
 *
 * A sample of these events is what one stack gained between two dumps, so samples add up. */
#ifndef TP_MODEL_HEAP_EVENTS_H
#define TP_MODEL_HEAP_EVENTS_H

#include <stdbool.h>
#include <stdint.h>

#define TP_NATIVE_HEAP "libc.malloc"
#define TP_ART_HEAP "com.android.art"

enum tp_heap_measure {
    TP_ALLOC_SPACE,
    TP_INUSE_SPACE,
    TP_ALLOC_OBJECTS,
    TP_INUSE_OBJECTS,
    TP_HEAP_MEASURES,
    TP_NO_HEAP_MEASURE = TP_HEAP_MEASURES,
};

/* The measures that a dump gives, as a set of bits. */
enum tp_heap_figures {
    TP_HEAP_BYTES_IN_USE = 1 << TP_INUSE_SPACE,
    TP_HEAP_IN_USE = 1 << TP_INUSE_SPACE | 1 << TP_INUSE_OBJECTS,
    TP_HEAP_ALLOCATED = 1 << TP_ALLOC_SPACE | 1 << TP_ALLOC_OBJECTS,
    TP_HEAP_ALL_FIGURES = TP_HEAP_IN_USE | TP_HEAP_ALLOCATED,
};

struct tp_heap_amount {
    int64_t bytes;
    int64_t objects;
};

extern const char *const tp_heap_measure_names[TP_HEAP_MEASURES];

static inline bool tp_heap_has(unsigned figures, enum tp_heap_measure measure)
{
    return (figures >> measure & 1) != 0;
}

static inline bool tp_measures_bytes(enum tp_heap_measure measure)
{
    return measure == TP_ALLOC_SPACE || measure == TP_INUSE_SPACE;
}

/* The caller frees the name. */
char *tp_heap_event_name(const char *heap, enum tp_heap_measure measure);

enum tp_heap_measure tp_heap_measure_of(const char *event);

/* Returns the heap of a heap profile's event, for the caller to free. */
char *tp_heap_of(const char *event);

#endif
