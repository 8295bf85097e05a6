/* Turns the kernel's scheduler events, in any order, into `sched_event` rows in time order. It
 * also follows what they say about threads: their names, their processes and their ends.
 *
 * Every id here is a tid, and 0 is the idle task. Any name may be NULL. */
#ifndef TP_SOURCES_COMMON_SCHED_H
#define TP_SOURCES_COMMON_SCHED_H

#include "sources/common/slices.h"
#include "sources/common/task_state.h"

/* Stands for the thread that was last switched in on the event's CPU. */
enum { TP_CURRENT_THREAD = -1 };

struct tp_switch {
    int32_t cpu;
    int32_t prev_tid;         /* or TP_CURRENT_THREAD */
    const char *prev_state;   /* in letters, such as "S" or "R+"; NULL if the bits give it */
    uint64_t prev_state_bits; /* read by `state_layout` */
    const char *prev_comm;
    int32_t next_tid;
    int32_t next_priority;
    const char *next_comm;
};

struct tp_wake {
    int32_t cpu;   /* on which the event was recorded */
    int32_t waker; /* or TP_CURRENT_THREAD */
    int32_t tid;
    const char *comm;
    bool is_wakeup; /* sched_wakeup, which counts only in a trace that has no sched_waking */
};

struct tp_new_task {
    int32_t parent; /* the thread that recorded the event */
    int32_t tid;
    const char *comm;
    uint64_t clone_flags;
};

/* tp_kit_init() sets it up. */
struct tp_sched {
    struct tp_slices *slices;

    /* A source may set these at any time before it writes. */
    enum tp_state_layout state_layout;
    int64_t start; /* no rows are written before this, when some CPUs were not recorded */

    bool has_switches;
    bool has_wakings;
    struct tp_interner texts;
    struct tp_map task_indexes; /* by tid, from 1 */
    TP_VEC(struct tp_sched_task) tasks;
    struct tp_map running; /* by CPU: the tid plus 1, or 0 if unknown */
};

void tp_add_switch(struct tp_sched *sched, struct tp_time time, struct tp_switch event);
void tp_add_wake(struct tp_sched *sched, struct tp_time time, struct tp_wake event);
void tp_add_blocked_reason(struct tp_sched *sched, struct tp_time time, int32_t tid, bool io_wait,
                           const char *function);
void tp_add_new_task(struct tp_sched *sched, struct tp_time time, struct tp_new_task event);
void tp_add_task_rename(struct tp_sched *sched, struct tp_time time, int32_t tid, const char *comm);

/* For sched_process_free. For sched_process_exit, after which the thread still runs, call
 * tp_add_thread_exit(). */
void tp_add_task_free(struct tp_sched *sched, struct tp_time time, int32_t tid);

/* Events after `time` are missing on `cpu`, or on all CPUs if that is -1, for `duration`
 * nanoseconds; 0 if that is unknown. Slices need tp_add_lost_events() as well. */
void tp_add_lost_sched(struct tp_sched *sched, struct tp_time time, int32_t cpu, uint64_t duration);

/* Tells whether the thread of this track has exited, at the time that the kit is writing. */
bool tp_thread_has_ended(const struct tp_sched *sched, uint32_t track);

/* kit.c calls the rest, in this order. */
void tp_name_tasks(struct tp_sched *sched);
void tp_write_sched(struct tp_sched *sched, int64_t ts, struct tp_cursor item,
                    struct tp_writer *out);
void tp_sched_deinit(struct tp_sched *sched);

#endif
