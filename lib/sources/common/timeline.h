/* Puts events in time order, however far out of order they come. Each event goes through the
 * external sort as an item, which is a struct with all that is needed to write it later. */
#ifndef TP_SOURCES_COMMON_TIMELINE_H
#define TP_SOURCES_COMMON_TIMELINE_H

#include "base/loss.h"
#include "base/sorter.h"

/* Text is printed nearly in time order, so more memory for sorting it would save no work. */
#define TP_TEXT_SORTER_MEMORY (TP_SORTER_MEMORY / 16)

/* The first byte of every item. At equal times, code comes first and the rest keep their order. */
enum tp_item_type {
    TP_ITEM_CODE,   /* JIT code, which a sample at the same time may already be in */
    TP_ITEM_SAMPLE, /* the source writes these, up to TP_ITEM_OTHER; the kit the rest */
    TP_ITEM_HEAP,
    TP_ITEM_RSS,
    TP_ITEM_FRAME,
    TP_ITEM_OTHER,
    TP_ITEM_SLICE,
    TP_ITEM_SCHED,
    TP_ITEM_COUNTER,
    TP_ITEM_STOP,       /* not an event: it ends open slices at a loss or an exit */
    TP_ITEM_SCHED_STOP, /* likewise, it ends thread states */
};

static inline bool tp_item_is_event(uint8_t type)
{
    return type != TP_ITEM_STOP && type != TP_ITEM_SCHED_STOP;
}

/* A source with one clock sets only `nanoseconds`. That is unsigned, so that adding numbers from
 * the input cannot be undefined behaviour. */
struct tp_time {
    uint64_t nanoseconds;
    uint32_t clock; /* the source's number for the clock; 0 is the trace's own */
    bool unscaled;  /* it was read before the clock's unit was known */
};

/* tp_kit_init() sets it up. */
struct tp_source_timeline {
    struct tp_losses *losses;
    struct tp_sorter *items;
    uint64_t count;         /* of events */
    uint64_t skipped_count; /* of events that have no valid time */
    int64_t start;
    int64_t end;
    int64_t recording_end; /* also counts events that were not added */

    /* SurfaceFlinger can report frames from long before the recording, so frames do not move the
     * three times above. */
    int64_t first_frame;
    int64_t last_frame;

    /* A source with several clocks sets these. If `to_trace_time` fails for an item, the item goes
     * into `unconverted`, after its tp_time, for the source to add again later. */
    bool (*to_trace_time)(void *context, struct tp_time time, uint64_t *nanoseconds);
    void *context;
    struct tp_sorter *unconverted;
};

/* Gives the time on the trace's clock. Returns false if it cannot be converted yet. */
static inline bool tp_trace_time(const struct tp_source_timeline *timeline, struct tp_time time,
                                 uint64_t *nanoseconds)
{
    *nanoseconds = time.nanoseconds;
    return time.clock == 0 || timeline->to_trace_time(timeline->context, time, nanoseconds);
}

void tp_timeline_add(struct tp_source_timeline *timeline, struct tp_time time, const void *item,
                     size_t size);

/* Notes that the recording went on until this time. */
void tp_timeline_extend(struct tp_source_timeline *timeline, struct tp_time time);

/* Returns the time of an item that was taken from `items`. */
static inline int64_t tp_time_of_key(uint64_t key)
{
    return (int64_t)(key >> 1);
}

#endif
