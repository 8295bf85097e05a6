#include "sources/perf/scheduler.h"

#include "sources/perf/off_cpu.h"
#include "sources/perf/reader.h"

enum { IN_HARD_INTERRUPT = 0x08, IN_SOFT_INTERRUPT = 0x10 }; /* in a tracepoint's flags */
enum { COMM_SIZE = 16 };

static const struct tp_cause no_switch_in = {
    .name = "perf_no_switch_in",
    .severity = TP_NOTE,
    .message = "waits were not timed: the recording shows threads stopping, but not when they run "
               "again. Record with --switch-events.",
    .uncounted = true,
};

enum role {
    ROLE_NONE,
    ROLE_RUNNING,     /* the sample's thread is on a processor */
    ROLE_BARE_SWITCH, /* it is leaving the processor, and no field says more */
    ROLE_SWITCH,
    ROLE_WAKING,
    ROLE_WAKEUP,
    ROLE_WAKEUP_NEW,
};

enum place { PLACE_UNKNOWN, PLACE_ON_CPU, PLACE_OFF_CPU, PLACE_GONE };

/* How a thread's switch became known. One switch can appear as both a sample and a record. */
enum witness { BY_INFERENCE, BY_SAMPLE, BY_RECORD };

struct tp_perf_scheduled {
    enum place place;
    enum witness witness; /* of its last switch, until the duplicate of that switch comes */
    uint64_t gap_count;   /* the scheduler's count of losses when `place` was set */
};

/* What the recording can tell */

static enum role role_of(const struct tp_perf_recording *recording, const struct tp_perf_attr *attr)
{
    static const enum role roles[TP_PERF_TRACEPOINT_COUNT] = {
        [TP_PERF_SCHED_SWITCH] = ROLE_SWITCH,
        [TP_PERF_SCHED_WAKING] = ROLE_WAKING,
        [TP_PERF_SCHED_WAKEUP] = ROLE_WAKEUP,
        [TP_PERF_SCHED_WAKEUP_NEW] = ROLE_WAKEUP_NEW,
    };

    for (size_t kind = 0; kind < TP_PERF_TRACEPOINT_COUNT; kind++) {
        const struct tp_perf_tracepoint *tracepoint = &recording->tracepoints.of_kind[kind];

        if (tracepoint->is_described && tp_perf_is_tracepoint(attr) &&
            attr->config == tracepoint->id && attr->sample_type & TP_PERF_HAS_RAW)
            return roles[kind];
    }
    if (tp_perf_samples_at_switch(attr))
        return ROLE_BARE_SWITCH;
    return tp_perf_is_tracepoint(attr) || tp_perf_sums_waits(attr) ? ROLE_NONE : ROLE_RUNNING;
}

static void learn_new_events(struct tp_perf_scheduler *scheduler)
{
    const struct tp_perf_recording *recording = scheduler->system->recording;

    while (scheduler->roles.count < recording->attrs.list.count) {
        const struct tp_perf_attr *attr = &recording->attrs.list.items[scheduler->roles.count];
        enum role role = role_of(recording, attr);

        scheduler->has_switch_records |= attr->records_switches;
        scheduler->has_switch_samples |= role == ROLE_SWITCH && attr->fixed_period == 1;
        scheduler->has_waking |= role == ROLE_WAKING;
        TP_PUSH(&scheduler->roles, (uint8_t)role);
    }
}

/* A pipe can describe a new event at any point. */
static inline void learn_events(struct tp_perf_scheduler *scheduler)
{
    if (TP_UNLIKELY(scheduler->roles.count < scheduler->system->recording->attrs.list.count))
        learn_new_events(scheduler);
}

/* A recording of chosen threads has no sample for a switch to them from any other thread. */
static bool samples_tell_switch_in(const struct tp_perf_scheduler *scheduler)
{
    enum tp_perf_scope scope = scheduler->system->recording->scope;

    return scheduler->has_switch_samples &&
           (scope == TP_PERF_SCOPE_CPUS ||
            (scope == TP_PERF_SCOPE_UNKNOWN && !scheduler->has_switch_records));
}

/* Early versions of simpleperf have no switch records, and end a wait at the next sample. */
static bool infers_switch_in(const struct tp_perf_scheduler *scheduler)
{
    return scheduler->system->recording->traces_off_cpu && !scheduler->has_switch_records &&
           !samples_tell_switch_in(scheduler);
}

static bool has_states(const struct tp_perf_scheduler *scheduler)
{
    return scheduler->has_switch_records || scheduler->system->recording->traces_off_cpu ||
           samples_tell_switch_in(scheduler);
}

bool tp_perf_gives_states(struct tp_perf_scheduler *scheduler)
{
    learn_events(scheduler);
    return has_states(scheduler);
}

/* Threads and rows */

/* The pointer is good until the next call. */
static TP_ALWAYS_INLINE struct tp_perf_scheduled *thread_of(struct tp_perf_scheduler *scheduler,
                                                            int32_t tid)
{
    uint32_t number = tp_map_number(&scheduler->thread_numbers, (uint32_t)tid);

    if (number > scheduler->threads.count)
        TP_PUSH(&scheduler->threads, (struct tp_perf_scheduled){0});

    struct tp_perf_scheduled *thread = &scheduler->threads.items[number - 1];

    if (thread->gap_count != scheduler->gap_count)
        *thread = (struct tp_perf_scheduled){.gap_count = scheduler->gap_count};
    return thread;
}

/* Tracepoints give no pid, so a thread other than the record's own is found by its tid. */
static TP_ALWAYS_INLINE uint32_t row_of(struct tp_perf_scheduler *scheduler,
                                        const struct tp_perf_record *record, int32_t tid,
                                        struct tp_cursor comm)
{
    struct tp_tasks *tasks = &scheduler->system->tasks;

    if (tid == record->tid && comm.left == 0)
        return tp_task_row(tasks, (struct tp_task_id){record->pid, tid});

    uint32_t row = tp_recent_row_of_tid(tasks, tid);

    if (row != 0)
        return row;

    char name[COMM_SIZE + 1] = "";

    if (comm.left >= COMM_SIZE)
        memcpy(name, comm.next, COMM_SIZE);
    return tp_task_row_of_tid(tasks, tid, name);
}

static TP_ALWAYS_INLINE void put(struct tp_perf_scheduler *scheduler, uint64_t time,
                                 struct tp_sched_event *row)
{
    if (scheduler->count++ == 0)
        scheduler->first_time = time;
    scheduler->last_time = TP_MAX(scheduler->last_time, time); /* a record can come late */
    row->ts = (int64_t)scheduler->last_time;
    tp_perf_note_event(&scheduler->system->timeline, scheduler->last_time);
    tp_put_sched_event(scheduler->system->timeline.out, row);
}

/* Sets the state of the row just put. Nearly all are one letter, whose string is looked up once. */
static TP_ALWAYS_INLINE void set_kernel_state(struct tp_perf_scheduler *scheduler,
                                              const char *state)
{
    struct tp_table *table = &scheduler->system->timeline.out->tables[TP_KIND_SCHED_EVENT];
    uint32_t *letter_id = &scheduler->letter_ids[(uint8_t)state[0]];
    bool is_letter = state[1] == '\0';

    if (is_letter && *letter_id == 0)
        *letter_id = tp_table_string_id(table, state);
    *tp_last_cell(table, TP_COLUMN_SCHED_EVENT_KERNEL_STATE) =
        is_letter ? *letter_id : tp_table_string_id(table, state);
}

/* One thread's half of a context switch. */
struct move {
    int32_t tid;
    enum place to;
    enum witness witness;
    struct tp_cursor comm;
    const char *state;
    int32_t priority;
};

static TP_ALWAYS_INLINE void put_move(struct tp_perf_scheduler *scheduler,
                                      const struct tp_perf_record *record, const struct move *move)
{
    static const enum tp_sched_event_action actions[] = {
        [PLACE_ON_CPU] = TP_SCHED_EVENT_SWITCH_IN,
        [PLACE_OFF_CPU] = TP_SCHED_EVENT_SWITCH_OUT,
        [PLACE_GONE] = TP_SCHED_EVENT_EXIT,
    };

    if (move->tid <= 0)
        return;

    struct tp_perf_scheduled *thread = thread_of(scheduler, move->tid);
    bool is_repeat = thread->place == move->to && thread->witness != BY_INFERENCE &&
                     thread->witness != move->witness;

    if (thread->place == PLACE_GONE)
        return;
    thread->place = move->to;
    thread->witness = is_repeat ? BY_INFERENCE : move->witness;
    if (is_repeat)
        return;
    put(scheduler, record->time,
        &(struct tp_sched_event){.action = actions[move->to],
                                 .thread_id = row_of(scheduler, record, move->tid, move->comm),
                                 .cpu = record->cpu,
                                 .priority = move->priority});
    if (move->state != NULL && move->state[0] != '\0')
        set_kernel_state(scheduler, move->state);
    if (move->to == PLACE_GONE)
        tp_task_end_states(&scheduler->system->tasks, move->tid);
}

/* A thread that is already running when a recording starts, or when a loss ends, has no switch
 * in. */
static void note_running(struct tp_perf_scheduler *scheduler, const struct tp_perf_record *record)
{
    enum place place = thread_of(scheduler, record->tid)->place;

    if (place == PLACE_UNKNOWN || (place == PLACE_OFF_CPU && infers_switch_in(scheduler)))
        put_move(scheduler, record, &(struct move){.tid = record->tid, .to = PLACE_ON_CPU});
}

/* Samples */

static bool is_dead(const char *state)
{
    return state[0] == 'X' || state[0] == 'Z' || state[0] == 'x';
}

static void take_switch(struct tp_perf_scheduler *scheduler, const struct tp_perf_record *record,
                        const struct tp_perf_tracepoint *tracepoint, struct tp_cursor raw)
{
    struct tp_perf_state_name state =
        tp_perf_name_state(&scheduler->system->recording->tracepoints,
                           tp_perf_field_number(tracepoint, TP_PERF_FIELD_PREV_STATE, raw));
    struct move out = {
        .tid = record->tid, .to = PLACE_OFF_CPU, .witness = BY_SAMPLE, .state = state.text};

    /* The fields have the ids of the host, which in a container are not those of the records. So
     * they are used only where the whole machine was recorded. */
    if (!samples_tell_switch_in(scheduler)) {
        if (infers_switch_in(scheduler))
            note_running(scheduler, record);
        put_move(scheduler, record, &out);
        return;
    }

    out.tid = (int32_t)tp_perf_field_number(tracepoint, TP_PERF_FIELD_PREV_PID, raw);
    out.comm = tp_perf_field_bytes(tracepoint, TP_PERF_FIELD_PREV_COMM, raw);
    put_move(scheduler, record, &out);
    if (is_dead(state.text))
        put_move(scheduler, record, &(struct move){.tid = out.tid, .to = PLACE_GONE});

    struct move in = {
        .tid = (int32_t)tp_perf_field_number(tracepoint, TP_PERF_FIELD_NEXT_PID, raw),
        .to = PLACE_ON_CPU,
        .witness = BY_SAMPLE,
        .comm = tp_perf_field_bytes(tracepoint, TP_PERF_FIELD_NEXT_COMM, raw),
        .priority = (int32_t)tp_perf_field_number(tracepoint, TP_PERF_FIELD_NEXT_PRIO, raw),
    };
    put_move(scheduler, record, &in);
}

static void put_wake(struct tp_perf_scheduler *scheduler, const struct tp_perf_record *record,
                     uint32_t thread_id, bool has_waker)
{
    struct tp_sched_event row = {
        .action = TP_SCHED_EVENT_WAKE, .thread_id = thread_id, .cpu = record->cpu};

    if (has_waker && record->tid > 0)
        row.waker = row_of(scheduler, record, record->tid, (struct tp_cursor){0});
    put(scheduler, record->time, &row);
}

static void take_waking(struct tp_perf_scheduler *scheduler, const struct tp_perf_record *record,
                        const struct tp_perf_tracepoint *tracepoint, struct tp_cursor raw)
{
    int32_t tid = (int32_t)tp_perf_field_number(tracepoint, TP_PERF_FIELD_PID, raw);
    uint64_t flags = tp_perf_field_number(tracepoint, TP_PERF_FIELD_FLAGS, raw);
    struct tp_cursor comm = tp_perf_field_bytes(tracepoint, TP_PERF_FIELD_COMM, raw);
    bool sees_all = samples_tell_switch_in(scheduler) ||
                    scheduler->system->recording->scope == TP_PERF_SCOPE_CPUS;

    /* A thread outside the recording would seem to stay runnable for ever. */
    if (tid <= 0 || (!sees_all && tp_map_get(&scheduler->thread_numbers, (uint32_t)tid) == 0))
        return;

    /* An interrupt has nothing to do with the thread that it happens to stop. */
    put_wake(scheduler, record, row_of(scheduler, record, tid, comm),
             (flags & (IN_HARD_INTERRUPT | IN_SOFT_INTERRUPT)) == 0);
}

static void take_tracepoint(struct tp_perf_scheduler *scheduler,
                            const struct tp_perf_record *record, enum tp_perf_tracepoint_kind kind,
                            struct tp_cursor raw)
{
    const struct tp_perf_tracepoint *tracepoint =
        &scheduler->system->recording->tracepoints.of_kind[kind];

    if (raw.left < tracepoint->minimum_size) {
        tp_perf_lose_record(scheduler->system->losses, record);
        tp_perf_schedule_gap(scheduler, record->cpu, record->time, record->time);
    } else if (kind == TP_PERF_SCHED_SWITCH) {
        take_switch(scheduler, record, tracepoint, raw);
    } else {
        take_waking(scheduler, record, tracepoint, raw);
    }
}

static void take_bare_switch(struct tp_perf_scheduler *scheduler,
                             const struct tp_perf_record *record)
{
    if (!infers_switch_in(scheduler) ||
        !tp_perf_is_off_cpu(scheduler->system->recording, record->attr))
        return;
    note_running(scheduler, record);
    put_move(scheduler, record, &(struct move){.tid = record->tid, .to = PLACE_OFF_CPU});
}

void tp_perf_schedule_sample(struct tp_perf_scheduler *scheduler,
                             const struct tp_perf_record *record, struct tp_cursor raw)
{
    learn_events(scheduler);

    enum role role = scheduler->roles.items[record->attr];

    if (!has_states(scheduler)) {
        scheduler->has_untimed_waits |= role == ROLE_SWITCH || role == ROLE_BARE_SWITCH;
        return;
    }
    switch (role) {
    case ROLE_RUNNING:
        note_running(scheduler, record);
        break;
    case ROLE_BARE_SWITCH:
        take_bare_switch(scheduler, record);
        break;
    case ROLE_SWITCH:
        take_tracepoint(scheduler, record, TP_PERF_SCHED_SWITCH, raw);
        break;
    case ROLE_WAKING:
        take_tracepoint(scheduler, record, TP_PERF_SCHED_WAKING, raw);
        break;
    case ROLE_WAKEUP: /* It repeats sched_waking, often in a thread that is not the waker. */
        if (!scheduler->has_waking)
            take_tracepoint(scheduler, record, TP_PERF_SCHED_WAKEUP, raw);
        break;
    case ROLE_WAKEUP_NEW:
        take_tracepoint(scheduler, record, TP_PERF_SCHED_WAKEUP_NEW, raw);
        break;
    case ROLE_NONE:
        break;
    }
}

/* Other records */

static void take_switch_record(struct tp_perf_scheduler *scheduler,
                               const struct tp_perf_record *record)
{
    bool is_out = (record->misc & TP_PERF_MISC_SWITCH_OUT) != 0;
    bool is_preempted = is_out && record->misc & TP_PERF_MISC_SWITCH_PREEMPT;
    struct move move = {.tid = record->tid,
                        .to = is_out ? PLACE_OFF_CPU : PLACE_ON_CPU,
                        .witness = BY_RECORD,
                        .state = is_preempted ? "R" : ""};

    put_move(scheduler, record, &move);
}

/* Drops the threads that the table of tasks has forgotten, once they are most of those here. */
static void forget_exited(struct tp_perf_scheduler *scheduler)
{
    const struct tp_tasks *tasks = &scheduler->system->tasks;

    if (scheduler->threads.count <= 2 * tasks->threads.by_tid.count + TP_LINGERING_THREADS)
        return;

    struct tp_map numbers = scheduler->thread_numbers;
    struct tp_perf_scheduled *threads = scheduler->threads.items;
    const struct tp_map_entry *entry;

    scheduler->thread_numbers = (struct tp_map){0};
    memset(&scheduler->threads, 0, sizeof scheduler->threads);
    for (size_t position = 0; (entry = tp_map_next(&numbers, &position)) != NULL;) {
        if (tp_map_get(&tasks->threads.by_tid, entry->key) != 0)
            *thread_of(scheduler, (int32_t)entry->key) = threads[entry->value - 1];
    }
    tp_map_deinit(&numbers);
    free(threads);
}

static void take_fork_or_exit(struct tp_perf_scheduler *scheduler,
                              const struct tp_perf_record *record)
{
    struct tp_cursor body = record->body;
    struct tp_task_id task = {.pid = (int32_t)tp_u32(&body)};

    tp_skip(&body, sizeof(uint32_t));
    task.tid = (int32_t)tp_u32(&body);
    if (body.overrun || task.tid <= 0 || record->time_is_inferred)
        return;

    scheduler->system->tasks.has_states = true;
    forget_exited(scheduler);
    if (record->type == TP_PERF_FORK) {
        struct tp_perf_scheduled *child = thread_of(scheduler, task.tid);

        child->place = PLACE_OFF_CPU;
        child->witness = BY_INFERENCE;

        /* With inferred switches, a wake would make it seem runnable until its first sample. */
        if (!infers_switch_in(scheduler))
            put_wake(scheduler, record, tp_task_row(&scheduler->system->tasks, task), true);
    } else if (!samples_tell_switch_in(scheduler)) {
        /* No sample will show the exiting thread's last switch, so it ends here. */
        put_move(scheduler, record, &(struct move){.tid = task.tid, .to = PLACE_GONE});
    }
}

/* A thread that calls exec takes over the id of its process's main thread, which has exited. */
static void take_exec(struct tp_perf_scheduler *scheduler, const struct tp_perf_record *record)
{
    struct tp_perf_scheduled *thread = thread_of(scheduler, record->tid);

    if (thread->place == PLACE_GONE)
        thread->place = PLACE_UNKNOWN;
    note_running(scheduler, record);
}

void tp_perf_schedule_record(struct tp_perf_scheduler *scheduler,
                             const struct tp_perf_record *record)
{
    learn_events(scheduler);
    scheduler->has_switch_records |= tp_perf_is_switch(record);
    if (!has_states(scheduler))
        return;
    if (tp_perf_is_switch(record))
        take_switch_record(scheduler, record);
    else if (record->type == TP_PERF_FORK || record->type == TP_PERF_EXIT)
        take_fork_or_exit(scheduler, record);
    else if (record->type == TP_PERF_COMM && record->misc & TP_PERF_MISC_COMM_EXEC)
        take_exec(scheduler, record);
}

void tp_perf_schedule_gap(struct tp_perf_scheduler *scheduler, int32_t cpu, uint64_t start,
                          uint64_t end)
{
    learn_events(scheduler);
    if (!has_states(scheduler))
        return;
    scheduler->gap_count++;
    put(scheduler, start,
        &(struct tp_sched_event){.action = TP_SCHED_EVENT_LOST, .cpu = cpu, .until = (int64_t)end});
}

void tp_perf_count_untimed_waits(const struct tp_perf_scheduler *scheduler)
{
    if (scheduler->has_untimed_waits && scheduler->count == 0)
        tp_lose(scheduler->system->losses, &no_switch_in, 1);
}

void tp_perf_scheduler_deinit(struct tp_perf_scheduler *scheduler)
{
    tp_map_deinit(&scheduler->thread_numbers);
    free(scheduler->threads.items);
    free(scheduler->roles.items);
}
