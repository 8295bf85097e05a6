/* Turns the switch records and scheduler tracepoints of perf script's text into `sched_event` rows.
 *
 * The text can show one switch twice: in a sched_switch sample, which has the thread's state,
 * and a moment later in a switch record. As for perf.data, the first is used. */
#ifndef TP_SOURCES_PERF_SCRIPT_SCHEDULER_H
#define TP_SOURCES_PERF_SCRIPT_SCHEDULER_H

#include "sources/perf_script/tasks.h"

enum tp_script_action {
    TP_SCRIPT_SAMPLE,
    TP_SCRIPT_SCHED_SWITCH, /* tracepoints, each of which is a sample too */
    TP_SCRIPT_SCHED_WAKING,
    TP_SCRIPT_SCHED_WAKEUP,
    TP_SCRIPT_SCHED_WAKEUP_NEW,
    TP_SCRIPT_SWITCH_OUT, /* perf's own records */
    TP_SCRIPT_PREEMPTED,
    TP_SCRIPT_SWITCH_IN,
    TP_SCRIPT_FORK,
    TP_SCRIPT_EXIT,
    TP_SCRIPT_LOST,
    TP_SCRIPT_ACTION_COUNT,
};

/* What the first line of a sample or record says. */
struct tp_script_item {
    int64_t time;
    int64_t period;
    int64_t until; /* the end of a loss */
    enum tp_script_action action;
    uint32_t task;
    uint32_t event; /* an id in the timeline's `event_names`; 0 for perf's own records */
    int32_t cpu;
    bool has_time;
    bool has_period;

    /* From a payload. */
    int32_t prev_tid;
    int32_t next_tid; /* the thread that is switched in or woken */
    int32_t priority;
    uint32_t state; /* an id in the scheduler's `states` */
};

/* Set `tasks.out` and zero the rest. */
struct tp_script_scheduler {
    struct tp_script_tasks tasks;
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

/* If the text shows waits, call this in time order for each item that is not a plain sample. */
void tp_write_script_action(struct tp_script_scheduler *scheduler,
                            const struct tp_script_item *item, const struct tp_thread *thread);

void tp_script_scheduler_deinit(struct tp_script_scheduler *scheduler);

#endif
