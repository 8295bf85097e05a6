/* Turns the switch records and scheduler tracepoints of perf script's text into `sched_event` rows.
 *
 * The text can tell of one switch twice: in a sched_switch sample, which has the thread's state,
 * and a moment later in a switch record. As for perf.data, the first counts. */
#ifndef TP_SOURCES_PERF_SCRIPT_SCHEDULER_H
#define TP_SOURCES_PERF_SCRIPT_SCHEDULER_H

#include "sources/perf_script/item.h"
#include "sources/perf_script/tasks.h"

/* Set `tasks` and `out`, and zero the rest. */
struct tp_script_scheduler {
    struct tp_script_tasks *tasks;
    struct tp_writer *out;
    struct tp_interner states;

    bool has_action[TP_SCRIPT_ACTION_COUNT];
    struct tp_map sampled_moves; /* by tid: how sched_switch last moved the thread */
    uint64_t switch_ins_seen;    /* between two of a thread's switch outs */
    uint64_t switch_ins_missed;
};

/* Call it for every item, in file order. */
void tp_note_script_action(struct tp_script_scheduler *scheduler,
                           const struct tp_script_item *item);

/* Returns whether the text shows how long threads waited. Call it before any sample is written. */
bool tp_begin_script_schedule(struct tp_script_scheduler *scheduler, struct tp_losses *losses);

/* If it does, call this in time order for each item that is more than a sample. */
void tp_write_script_action(struct tp_script_scheduler *scheduler,
                            const struct tp_script_item *item, const struct tp_thread *thread);

void tp_script_scheduler_deinit(struct tp_script_scheduler *scheduler);

#endif
