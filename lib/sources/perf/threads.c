#include "sources/perf/threads.h"

/* A process is its main thread, whose tid is the pid. Names are interned, or NULL if unknown. */
struct tp_perf_thread {
    int32_t pid;
    int32_t tid;
    size_t main; /* index of its process's main thread */
    const char *name;
    int64_t since;

    /* Of a main thread. A thread outlives its EXIT, because its last samples come after that. */
    uint32_t pid_reuse;
    bool used; /* the process has been sampled or has exited */

    struct tp_thread row; /* the latest one written; its id is 0 if there is none */
};

/* Returns an index, since adding a thread moves the others. */
static size_t find_or_add(struct tp_perf_threads *threads, int32_t pid, int32_t tid)
{
    uint64_t key = tp_pair((uint32_t)pid, (uint32_t)tid);
    uint64_t number = tp_map_get(&threads->numbers, key);

    if (number != 0)
        return number - 1;

    struct tp_perf_thread thread = {.pid = pid, .tid = tid};

    thread.main = pid == tid ? threads->list.count : find_or_add(threads, pid, pid);
    if (tid == 0)
        thread.name = tp_intern_string(&threads->names, "swapper"); /* no record names it */
    TP_PUSH(&threads->list, thread);
    tp_map_set(&threads->numbers, key, threads->list.count);
    return threads->list.count - 1;
}

static struct tp_perf_thread *thread_of(struct tp_perf_threads *threads, int32_t pid, int32_t tid)
{
    size_t index = find_or_add(threads, pid, tid);

    return &threads->list.items[index];
}

/* A name that was merely unknown is revised. One that has changed needs a new row. */
static void write_row(struct tp_perf_threads *threads, struct tp_perf_thread *thread)
{
    const struct tp_perf_thread *main = &threads->list.items[thread->main];
    struct tp_thread *row = &thread->row;
    bool is_same_thread = row->id != 0 && row->pid_reuse == main->pid_reuse;
    bool renamed = row->name != NULL && row->name != thread->name;
    bool process_renamed = row->process != NULL && row->process != main->name;

    row->name = thread->name;
    row->process = main->name;
    if (is_same_thread && !renamed && !process_renamed) {
        tp_put_thread(threads->timeline->out, row);
        return;
    }
    row->pid = thread->pid;
    row->tid = thread->tid;
    row->is_main = thread == main;
    row->since = is_same_thread && !renamed ? main->since : thread->since;
    row->previous = is_same_thread ? row->id : 0;
    row->pid_reuse = main->pid_reuse;
    row->id = tp_define_thread(threads->timeline->out, row);
}

uint32_t tp_perf_thread_id(struct tp_perf_threads *threads, int32_t pid, int32_t tid)
{
    struct tp_perf_thread *thread = thread_of(threads, pid, tid);
    struct tp_perf_thread *main = &threads->list.items[thread->main];
    const struct tp_thread *row = &thread->row;

    main->used = true;
    if (row->id == 0 || row->name != thread->name || row->process != main->name ||
        row->pid_reuse != main->pid_reuse)
        write_row(threads, thread);
    return row->id;
}

static void change_process(struct tp_perf_threads *threads, uint64_t time,
                           struct tp_process_change change)
{
    change.ts = tp_perf_state_time(threads->timeline, time);
    tp_put_process_change(threads->timeline->out, &change);
}

static bool track_name(struct tp_perf_threads *threads, const struct tp_perf_record *record)
{
    struct tp_cursor body = record->body;
    int32_t pid = (int32_t)tp_u32(&body);
    int32_t tid = (int32_t)tp_u32(&body);
    const char *name = tp_take_string(&body);

    if (body.overrun)
        return false;

    struct tp_perf_thread *thread = thread_of(threads, pid, tid);
    const char *old_name = thread->name;

    thread->name = tp_intern_string(&threads->names, name);
    if (old_name != NULL && old_name != thread->name)
        thread->since = (int64_t)record->time;
    if (old_name == NULL && thread->row.id != 0)
        write_row(threads, thread);
    if (record->misc & TP_PERF_MISC_COMM_EXEC)
        change_process(threads, record->time,
                       (struct tp_process_change){.pid = pid, .action = TP_PROCESS_CHANGE_EXEC});
    return true;
}

static bool track_life(struct tp_perf_threads *threads, const struct tp_perf_record *record)
{
    struct tp_cursor body = record->body;
    int32_t pid = (int32_t)tp_u32(&body);
    int32_t parent_pid = (int32_t)tp_u32(&body);
    int32_t tid = (int32_t)tp_u32(&body);
    int32_t parent_tid = (int32_t)tp_u32(&body);
    uint64_t own_time = tp_u64(&body);

    if (body.overrun)
        return false;
    if (record->type == TP_PERF_EXIT) {
        thread_of(threads, pid, pid)->used = true;
        return true;
    }

    const char *parent_name = thread_of(threads, parent_pid, parent_tid)->name;
    struct tp_perf_thread *child = thread_of(threads, pid, tid);

    /* Recorders make up a FORK with no time for what was running before they started. */
    if (own_time == 0 || record->misc & TP_PERF_MISC_ALREADY_RUNNING) {
        if (child->name == NULL)
            child->name = parent_name;
        return true;
    }
    child->name = parent_name;
    child->since = (int64_t)record->time;
    child->row = (struct tp_thread){0};
    if (pid != parent_pid && pid == tid) {
        child->pid_reuse += child->used;
        child->used = false;
        change_process(threads, record->time,
                       (struct tp_process_change){
                           .pid = pid, .action = TP_PROCESS_CHANGE_FORK, .parent = parent_pid});
    }
    return true;
}

bool tp_perf_track_thread(struct tp_perf_threads *threads, const struct tp_perf_record *record)
{
    if (record->type == TP_PERF_COMM)
        return track_name(threads, record);
    if (record->type == TP_PERF_FORK || record->type == TP_PERF_EXIT)
        return track_life(threads, record);
    return true;
}

void tp_perf_threads_deinit(struct tp_perf_threads *threads)
{
    tp_map_deinit(&threads->numbers);
    tp_interner_deinit(&threads->names);
    free(threads->list.items);
}
