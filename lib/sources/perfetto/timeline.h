/* Puts a trace's events in time order. Packets have no bound on their disorder, so every event
 * goes through the external sort, as an item that holds all that file order decides. */
#ifndef TP_SOURCES_PERFETTO_TIMELINE_H
#define TP_SOURCES_PERFETTO_TIMELINE_H

#include "base/cursor.h"
#include "base/loss.h"
#include "base/sorter.h"
#include "sources/perfetto/clocks.h"

/* An item is a struct whose first byte is one of these. At equal times, code comes first. */
enum tp_perfetto_item {
    TP_PERFETTO_CODE_ITEM,
    TP_PERFETTO_SAMPLE_ITEM,
    TP_PERFETTO_SLICE_ITEM,
    TP_PERFETTO_STOP_ITEM, /* no event itself, but what cuts open slices off */
};

struct tp_perfetto_timeline {
    struct tp_perfetto_clocks clocks;
    struct tp_losses *losses;
    struct tp_sorter *placed;
    struct tp_sorter *waiting; /* for a later snapshot of their clock */
    uint64_t count;            /* of placed events */
    int64_t start;
    int64_t end;
    int64_t recording_end; /* by everything in the trace, whether it is read or not */
};

void tp_perfetto_timeline_init(struct tp_perfetto_timeline *timeline, struct tp_losses *losses);
void tp_perfetto_timeline_deinit(struct tp_perfetto_timeline *timeline);

void tp_perfetto_timeline_add(struct tp_perfetto_timeline *timeline, struct tp_perfetto_time time,
                              const void *item, size_t size);

/* Takes note that the recording went on until this time. */
void tp_perfetto_timeline_extend(struct tp_perfetto_timeline *timeline,
                                 struct tp_perfetto_time time);

/* Places or counts the items that were waiting. Add nothing afterwards. */
TP_MUST_USE bool tp_perfetto_timeline_finish(struct tp_perfetto_timeline *timeline,
                                             struct tp_error *err);

static inline int64_t tp_perfetto_time_of_key(uint64_t key)
{
    return (int64_t)(key >> 1);
}

/* Takes the earliest item. After the last, call tp_sorter_check() on `placed`. */
static inline bool tp_perfetto_timeline_next(struct tp_perfetto_timeline *timeline, int64_t *ts,
                                             struct tp_cursor *item)
{
    struct tp_sorted sorted;

    if (!tp_sorter_next(timeline->placed, &sorted))
        return false;
    *ts = tp_perfetto_time_of_key(sorted.key);
    *item = tp_cursor_over(sorted.bytes, sorted.size);
    return true;
}

#endif
