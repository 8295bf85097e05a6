#include "sources/perf_script/scheduler.h"

#include "model/thread_states.h"

enum move { NO_MOVE, MOVED_OUT, MOVED_IN };

/* A recording of whole CPUs misses a switch only where records were lost. */
enum { MIN_SEEN_PER_MISSED = 10 };

static const struct tp_cause no_switch_in = {
    .name = "perf_no_switch_in",
    .severity = TP_NOTE,
    .message = "waits were not timed: the text shows threads stopping, but not when they run "
               "again. Record with --switch-events, and print with --show-switch-events.",
    .uncounted = true,
};

/* Returns the thread's move before this one. */
static enum move replace_move(struct tp_script_scheduler *scheduler, int32_t tid, enum move move)
{
    if (tid <= 0)
        return NO_MOVE;

    enum move last = (enum move)tp_map_get(&scheduler->sampled_moves, (uint32_t)tid);

    tp_map_set(&scheduler->sampled_moves, (uint32_t)tid, move);
    return last;
}

void tp_note_script_action(struct tp_script_scheduler *scheduler, const struct tp_script_item *item)
{
    scheduler->has_action[item->action] = true;
    if (item->action != TP_SCRIPT_SCHED_SWITCH)
        return;

    enum move last = replace_move(scheduler, item->prev_tid, MOVED_OUT);

    scheduler->switch_ins_seen += last == MOVED_IN;
    scheduler->switch_ins_missed += last == MOVED_OUT;
    replace_move(scheduler, item->next_tid, MOVED_IN);
}

/* A recording of chosen threads has no sample when any other thread switches to one of them, so its
 * sched_switch samples cannot show how long waits lasted. */
static bool samples_tell_switch_in(const struct tp_script_scheduler *scheduler)
{
    return scheduler->switch_ins_seen > MIN_SEEN_PER_MISSED * scheduler->switch_ins_missed;
}

static bool has_switch_records(const struct tp_script_scheduler *scheduler)
{
    return scheduler->has_action[TP_SCRIPT_SWITCH_OUT] ||
           scheduler->has_action[TP_SCRIPT_PREEMPTED];
}

bool tp_begin_script_schedule(struct tp_script_scheduler *scheduler, struct tp_losses *losses)
{
    bool has_waits = has_switch_records(scheduler) || samples_tell_switch_in(scheduler);

    tp_map_deinit(&scheduler->sampled_moves);
    tp_lose(losses, &no_switch_in, !has_waits && scheduler->has_action[TP_SCRIPT_SCHED_SWITCH]);
    tp_put_fact(scheduler->tasks.out,
                &(struct tp_fact){TP_SWITCHES_FACT, has_waits ? "yes" : "no"});
    return has_waits;
}

/* The idle task gets no row. Neither does a thread that appears only in payloads, since it was not
 * recorded. */
static void put_event(struct tp_script_scheduler *scheduler, const struct tp_script_item *item,
                      int32_t tid, struct tp_sched_event event)
{
    uint32_t task = tp_script_task_of(&scheduler->tasks, tid);

    if (task == 0)
        return;
    event.ts = item->time;
    event.cpu = item->cpu;
    event.thread_id = tp_script_thread(&scheduler->tasks, task, item->time)->id;
    tp_put_sched_event(scheduler->tasks.out, &event);
}

static void write_sched_switch(struct tp_script_scheduler *scheduler,
                               const struct tp_script_item *item, int32_t tid)
{
    /* The header's id is right in a container too, but is -1 for a thread's last switch. */
    int32_t prev_tid = tid > 0 ? tid : item->prev_tid;

    replace_move(scheduler, prev_tid, MOVED_OUT);
    put_event(
        scheduler, item, prev_tid,
        (struct tp_sched_event){.action = TP_SCHED_EVENT_SWITCH_OUT,
                                .kernel_state = tp_interned(&scheduler->states, item->state)});
    if (!samples_tell_switch_in(scheduler))
        return;
    replace_move(scheduler, item->next_tid, MOVED_IN);
    put_event(
        scheduler, item, item->next_tid,
        (struct tp_sched_event){.action = TP_SCHED_EVENT_SWITCH_IN, .priority = item->priority});
}

static void write_switch_record(struct tp_script_scheduler *scheduler,
                                const struct tp_script_item *item, int32_t tid)
{
    bool is_in = item->action == TP_SCRIPT_SWITCH_IN;

    if (replace_move(scheduler, tid, NO_MOVE) == (is_in ? MOVED_IN : MOVED_OUT))
        return;
    put_event(scheduler, item, tid,
              (struct tp_sched_event){
                  .action = is_in ? TP_SCHED_EVENT_SWITCH_IN : TP_SCHED_EVENT_SWITCH_OUT,
                  .kernel_state = item->action == TP_SCRIPT_PREEMPTED ? "R" : ""});
}

void tp_write_script_action(struct tp_script_scheduler *scheduler,
                            const struct tp_script_item *item, const struct tp_thread *thread)
{
    if (item->action == TP_SCRIPT_SCHED_WAKEUP && scheduler->has_action[TP_SCRIPT_SCHED_WAKING])
        return;
    switch (item->action) {
    case TP_SCRIPT_SCHED_SWITCH:
        write_sched_switch(scheduler, item, thread->tid);
        break;
    case TP_SCRIPT_SWITCH_OUT:
    case TP_SCRIPT_PREEMPTED:
    case TP_SCRIPT_SWITCH_IN:
        write_switch_record(scheduler, item, thread->tid);
        break;
    case TP_SCRIPT_EXIT:
        if (!samples_tell_switch_in(scheduler)) /* or else its last switch is still to come */
            put_event(scheduler, item, thread->tid,
                      (struct tp_sched_event){.action = TP_SCHED_EVENT_EXIT});
        break;
    case TP_SCRIPT_LOST:
        tp_put_sched_event(scheduler->tasks.out,
                           &(struct tp_sched_event){.ts = item->time,
                                                    .until = item->until,
                                                    .action = TP_SCHED_EVENT_LOST,
                                                    .cpu = item->cpu});
        break;
    default:
        put_event(scheduler, item, item->next_tid,
                  (struct tp_sched_event){.action = TP_SCHED_EVENT_WAKE,
                                          .waker = thread->tid > 0 ? thread->id : 0});
        break;
    }
}

void tp_script_scheduler_deinit(struct tp_script_scheduler *scheduler)
{
    tp_script_tasks_deinit(&scheduler->tasks);
    tp_interner_deinit(&scheduler->states);
    tp_map_deinit(&scheduler->sampled_moves);
}
