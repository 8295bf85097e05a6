/* The threads of perf script's text. A task is one distinct text of a header's name and ids.
 *
 * `worker 12` is thread 12 if ids are printed, and a name if they are not. Only the whole input
 * shows which, so tasks are collected first and parsed at the end. */
#ifndef TP_SOURCES_PERF_SCRIPT_TASKS_H
#define TP_SOURCES_PERF_SCRIPT_TASKS_H

#include "base/map.h"
#include "stream/records.h"

/* Set `out` and zero the rest. */
struct tp_script_tasks {
    struct tp_writer *out;
    struct tp_interner texts;
    struct tp_interner names;
    TP_VEC(struct tp_script_task) list; /* by id in `texts`, minus 1 */
    struct tp_map pids;                 /* by tid, from perf's own records */
    struct tp_map current;              /* by tid: its latest task, or else its first */
    struct tp_interner row_keys;        /* the id of a key is that of its row */
};

/* Returns the task's id. `has_time` is about the line that the text is from. */
uint32_t tp_add_script_task(struct tp_script_tasks *tasks, struct tp_cursor text, bool has_time);

/* Call it once, after the last task is added. If any line has a time, the lines without one are not
 * samples. */
void tp_parse_script_tasks(struct tp_script_tasks *tasks, bool has_times);

/* Returns the task that has this tid now, or 0 if the text has no line of that thread. */
uint32_t tp_script_task_of(const struct tp_script_tasks *tasks, int32_t tid);

/* Returns the task's thread, writing its row if it is new. Call it in time order. */
const struct tp_thread *tp_script_thread(struct tp_script_tasks *tasks, uint32_t task, int64_t ts);

void tp_script_tasks_deinit(struct tp_script_tasks *tasks);

#endif
