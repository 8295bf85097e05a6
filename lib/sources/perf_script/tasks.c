#include "sources/perf_script/tasks.h"

#include "base/text.h"
#include "sources/common/trace_text.h"

enum { ID_DIGITS = 5 }; /* perf pads an id to at least this */

struct tp_script_task {
    struct tp_thread row; /* its id is 0 until it is written */
    bool has_time;
    bool has_ids;
};

static struct tp_script_task *task_at(const struct tp_script_tasks *tasks, uint32_t id)
{
    return &tasks->list.items[id - 1];
}

uint32_t tp_add_script_task(struct tp_script_tasks *tasks, struct tp_cursor text, bool has_time)
{
    uint32_t id = tp_intern(&tasks->texts, text.next, text.left);

    TP_EXTEND(&tasks->list, id);
    task_at(tasks, id)->has_time |= has_time;
    return id;
}

/* Reads the TID or PID/TID that ends the text. Returns its offset, or the text's length if none. */
static size_t read_ids(const char *text, struct tp_thread *row)
{
    size_t start = strlen(text);

    while (start > 0 && !tp_is_blank(text[start - 1]))
        start--;

    const char *end = text + start + tp_scan_id(text + start, &row->tid);

    if (end > text + start && *end == '/' && end[1] != '\0') {
        row->pid = TP_MAX(row->tid, 0);
        end += 1 + tp_scan_id(end + 1, &row->tid);
    }
    return *end == '\0' ? start : strlen(text);
}

static bool is_padded_like_id(const char *text, size_t start)
{
    return strlen(text + start) >= ID_DIGITS || (start >= 1 && text[start - 1] == '\t') ||
           (start >= 2 && tp_is_blank(text[start - 2]));
}

static void parse_task(struct tp_script_tasks *tasks, uint32_t id, bool all_end_in_ids)
{
    struct tp_script_task *task = task_at(tasks, id);
    char *text = tp_strdup(tp_interned(&tasks->texts, id));
    struct tp_thread ids = {0};
    size_t start = read_ids(text, &ids);

    task->has_ids = text[start] != '\0' && (all_end_in_ids || is_padded_like_id(text, start));
    if (task->has_ids) {
        task->row = ids;
        if (ids.pid == 0)
            task->row.pid = (int32_t)tp_map_get(&tasks->pids, (uint32_t)ids.tid);
        text[start] = '\0';
    }

    /* perf calls a thread :TID if it does not know its name. */
    const char *name = tp_trim(text);
    int32_t tid;
    bool is_made_up =
        task->has_ids && name[0] == ':' && tp_scan_id(name + 1, &tid) != 0 && tid == task->row.tid;

    task->row.name = tp_intern_string(&tasks->names, is_made_up ? "" : name);
    task->row.is_main = task->row.pid != 0 && task->row.pid == task->row.tid;
    if (task->row.tid > 0 && tp_script_task_of(tasks, task->row.tid) == 0)
        tp_map_set(&tasks->current, (uint32_t)task->row.tid, id);
    free(text);
}

void tp_parse_script_tasks(struct tp_script_tasks *tasks, bool has_times)
{
    /* Text without times was cut down with -F, which may have left out the ids too. */
    bool all_end_in_ids = has_times;

    for (uint32_t id = 1; id <= tasks->list.count; id++) {
        const char *text = tp_interned(&tasks->texts, id);

        if (text[0] != '\0' && task_at(tasks, id)->has_time)
            all_end_in_ids &= text[read_ids(text, &(struct tp_thread){0})] != '\0';
    }
    for (uint32_t id = 1; id <= tasks->list.count; id++) {
        if (!has_times || task_at(tasks, id)->has_time)
            parse_task(tasks, id, all_end_in_ids);
    }
}

uint32_t tp_script_task_of(const struct tp_script_tasks *tasks, int32_t tid)
{
    return (uint32_t)tp_map_get(&tasks->current, (uint32_t)tid);
}

/* Tasks that differ only in their padding share a row. */
static void write_row(struct tp_script_tasks *tasks, struct tp_thread *row, int64_t ts)
{
    const uint64_t key[] = {(uintptr_t)row->name, tp_pair((uint32_t)row->pid, (uint32_t)row->tid)};
    size_t known = tasks->row_keys.keys.count;
    uint32_t id = tp_intern(&tasks->row_keys, key, sizeof key);
    uint32_t earlier = tp_script_task_of(tasks, row->tid);
    uint32_t leader = tp_script_task_of(tasks, row->pid);

    if (id <= known) {
        row->id = id;
        return;
    }
    if (earlier != 0 && task_at(tasks, earlier)->row.pid == row->pid)
        row->previous = task_at(tasks, earlier)->row.id;
    row->since = row->previous != 0 ? ts : 0;
    if (leader != 0)
        row->process = row->is_main ? row->name : task_at(tasks, leader)->row.name;
    row->id = tp_define_thread(tasks->out, row);
}

const struct tp_thread *tp_script_thread(struct tp_script_tasks *tasks, uint32_t task, int64_t ts)
{
    struct tp_thread *row = &task_at(tasks, task)->row;
    bool is_anonymous = !task_at(tasks, task)->has_ids && row->name[0] == '\0';

    if (row->id == 0 && !is_anonymous)
        write_row(tasks, row, ts);
    if (row->tid > 0)
        tp_map_set(&tasks->current, (uint32_t)row->tid, task);
    return row;
}

void tp_script_tasks_deinit(struct tp_script_tasks *tasks)
{
    tp_interner_deinit(&tasks->texts);
    tp_interner_deinit(&tasks->names);
    free(tasks->list.items);
    tp_map_deinit(&tasks->pids);
    tp_map_deinit(&tasks->current);
    tp_interner_deinit(&tasks->row_keys);
}
