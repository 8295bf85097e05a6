#include "sources/common/tasks.h"

#include "base/text.h"

/* The kernel gives this id to a thread at the very end of its exit. */
enum { RELEASED_ID = -1 };

static const struct tp_cause pooled_threads = {
    .name = "pooled_threads",
    .severity = TP_NOTE,
    .message = "{#thread} started after {detail} others had exited. To bound memory, those that "
               "have equal names are summed, and have no id. Pick one with --thread or --process "
               "and its id, or write .db or .tps to keep all apart.",
};

struct tp_task_history {
    int64_t since; /* when it started or took its name */

    /* For a process. */
    uint32_t thread_count; /* of those in the table */
    bool pid_is_used;      /* it has had an event or an exit */
    bool is_known;         /* its `pid_reuse` includes the removed processes */
    bool has_lost_main;    /* its main thread has exited */
    bool is_late;          /* it was forked after pooling began, so others may share its rows */

    /* For a thread. */
    bool has_process; /* an event has given its pid */
    bool has_exited;
    bool is_queued;       /* it is in `exited` */
    uint64_t queued_at;   /* the table's `exit_count` at the time */
    bool is_active;       /* it has had an event since it was queued */
    bool has_ended;       /* it has exited, and will have no more states */
    bool is_pooled;       /* its rows come from the pool */
    uint32_t held;        /* its first row's number in the pool, until it gives that back */
    struct tp_thread row; /* the latest one written */
};

static struct tp_task_history *history_of(const struct tp_tasks *tasks, uint32_t track)
{
    return &tasks->histories.items[track];
}

/* `name` is interned, or NULL. */
static void set_name(struct tp_tasks *tasks, uint32_t track, const char *name, int64_t since)
{
    struct tp_track *thread = tp_track_at(&tasks->threads, track);

    tasks->version++;
    thread->name = name;
    history_of(tasks, track)->since = since;
    if (thread->is_main) {
        tp_track_at(&tasks->threads, thread->parent)->name = name;
        history_of(tasks, thread->parent)->since = since;
    }
}

static void queue_exited(struct tp_tasks *tasks, uint32_t track)
{
    struct tp_task_history *history = history_of(tasks, track);

    tasks->version++;
    history->has_exited = true;
    history->is_active = history->is_queued; /* its place in the queue is too early */
    if (!history->is_queued) {
        TP_PUSH(&tasks->exited, track);
        history->queued_at = tasks->exit_count;
    }
    history->is_queued = true;
}

static void count_thread_of(struct tp_tasks *tasks, uint32_t process_track)
{
    struct tp_track *process = tp_track_at(&tasks->threads, process_track);
    struct tp_task_history *history = history_of(tasks, process_track);

    history->thread_count++;
    if (history->is_known)
        return;

    uint32_t uses = tp_forest_at(&tasks->forest, &tasks->pid_uses, (uint32_t)process->id);

    /* Until a fork shows otherwise, this is taken to be the last process that had the pid. */
    history->is_known = true;
    history->pid_is_used |= uses > 0;
    process->pid_reuse = uses - (uses > 0);
}

static uint32_t track_of(struct tp_tasks *tasks, struct tp_task_id task)
{
    struct tp_threads *threads = &tasks->threads;
    uint32_t track = tp_thread_track(threads, task.pid, task.tid);

    if (track < tasks->histories.count && history_of(tasks, track)->has_process)
        return track;
    TP_EXTEND(&tasks->histories, threads->tracks.count);
    tasks->version++;
    history_of(tasks, track)->has_process = true;
    count_thread_of(tasks, tp_track_at(threads, track)->parent);
    history_of(tasks, track)->has_ended |= task.tid == RELEASED_ID;
    if (task.tid == RELEASED_ID && task.pid != RELEASED_ID)
        queue_exited(tasks, track);
    tp_track_at(threads, track)->is_main = task.pid == task.tid;
    if (tp_track_at(threads, track)->name != NULL)
        set_name(tasks, track, tp_track_at(threads, track)->name, 0);
    if (task.tid == 0)
        set_name(tasks, track, tp_intern_string(&threads->names, TP_IDLE_THREAD), 0);
    return track;
}

static bool is_named(const char *name)
{
    return name != NULL && name[0] != '\0';
}

static bool is_pooling(const struct tp_tasks *tasks)
{
    return tasks->pools_threads && tasks->exited_rows >= TP_EXITS_BEFORE_POOLING;
}

/* Sinks show an id in place of a missing name, so a row that lacks one is not pooled. */
static uint32_t define_row(struct tp_tasks *tasks, uint32_t track, struct tp_thread row)
{
    struct tp_task_history *history = history_of(tasks, track);
    bool is_first = row.previous == 0;
    bool has_names = (is_named(row.name) || row.tid == RELEASED_ID) && is_named(row.process);

    if (is_first)
        history->is_pooled = is_pooling(tasks);
    history->is_pooled &= has_names;
    if (!history->is_pooled)
        return tp_define_thread(tasks->out, &row);

    bool holds_row = is_first && !history->has_ended;
    bool keeps_pid = !history_of(tasks, tp_track_at(&tasks->threads, track)->parent)->is_late;

    tasks->pooled_count += holds_row;
    return tp_take_pooled_row(&tasks->pool, tasks->out, row, keeps_pid,
                              holds_row ? &history->held : NULL);
}

/* A name that was unknown is filled in on the same row. A name that has changed needs a new row. */
static void write_row(struct tp_tasks *tasks, uint32_t track)
{
    struct tp_track *thread = tp_track_at(&tasks->threads, track);
    struct tp_task_history *history = history_of(tasks, track);
    struct tp_thread old = history->row;
    struct tp_thread row = tp_describe_track(&tasks->threads, track);
    bool is_same_thread = row.id != 0 && old.pid_reuse == row.pid_reuse;
    bool renamed = old.name != NULL && old.name != row.name;
    bool process_renamed = old.process != NULL && old.process != row.process;

    if (is_same_thread && !renamed && !process_renamed) {
        history->row.pid = row.pid;
        history->row.is_main = row.is_main;
        history->row.name = row.name;
        history->row.process = row.process;
        if (!history->is_pooled)
            tp_put_thread(tasks->out, &history->row);
        return;
    }
    row.since = history_of(tasks, is_same_thread && !renamed ? thread->parent : track)->since;
    row.previous = is_same_thread ? old.id : 0;
    row.id = 0;
    row.id = thread->row = define_row(tasks, track, row);
    history->row = row;
}

static uint32_t row_of(struct tp_tasks *tasks, uint32_t track)
{
    const struct tp_track *thread = tp_track_at(&tasks->threads, track);
    const struct tp_track *process = tp_track_at(&tasks->threads, thread->parent);
    const struct tp_thread *row = &history_of(tasks, track)->row;

    history_of(tasks, track)->is_active = true;
    history_of(tasks, thread->parent)->pid_is_used = true;
    if (thread->row == 0 || row->name != thread->name || row->process != process->name ||
        row->pid != process->id || row->pid_reuse != process->pid_reuse)
        write_row(tasks, track);
    return thread->row;
}

uint32_t tp_look_up_task(struct tp_tasks *tasks, struct tp_task_id task)
{
    uint32_t row = row_of(tasks, track_of(tasks, task));

    tasks->recent[(uint32_t)task.tid % TP_RECENT_TASKS] = (struct tp_recent_task){
        .version = tasks->version, .tid = task.tid, .pid = task.pid, .row = row};
    return row;
}

uint32_t tp_task_row_of_tid(struct tp_tasks *tasks, int32_t tid, const char *comm)
{
    uint32_t track = tp_tid_track(&tasks->threads, tid, 0);

    if (track >= tasks->histories.count)
        TP_EXTEND(&tasks->histories, tasks->threads.tracks.count);
    if (tp_track_at(&tasks->threads, track)->name == NULL && comm[0] != '\0')
        set_name(tasks, track, tp_intern_string(&tasks->threads.names, comm),
                 history_of(tasks, track)->since);

    uint32_t row = row_of(tasks, track);

    /* A thread with no name may get one from the next event. */
    if (tp_track_at(&tasks->threads, track)->name != NULL)
        tasks->recent_tids[(uint32_t)tid % TP_RECENT_TASKS] =
            (struct tp_recent_task){.version = tasks->version, .tid = tid, .row = row};
    return row;
}

/* A new thread has taken the id of one that exited. A thread that calls exec also takes over the id
 * of the main thread. */
static void revive(struct tp_tasks *tasks, uint32_t track)
{
    struct tp_track *thread = tp_track_at(&tasks->threads, track);
    struct tp_task_history *history = history_of(tasks, track);

    if (history->has_ended && history->is_pooled)
        thread->row = 0;
    history->has_exited = history->has_ended = false;
    if (thread->is_main)
        history_of(tasks, thread->parent)->has_lost_main = false;
}

void tp_task_rename(struct tp_tasks *tasks, struct tp_task_id task, const char *name, int64_t ts)
{
    uint32_t track = track_of(tasks, task);
    struct tp_track old = *tp_track_at(&tasks->threads, track);
    const char *interned = tp_intern_string(&tasks->threads.names, name);
    bool changes = old.name != NULL && old.name != interned;

    revive(tasks, track);
    set_name(tasks, track, interned, changes ? ts : history_of(tasks, track)->since);
    if (old.name == NULL && old.row != 0)
        write_row(tasks, track);
}

static const char *name_of(struct tp_tasks *tasks, struct tp_task_id task)
{
    uint32_t track = track_of(tasks, task);

    return tp_track_at(&tasks->threads, track)->name;
}

bool tp_task_fork(struct tp_tasks *tasks, struct tp_task_id parent, struct tp_task_id child,
                  int64_t ts)
{
    const char *name = name_of(tasks, parent);
    uint32_t track = track_of(tasks, child);
    struct tp_track *thread = tp_track_at(&tasks->threads, track);
    struct tp_task_history *process = history_of(tasks, thread->parent);

    revive(tasks, track);
    set_name(tasks, track, name, ts);
    thread->row = 0;
    if (child.pid == parent.pid || !thread->is_main)
        return false;
    tp_track_at(&tasks->threads, thread->parent)->pid_reuse += process->pid_is_used;
    process->pid_is_used = false;
    process->is_late = is_pooling(tasks);
    return true;
}

void tp_task_inherit_name(struct tp_tasks *tasks, struct tp_task_id parent, struct tp_task_id child)
{
    const char *name = name_of(tasks, parent);
    uint32_t track = track_of(tasks, child);

    if (tp_track_at(&tasks->threads, track)->name == NULL)
        set_name(tasks, track, name, history_of(tasks, track)->since);
}

static void end_thread(struct tp_tasks *tasks, struct tp_task_history *history)
{
    if (history->held != 0)
        tp_return_pooled_row(&tasks->pool, history->held);
    history->held = 0;
    history->has_ended = true;
}

void tp_task_exit(struct tp_tasks *tasks, struct tp_task_id task)
{
    uint32_t track = track_of(tasks, task);
    const struct tp_track *thread = tp_track_at(&tasks->threads, track);
    struct tp_task_history *process = history_of(tasks, thread->parent);

    process->pid_is_used = true;
    process->has_lost_main |= thread->is_main;
    tasks->exited_rows += thread->row != 0;
    tasks->exit_count++;
    queue_exited(tasks, track);
    if (!tasks->has_states)
        end_thread(tasks, history_of(tasks, track));
}

void tp_task_end_states(struct tp_tasks *tasks, int32_t tid)
{
    uint32_t track = (uint32_t)tp_map_get(&tasks->threads.by_tid, (uint32_t)tid);

    if (track == 0)
        return;
    end_thread(tasks, history_of(tasks, track));

    /* Its last samples get another row, or they would change the state of the row's next thread. */
    if (history_of(tasks, track)->is_pooled) {
        tp_track_at(&tasks->threads, track)->row = 0;
        tasks->version++;
    }
}

void tp_tasks_finish(const struct tp_tasks *tasks, struct tp_losses *losses)
{
    struct tp_buffer bound = {0};

    tp_append_number(&bound, TP_EXITS_BEFORE_POOLING);
    if (tp_revise_shared_rows(&tasks->pool, tasks->out))
        tp_lose_because(losses, &pooled_threads, tasks->pooled_count, "%s",
                        tp_buffer_string(&bound));
    tp_buffer_deinit(&bound);
}

static bool is_oldest_due(const struct tp_tasks *tasks)
{
    if (tasks->first_exited == tasks->exited.count)
        return false;

    uint64_t queued_at = history_of(tasks, tasks->exited.items[tasks->first_exited])->queued_at;

    return tasks->exit_count - queued_at >= TP_LINGERING_THREADS;
}

static uint32_t take_oldest_exited(struct tp_tasks *tasks)
{
    uint32_t track = tasks->exited.items[tasks->first_exited++];

    if (tasks->first_exited == TP_LINGERING_THREADS) {
        tasks->exited.count -= tasks->first_exited;
        memmove(tasks->exited.items, tasks->exited.items + tasks->first_exited,
                tasks->exited.count * sizeof *tasks->exited.items);
        tasks->first_exited = 0;
    }
    history_of(tasks, track)->is_queued = false;
    return track;
}

static void forget(struct tp_tasks *tasks, uint32_t track)
{
    tasks->version++;
    tp_remove_track(&tasks->threads, track);
    *history_of(tasks, track) = (struct tp_task_history){0};
}

/* Returns whether its process was removed too. */
static bool forget_thread(struct tp_tasks *tasks, uint32_t track, int32_t *pid)
{
    uint32_t parent = tp_track_at(&tasks->threads, track)->parent;
    const struct tp_track *process = tp_track_at(&tasks->threads, parent);
    struct tp_task_history *history = history_of(tasks, parent);
    uint64_t place = (uint32_t)process->id;

    forget(tasks, track);
    if (--history->thread_count > 0 || !history->has_lost_main)
        return false;
    *pid = process->id;
    tp_forest_paint(&tasks->forest, &tasks->pid_uses, place, place + 1, process->pid_reuse + 1);
    forget(tasks, parent);
    return true;
}

bool tp_tasks_forget_exited(struct tp_tasks *tasks, int32_t *pid)
{
    while (is_oldest_due(tasks)) {
        uint32_t track = take_oldest_exited(tasks);
        const struct tp_task_history *history = history_of(tasks, track);

        if (history->has_exited && history->is_active)
            queue_exited(tasks, track);
        else if (history->has_exited && forget_thread(tasks, track, pid))
            return true;
    }
    return false;
}

void tp_tasks_deinit(struct tp_tasks *tasks)
{
    tp_threads_deinit(&tasks->threads);
    free(tasks->histories.items);
    tp_thread_pool_deinit(&tasks->pool);
    free(tasks->exited.items);
    tp_forest_deinit(&tasks->forest);
}
