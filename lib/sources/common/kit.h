/* The kit for sources. With this shared code, a new format needs a parser and little else.
 *
 * Every source takes what it needs of these:
 *
 *   threads.h       the table of processes, threads and tracks, and their `thread` rows
 *   tasks.h         threads that fork and change their names, for input that is in time order
 *   named_stacks.h  stacks whose frames the input has already named
 *
 * A source with slices, or whose events come out of order, uses a whole `struct tp_kit`:
 *
 *   1. Call tp_kit_init(), and parse the input in file order. Find each event's track in
 *      `kit.threads`. Give slices to tp_add_slice() and atrace text to tp_read_atrace_marker().
 *      sched.h takes the scheduler's events, and counters.h values over time.
 *      Give any other event to tp_timeline_add(), as a struct of your own. A track can be named
 *      at any time.
 *   2. Call tp_kit_end_input(). If `kit.timeline.count` is 0, there was nothing to read.
 *   3. Begin the stream with TP_ORDER_GLOBAL, and call tp_kit_write(). It writes all those, and
 *      hands your own events back in time order. tp_track_row() gives their `thread_id`.
 *   4. Call tp_kit_deinit().
 *
 * Memory grows with the number of distinct tracks and names, not with the number of events.
 * tests/sources/common/kit_test.c has a whole source in a few lines. */
#ifndef TP_SOURCES_COMMON_KIT_H
#define TP_SOURCES_COMMON_KIT_H

#include "sources/common/counters.h"
#include "sources/common/launches.h"
#include "sources/common/sched.h"
#include "sources/common/slices.h"
#include "sources/common/tally.h"

/* It points into itself, so it must not move. */
struct tp_kit {
    struct tp_losses *losses;
    struct tp_threads threads;
    struct tp_source_timeline timeline;
    struct tp_slices slices;
    struct tp_sched sched;
    struct tp_counters counters;
    struct tp_launches launches;
    uint64_t marker_count;
    int64_t time_offset; /* subtracted from every time, for input with negative times */
};

/* Writes the rows for one of the source's own items. */
typedef void tp_item_writer(void *context, int64_t ts, struct tp_cursor item,
                            struct tp_writer *out);

extern const struct tp_cause tp_lost_samples;

/* `memory` is the budget for sorting. Input that is nearly in order needs little. */
void tp_kit_init(struct tp_kit *kit, size_t memory, struct tp_losses *losses);
void tp_kit_deinit(struct tp_kit *kit);

/* For input with no usable event. The error gives `cause` and then the warnings so far, since no
 * stream will carry them. */
bool tp_kit_fail_as_empty(const struct tp_kit *kit, const char *cause, struct tp_error *err);

/* These fail only if the scratch file does. `write_item` may be NULL if there are none. */
TP_MUST_USE bool tp_kit_end_input(struct tp_kit *kit, struct tp_error *err);
TP_MUST_USE bool tp_kit_write(struct tp_kit *kit, tp_item_writer *write_item, void *context,
                              struct tp_writer *out, struct tp_error *err);

#endif
