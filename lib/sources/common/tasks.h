/* Follows Linux's threads through forks, renames and exits, which must come in time order.
 *
 * A process has the name of its main thread. A thread gets a row only when an event refers to it,
 * and another row when it or its process takes a new name. */
#ifndef TP_SOURCES_COMMON_TASKS_H
#define TP_SOURCES_COMMON_TASKS_H

#include "sources/common/threads.h"

struct tp_task_id {
    int32_t pid;
    int32_t tid;
};

/* Set `out` and zero the rest. */
struct tp_tasks {
    struct tp_writer *out;
    struct tp_threads threads;
    TP_VEC(struct tp_task_history) histories; /* by track */
};

/* Returns the id of the thread's row, under the name that it has now. */
uint32_t tp_task_row(struct tp_tasks *tasks, struct tp_task_id task);

/* The same, for an event that gives no pid. A thread that is new has no process until another
 * event shows it, and one without a name takes `comm`. */
uint32_t tp_task_row_of_tid(struct tp_tasks *tasks, int32_t tid, const char *comm);

void tp_task_rename(struct tp_tasks *tasks, struct tp_task_id task, const char *name, int64_t ts);

/* Returns whether the child is a new process, and not only a new thread. */
bool tp_task_fork(struct tp_tasks *tasks, struct tp_task_id parent, struct tp_task_id child,
                  int64_t ts);

/* For a child that was forked before the recording began. */
void tp_task_inherit_name(struct tp_tasks *tasks, struct tp_task_id parent,
                          struct tp_task_id child);

/* The thread stays in the table, because its last samples come after its exit. */
void tp_task_exit(struct tp_tasks *tasks, struct tp_task_id task);

void tp_tasks_deinit(struct tp_tasks *tasks);

#endif
