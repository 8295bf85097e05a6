#include "sources/common/sched.h"

#include "model/weights.h"

enum { JOINS_PROCESS = 0x10000 }; /* CLONE_THREAD */

static const struct tp_cause too_early = {
    .name = "sched_event_before_all_cpus",
    .severity = TP_NOTE,
    .message = "{#scheduler event} from before all CPUs were recorded {was|were} left out.",
};

static const struct tp_cause no_switches = {
    .name = "sched_event_without_switches",
    .severity = TP_NOTE,
    .message = "{#scheduler event} {gives|give} no thread states: sched_switch was not recorded.",
};

enum action { SWITCH, WAKING, WAKEUP, BLOCKED_REASON, NEW_TASK, FREE, LOST };

/* An item of the timeline. */
struct event {
    uint8_t item;
    uint8_t action;
    bool io_wait;
    bool joins_process;
    int32_t cpu;
    int32_t tid;   /* the thread that is switched in, woken, created or freed */
    int32_t other; /* the outgoing thread, the waker or the parent */
    int32_t priority;
    uint32_t comm;   /* of `tid`, as an id in `texts`; 0 if unknown */
    uint32_t text;   /* likewise, the outgoing state or the blocking function */
    uint64_t number; /* the outgoing state's bits, or how long a loss lasted */
};

/* What is known of a tid. */
struct tp_sched_task {
    int32_t tid;
    uint32_t track; /* while writing, that of the thread that has the tid now */
    uint32_t last_comm;
    uint64_t last_comm_time;
    uint32_t comm_now;     /* while writing */
    bool has_ended;        /* likewise */
    bool can_name_process; /* it was created or renamed during the trace */
};

static uint32_t text_id(struct tp_sched *sched, const char *text)
{
    return text != NULL && text[0] != '\0' ? tp_intern(&sched->texts, text, strlen(text)) : 0;
}

static const char *text_at(const struct tp_sched *sched, uint32_t id)
{
    return id != 0 ? tp_interned(&sched->texts, id) : NULL;
}

/* The pointer is valid until a task is added. */
static struct tp_sched_task *task_of(struct tp_sched *sched, int32_t tid)
{
    uint32_t index = tp_map_number(&sched->task_indexes, (uint32_t)tid);

    if (index > sched->tasks.count) {
        uint32_t track = tp_tid_track(sched->slices->threads, tid, 0);

        TP_PUSH(&sched->tasks, (struct tp_sched_task){.tid = tid, .track = track});
    }
    return &sched->tasks.items[index - 1];
}

/* In file order */

/* Notes a thread, and keeps whichever of its names has the latest time. Returns the id of
 * `comm`. */
static uint32_t note_task(struct tp_sched *sched, struct tp_time time, int32_t tid,
                          const char *comm)
{
    if (tid <= 0)
        return 0;

    struct tp_sched_task *task = task_of(sched, tid);
    uint32_t id = text_id(sched, comm);

    if (id != 0 && time.nanoseconds >= task->last_comm_time) {
        task->last_comm = id;
        task->last_comm_time = time.nanoseconds;
    }
    return id;
}

static void add(struct tp_sched *sched, struct tp_time time, struct event event)
{
    event.item = event.action == LOST || event.action == FREE ? TP_ITEM_SCHED_STOP : TP_ITEM_SCHED;
    tp_timeline_add(sched->slices->timeline, time, &event, sizeof event);
}

void tp_add_switch(struct tp_sched *sched, struct tp_time time, struct tp_switch event)
{
    sched->has_switches = true;
    note_task(sched, time, event.prev_tid, event.prev_comm);

    uint32_t comm = note_task(sched, time, event.next_tid, event.next_comm);

    add(sched, time,
        (struct event){.action = SWITCH,
                       .cpu = event.cpu,
                       .tid = event.next_tid,
                       .other = event.prev_tid,
                       .priority = event.next_priority,
                       .comm = comm,
                       .text = text_id(sched, event.prev_state),
                       .number = event.prev_state_bits});
}

void tp_add_wake(struct tp_sched *sched, struct tp_time time, struct tp_wake event)
{
    sched->has_wakings |= !event.is_wakeup;
    note_task(sched, time, event.waker, NULL);
    note_task(sched, time, event.tid, event.comm);
    add(sched, time,
        (struct event){.action = event.is_wakeup ? WAKEUP : WAKING,
                       .cpu = event.cpu,
                       .tid = event.tid,
                       .other = event.waker});
}

void tp_add_blocked_reason(struct tp_sched *sched, struct tp_time time, int32_t tid, bool io_wait,
                           const char *function)
{
    note_task(sched, time, tid, NULL);
    add(sched, time,
        (struct event){.action = BLOCKED_REASON,
                       .cpu = -1,
                       .tid = tid,
                       .io_wait = io_wait,
                       .text = text_id(sched, function)});
}

void tp_add_task_rename(struct tp_sched *sched, struct tp_time time, int32_t tid, const char *comm)
{
    if (note_task(sched, time, tid, comm) != 0)
        task_of(sched, tid)->can_name_process = true;
}

void tp_add_new_task(struct tp_sched *sched, struct tp_time time, struct tp_new_task event)
{
    if (event.tid <= 0)
        return;
    note_task(sched, time, event.parent, NULL);
    tp_add_task_rename(sched, time, event.tid, event.comm);
    add(sched, time,
        (struct event){.action = NEW_TASK,
                       .cpu = -1,
                       .tid = event.tid,
                       .other = event.parent,
                       .joins_process = (event.clone_flags & JOINS_PROCESS) != 0});
}

void tp_add_task_free(struct tp_sched *sched, struct tp_time time, int32_t tid)
{
    tp_add_thread_exit(sched->slices, time, tid);
    add(sched, time, (struct event){.action = FREE, .cpu = -1, .tid = tid});
}

void tp_add_lost_sched(struct tp_sched *sched, struct tp_time time, int32_t cpu, uint64_t duration)
{
    add(sched, time, (struct event){.action = LOST, .cpu = cpu, .number = duration});
}

/* A process that nothing else names takes the name of its main thread. */
static void name_process(struct tp_sched *sched, const struct tp_sched_task *task)
{
    struct tp_threads *threads = sched->slices->threads;
    uint32_t process = (uint32_t)tp_map_get(&threads->by_pid, (uint32_t)task->tid);

    if (process != 0 && task->can_name_process && tp_track_at(threads, process)->name == NULL)
        tp_name_track(threads, process, text_at(sched, task->last_comm));
}

void tp_name_tasks(struct tp_sched *sched)
{
    for (size_t i = 0; i < sched->tasks.count; i++) {
        const struct tp_sched_task *task = &sched->tasks.items[i];

        tp_set_comm(sched->slices->threads, task->tid, text_at(sched, task->last_comm));
        name_process(sched, task);
    }
}

/* In time order */

static uint32_t row_of(struct tp_sched *sched, int32_t tid, struct tp_writer *out)
{
    return tid > 0 ? tp_track_row(sched->slices->threads, task_of(sched, tid)->track, out) : 0;
}

/* Returns TP_CURRENT_THREAD if that is not known. */
static int32_t other_thread(const struct tp_sched *sched, const struct event *event)
{
    if (event->other != TP_CURRENT_THREAD)
        return event->other;
    return (int32_t)((int64_t)tp_map_get(&sched->running, (uint32_t)event->cpu) - 1);
}

/* Tells whether the event can give a thread state, and counts it as left out if not. Without
 * switches, a thread that woke would seem runnable for ever. */
static bool is_recorded(const struct tp_sched *sched, int64_t ts)
{
    if (sched->has_switches && ts >= sched->start)
        return true;
    tp_lose(sched->slices->losses, sched->has_switches ? &too_early : &no_switches, 1);
    return false;
}

static void write_switch(struct tp_sched *sched, int64_t ts, const struct event *event,
                         struct tp_writer *out)
{
    struct tp_task_state decoded = tp_decode_task_state(event->number, sched->state_layout);
    const char *state = event->text != 0 ? text_at(sched, event->text) : decoded.letters;
    int32_t outgoing = other_thread(sched, event);

    tp_map_set(&sched->running, (uint32_t)event->cpu, (uint64_t)TP_MAX(event->tid, 0) + 1);
    if (event->comm != 0)
        task_of(sched, event->tid)->comm_now = event->comm;
    if (outgoing > 0 && strpbrk(state, "XZx") != NULL) {
        task_of(sched, outgoing)->has_ended = true;
        tp_write_thread_exit(sched->slices, ts, outgoing, out);
    }

    /* As in Perfetto, a switch with an unknown outgoing thread only tells which thread runs
     * next. */
    if (outgoing == TP_CURRENT_THREAD || !is_recorded(sched, ts))
        return;

    bool has_no_state =
        event->number == TP_NO_STATE_BITS && sched->state_layout == TP_STATES_FROM_4_14;

    tp_put_sched_event(out,
                       &(struct tp_sched_event){.ts = ts,
                                                .action = has_no_state ? TP_SCHED_EVENT_EXIT
                                                                       : TP_SCHED_EVENT_SWITCH_OUT,
                                                .thread_id = row_of(sched, outgoing, out),
                                                .cpu = event->cpu,
                                                .kernel_state = state});
    tp_put_sched_event(out, &(struct tp_sched_event){.ts = ts,
                                                     .action = TP_SCHED_EVENT_SWITCH_IN,
                                                     .thread_id = row_of(sched, event->tid, out),
                                                     .cpu = event->cpu,
                                                     .priority = event->priority});
}

static void write_event(struct tp_sched *sched, int64_t ts, const struct event *event,
                        enum tp_sched_event_action action, struct tp_writer *out)
{
    if (event->tid <= 0 || !is_recorded(sched, ts))
        return;

    uint32_t thread = row_of(sched, event->tid, out);
    uint32_t waker = row_of(sched, other_thread(sched, event), out);

    tp_put_sched_event(out,
                       &(struct tp_sched_event){.ts = ts,
                                                .action = action,
                                                .thread_id = thread,
                                                .cpu = event->cpu,
                                                .waker = waker,
                                                .io_wait = event->io_wait,
                                                .blocked_function = text_at(sched, event->text)});
}

/* The tid is being reused. The earlier thread's row got the last name that the tid has in the
 * trace, so this corrects the row and clears the track for the new thread. */
static void reuse_tid(struct tp_sched *sched, struct tp_sched_task *task, struct tp_writer *out)
{
    struct tp_threads *threads = sched->slices->threads;
    struct tp_track *thread = tp_track_at(threads, task->track);
    struct tp_thread row = tp_describe_track(threads, task->track);

    if (thread->name == NULL && task->comm_now != 0) {
        row.name = text_at(sched, task->comm_now);
        tp_put_thread(out, &row);
    }
    *thread = (struct tp_track){.type = TP_TRACK_THREAD, .id = task->tid, .parent_is_guess = true};
    task->comm_now = 0;
}

static void start_task(struct tp_sched *sched, const struct event *event, struct tp_writer *out)
{
    struct tp_threads *threads = sched->slices->threads;
    uint32_t creator = event->other > 0 ? task_of(sched, event->other)->track : 0;
    uint32_t process = tp_track_owner(threads, creator, TP_TRACK_PROCESS);
    struct tp_sched_task *task = task_of(sched, event->tid);
    uint32_t latest = tp_tid_track(threads, event->tid, 0);

    if (latest != task->track)
        tp_track_at(threads, task->track)->same_as = latest;
    else if (tp_track_at(threads, latest)->row != 0)
        reuse_tid(sched, task, out);
    task->track = latest;
    task->has_ended = false;

    if (!tp_track_at(threads, latest)->parent_is_guess)
        return;
    if (!event->joins_process) {
        process = tp_process_track(threads, event->tid);
        name_process(sched, task);
    }
    if (process != 0)
        tp_track_at(threads, latest)->parent = process;
}

static void free_task(struct tp_sched *sched, int64_t ts, const struct event *event,
                      struct tp_writer *out)
{
    if (event->tid <= 0)
        return;

    struct tp_sched_task *task = task_of(sched, event->tid);

    task->has_ended = true;
    if (tp_track_at(sched->slices->threads, task->track)->row != 0)
        write_event(sched, ts, event, TP_SCHED_EVENT_EXIT, out);
}

bool tp_thread_has_ended(const struct tp_sched *sched, uint32_t track)
{
    int32_t tid = tp_track_at(sched->slices->threads, track)->id;
    uint64_t index = tp_map_get(&sched->task_indexes, (uint32_t)tid);

    return index != 0 && sched->tasks.items[index - 1].has_ended;
}

static void write_loss(struct tp_sched *sched, int64_t ts, const struct event *event,
                       struct tp_writer *out)
{
    int64_t duration = (int64_t)TP_MIN(event->number, INT64_MAX);

    if (event->cpu < 0)
        tp_map_deinit(&sched->running);
    tp_map_set(&sched->running, (uint32_t)event->cpu, 0);
    if (sched->has_switches)
        tp_put_sched_event(
            out, &(struct tp_sched_event){.ts = ts,
                                          .action = TP_SCHED_EVENT_LOST,
                                          .cpu = event->cpu,
                                          .until = duration != 0 ? tp_sum(ts, duration) : 0});
}

void tp_write_sched(struct tp_sched *sched, int64_t ts, struct tp_cursor item,
                    struct tp_writer *out)
{
    struct event event;

    memcpy(&event, item.next, sizeof event);
    switch (event.action) {
    case SWITCH:
        write_switch(sched, ts, &event, out);
        break;
    case NEW_TASK:
        start_task(sched, &event, out);
        write_event(sched, ts, &event, TP_SCHED_EVENT_WAKE, out);
        break;
    case WAKING:
    case WAKEUP:
        if (event.action == WAKING || !sched->has_wakings)
            write_event(sched, ts, &event, TP_SCHED_EVENT_WAKE, out);
        break;
    case BLOCKED_REASON:
        write_event(sched, ts, &event, TP_SCHED_EVENT_BLOCKED_REASON, out);
        break;
    case FREE:
        free_task(sched, ts, &event, out);
        break;
    default:
        write_loss(sched, ts, &event, out);
        break;
    }
}

void tp_sched_deinit(struct tp_sched *sched)
{
    tp_interner_deinit(&sched->texts);
    tp_map_deinit(&sched->task_indexes);
    free(sched->tasks.items);
    tp_map_deinit(&sched->running);
}
