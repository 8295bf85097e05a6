#include "sources/perf/threads.h"

static void change_process(struct tp_perf_timeline *timeline, uint64_t time,
                           struct tp_process_change change)
{
    change.ts = tp_perf_state_time(timeline, time);
    tp_put_process_change(timeline->out, &change);
}

static bool track_name(struct tp_tasks *tasks, struct tp_perf_timeline *timeline,
                       const struct tp_perf_record *record)
{
    struct tp_cursor body = record->body;
    int32_t pid = (int32_t)tp_u32(&body);
    int32_t tid = (int32_t)tp_u32(&body);
    const char *name = tp_take_string(&body);

    if (body.overrun)
        return false;

    tp_task_rename(tasks, (struct tp_task_id){pid, tid}, name, (int64_t)record->time);
    if (record->misc & TP_PERF_MISC_COMM_EXEC)
        change_process(timeline, record->time,
                       (struct tp_process_change){.pid = pid, .action = TP_PROCESS_CHANGE_EXEC});
    return true;
}

static bool track_life(struct tp_tasks *tasks, struct tp_perf_timeline *timeline,
                       const struct tp_perf_record *record)
{
    struct tp_cursor body = record->body;
    int32_t pid = (int32_t)tp_u32(&body);
    int32_t parent_pid = (int32_t)tp_u32(&body);
    int32_t tid = (int32_t)tp_u32(&body);
    int32_t parent_tid = (int32_t)tp_u32(&body);
    uint64_t own_time = tp_u64(&body);
    struct tp_task_id task = {pid, tid};
    struct tp_task_id parent = {parent_pid, parent_tid};

    /* Recorders make up a FORK with no time for what was running before they started. */
    bool is_made_up = own_time == 0 || record->misc & TP_PERF_MISC_ALREADY_RUNNING;

    if (body.overrun)
        return false;
    if (record->type == TP_PERF_EXIT)
        tp_task_exit(tasks, task);
    else if (is_made_up)
        tp_task_inherit_name(tasks, parent, task);
    else if (tp_task_fork(tasks, parent, task, (int64_t)record->time))
        change_process(timeline, record->time,
                       (struct tp_process_change){
                           .pid = pid, .action = TP_PROCESS_CHANGE_FORK, .parent = parent_pid});
    return true;
}

bool tp_perf_track_thread(struct tp_tasks *tasks, struct tp_perf_timeline *timeline,
                          const struct tp_perf_record *record)
{
    if (record->type == TP_PERF_COMM)
        return track_name(tasks, timeline, record);
    if (record->type == TP_PERF_FORK || record->type == TP_PERF_EXIT)
        return track_life(tasks, timeline, record);
    return true;
}

void tp_perf_release_exited(struct tp_tasks *tasks, struct tp_perf_timeline *timeline,
                            uint64_t time)
{
    struct tp_process_change change = {.action = TP_PROCESS_CHANGE_EXIT};

    while (tp_tasks_forget_exited(tasks, &change.pid))
        change_process(timeline, time, change);
}
