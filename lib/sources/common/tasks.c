#include "sources/common/tasks.h"

struct tp_task_history {
    int64_t since;        /* when it started or took its name */
    bool pid_is_used;     /* for a process: it has had an event or an exit */
    bool has_process;     /* for a thread: an event has given its pid */
    struct tp_thread row; /* for a thread: the latest one written */
};

static struct tp_task_history *history_of(const struct tp_tasks *tasks, uint32_t track)
{
    return &tasks->histories.items[track];
}

/* `name` is interned, or NULL. */
static void set_name(struct tp_tasks *tasks, uint32_t track, const char *name, int64_t since)
{
    struct tp_track *thread = tp_track_at(&tasks->threads, track);

    thread->name = name;
    history_of(tasks, track)->since = since;
    if (thread->is_main) {
        tp_track_at(&tasks->threads, thread->parent)->name = name;
        history_of(tasks, thread->parent)->since = since;
    }
}

static uint32_t track_of(struct tp_tasks *tasks, struct tp_task_id task)
{
    struct tp_threads *threads = &tasks->threads;
    uint32_t track = tp_thread_track(threads, task.pid, task.tid);

    if (track < tasks->histories.count && history_of(tasks, track)->has_process)
        return track;
    TP_EXTEND(&tasks->histories, threads->tracks.count);
    history_of(tasks, track)->has_process = true;
    tp_track_at(threads, track)->is_main = task.pid == task.tid;
    if (tp_track_at(threads, track)->name != NULL)
        set_name(tasks, track, tp_track_at(threads, track)->name, 0);
    if (task.tid == 0)
        set_name(tasks, track, tp_intern_string(&threads->names, TP_IDLE_THREAD), 0);
    return track;
}

/* A name that was only unknown is revised in place. One that has changed needs a new row. */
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
        tp_put_thread(tasks->out, &history->row);
        return;
    }
    row.since = history_of(tasks, is_same_thread && !renamed ? thread->parent : track)->since;
    row.previous = is_same_thread ? old.id : 0;
    row.id = 0;
    row.id = thread->row = tp_define_thread(tasks->out, &row);
    history->row = row;
}

static uint32_t row_of(struct tp_tasks *tasks, uint32_t track)
{
    const struct tp_track *thread = tp_track_at(&tasks->threads, track);
    const struct tp_track *process = tp_track_at(&tasks->threads, thread->parent);
    const struct tp_thread *row = &history_of(tasks, track)->row;

    history_of(tasks, thread->parent)->pid_is_used = true;
    if (thread->row == 0 || row->name != thread->name || row->process != process->name ||
        row->pid != process->id || row->pid_reuse != process->pid_reuse)
        write_row(tasks, track);
    return thread->row;
}

uint32_t tp_task_row(struct tp_tasks *tasks, struct tp_task_id task)
{
    return row_of(tasks, track_of(tasks, task));
}

uint32_t tp_task_row_of_tid(struct tp_tasks *tasks, int32_t tid, const char *comm)
{
    uint32_t track = tp_tid_track(&tasks->threads, tid, 0);

    if (track >= tasks->histories.count)
        TP_EXTEND(&tasks->histories, tasks->threads.tracks.count);
    if (tp_track_at(&tasks->threads, track)->name == NULL && comm[0] != '\0')
        set_name(tasks, track, tp_intern_string(&tasks->threads.names, comm),
                 history_of(tasks, track)->since);
    return row_of(tasks, track);
}

void tp_task_rename(struct tp_tasks *tasks, struct tp_task_id task, const char *name, int64_t ts)
{
    uint32_t track = track_of(tasks, task);
    struct tp_track old = *tp_track_at(&tasks->threads, track);
    const char *interned = tp_intern_string(&tasks->threads.names, name);
    bool changes = old.name != NULL && old.name != interned;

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

    set_name(tasks, track, name, ts);
    thread->row = 0;
    if (child.pid == parent.pid || !thread->is_main)
        return false;
    tp_track_at(&tasks->threads, thread->parent)->pid_reuse += process->pid_is_used;
    process->pid_is_used = false;
    return true;
}

void tp_task_inherit_name(struct tp_tasks *tasks, struct tp_task_id parent, struct tp_task_id child)
{
    const char *name = name_of(tasks, parent);
    uint32_t track = track_of(tasks, child);

    if (tp_track_at(&tasks->threads, track)->name == NULL)
        set_name(tasks, track, name, history_of(tasks, track)->since);
}

void tp_task_exit(struct tp_tasks *tasks, struct tp_task_id task)
{
    uint32_t track = track_of(tasks, task);

    history_of(tasks, tp_track_at(&tasks->threads, track)->parent)->pid_is_used = true;
}

void tp_tasks_deinit(struct tp_tasks *tasks)
{
    tp_threads_deinit(&tasks->threads);
    free(tasks->histories.items);
}
