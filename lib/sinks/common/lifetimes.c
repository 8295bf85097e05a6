#include "sinks/common/lifetimes.h"

#include "base/text.h"
#include "model/names.h"

void tp_lifetimes_init(struct tp_lifetimes *lifetimes)
{
    *lifetimes = (struct tp_lifetimes){0};
    TP_EXTEND(&lifetimes->threads, 1);
    TP_EXTEND(&lifetimes->thread_of_row, 1);
}

void tp_lifetimes_deinit(struct tp_lifetimes *lifetimes)
{
    free(lifetimes->processes.items);
    free(lifetimes->threads.items);
    free(lifetimes->thread_of_row.items);
    tp_map_deinit(&lifetimes->process_by_pid_and_reuse);
    tp_map_deinit(&lifetimes->latest_process_by_pid);
    tp_map_deinit(&lifetimes->latest_thread_by_pid_and_tid);
}

static uint32_t add_thread(struct tp_lifetimes *lifetimes)
{
    TP_PUSH(&lifetimes->threads, (struct tp_thread_life){0});
    return (uint32_t)lifetimes->threads.count - 1;
}

bool tp_lifetimes_add_row(struct tp_lifetimes *lifetimes, const struct tp_thread *row)
{
    if (row->id < lifetimes->thread_of_row.count)
        return false;

    bool is_renamed = row->previous != 0 && row->previous < row->id;
    uint32_t index = is_renamed ? tp_thread_index(lifetimes, row->previous) : add_thread(lifetimes);

    TP_PUSH(&lifetimes->thread_of_row, index);
    return true;
}

uint32_t tp_process_index(struct tp_lifetimes *lifetimes, const struct tp_thread *row)
{
    uint32_t pid = (uint32_t)row->pid;
    uint32_t number =
        tp_map_number(&lifetimes->process_by_pid_and_reuse, tp_pair(pid, row->pid_reuse));

    if (number > lifetimes->processes.count) {
        struct tp_process_life process = {
            .pid = row->pid,
            .name = row->process,
            .start = row->since,
            .predecessor = (uint32_t)tp_map_get(&lifetimes->latest_process_by_pid, pid),
        };

        TP_PUSH(&lifetimes->processes, process);
        tp_map_set(&lifetimes->latest_process_by_pid, pid, number);
    }
    return number - 1;
}

bool tp_name_process(struct tp_process_life *process, const struct tp_thread *row)
{
    const char *old_name = process->name;

    if (row->process[0] != '\0' && (row->is_main || !process->named_by_main_thread)) {
        process->name = row->process;
        process->named_by_main_thread = row->is_main;
    }
    return !tp_equal(process->name, old_name);
}

static void update_thread(struct tp_lifetimes *lifetimes, uint32_t index, uint32_t process,
                          const struct tp_thread *row)
{
    struct tp_thread_life *thread = &lifetimes->threads.items[index];
    uint64_t ids = tp_pair((uint32_t)row->pid, (uint32_t)row->tid);

    if (thread->latest.name == NULL) {
        thread->start = row->since;
        thread->predecessor = (uint32_t)tp_map_get(&lifetimes->latest_thread_by_pid_and_tid, ids);
        if (!tp_is_async_track(row))
            tp_map_set(&lifetimes->latest_thread_by_pid_and_tid, ids, index + 1);
    }
    thread->process = process;
    thread->latest = *row;
}

void tp_lifetimes_complete(struct tp_lifetimes *lifetimes, const struct tp_stream *stream,
                           bool with_blank_thread)
{
    for (uint32_t id = with_blank_thread ? 0 : 1; id < lifetimes->thread_of_row.count; id++) {
        const struct tp_thread *row = tp_thread_of(stream, id);
        uint32_t index = tp_process_index(lifetimes, row);
        struct tp_process_life *process = &lifetimes->processes.items[index];

        process->start = TP_MIN(process->start, row->since);
        tp_name_process(process, row);
        update_thread(lifetimes, tp_thread_index(lifetimes, id), index, row);
    }
}

static uint32_t process_at(struct tp_lifetimes *lifetimes, const struct tp_thread *row, int64_t ts)
{
    const struct tp_process_life *processes = lifetimes->processes.items;
    uint32_t number = (uint32_t)tp_map_get(&lifetimes->latest_process_by_pid, (uint32_t)row->pid);

    if (number == 0)
        return tp_process_index(lifetimes, row);
    while (processes[number - 1].start > ts && processes[number - 1].predecessor != 0)
        number = processes[number - 1].predecessor;
    return number - 1;
}

uint32_t tp_thread_index_at(struct tp_lifetimes *lifetimes, int32_t pid, int32_t tid, int64_t ts)
{
    struct tp_thread row = {
        .pid = pid, .tid = tid, .name = "", .process = "", .is_main = pid == tid};
    uint32_t process = process_at(lifetimes, &row, ts);
    uint32_t number = (uint32_t)tp_map_get(&lifetimes->latest_thread_by_pid_and_tid,
                                           tp_pair((uint32_t)pid, (uint32_t)tid));
    uint32_t found = 0;

    for (; number != 0; number = lifetimes->threads.items[number - 1].predecessor) {
        if (lifetimes->threads.items[number - 1].process != process)
            continue;
        found = number;
        if (lifetimes->threads.items[number - 1].start <= ts)
            break;
    }
    if (found != 0)
        return found - 1;

    uint32_t index = add_thread(lifetimes);

    update_thread(lifetimes, index, process, &row);
    return index;
}
