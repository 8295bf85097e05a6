/* Holds the samples and scheduler events of perf script's text, and writes them in time order.
 *
 * They wait in the external sort until the text ends, because what one line means depends on the
 * rest: sched_wakeup, for one, counts only where there is no sched_waking. */
#ifndef TP_SOURCES_PERF_SCRIPT_TIMELINE_H
#define TP_SOURCES_PERF_SCRIPT_TIMELINE_H

#include "base/sorter.h"
#include "sources/common/cut_chains.h"
#include "sources/perf_script/frames.h"
#include "sources/perf_script/scheduler.h"

/* Set `items`, `frames.out` and `scheduler.tasks.out`, and zero the rest. */
struct tp_script_timeline {
    struct tp_sorter *items;
    struct tp_script_frames frames;
    struct tp_interner event_names;
    struct tp_script_scheduler scheduler;

    bool has_times; /* if so, a line without a time is not a sample */
    struct tp_span span;
    struct tp_longest_chains longest;

    /* While writing. */
    TP_VEC(struct tp_event) events; /* by id in `event_names`, minus 1 */
    struct tp_named_stack stack;
};

/* Adds the item, with the chain that `frames` has collected. */
void tp_add_script_item(struct tp_script_timeline *timeline, const struct tp_script_item *item);

/* Fails only if the scratch file does. */
TP_MUST_USE bool tp_write_script_items(struct tp_script_timeline *timeline,
                                       struct tp_losses *losses, struct tp_error *err);

void tp_script_timeline_deinit(struct tp_script_timeline *timeline);

#endif
