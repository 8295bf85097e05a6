/* What one heading of perf script's text says. */
#ifndef TP_SOURCES_PERF_SCRIPT_ITEM_H
#define TP_SOURCES_PERF_SCRIPT_ITEM_H

#include <stdbool.h>
#include <stdint.h>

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

#endif
