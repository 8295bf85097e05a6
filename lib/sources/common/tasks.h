/* Follows Linux's threads through forks, renames and exits, which must come in time order.
 *
 * A process has the name of its main thread. A thread gets a row only when an event refers to it,
 * and another row when it or its process takes a new name. */
#ifndef TP_SOURCES_COMMON_TASKS_H
#define TP_SOURCES_COMMON_TASKS_H

#include "base/forest.h"
#include "sources/common/thread_pool.h"
#include "sources/common/threads.h"

enum { TP_LINGERING_THREADS = 512, TP_RECENT_TASKS = 1024, TP_EXITS_BEFORE_POOLING = 4096 };

struct tp_task_id {
    int32_t pid;
    int32_t tid;
};

/* The answer to an earlier lookup. */
struct tp_recent_task {
    uint64_t version; /* that of tp_tasks when the lookup was made */
    int32_t tid;
    int32_t pid;
    uint32_t row; /* 0 if there has been none */
};

/* Set the first two and zero the rest. */
struct tp_tasks {
    struct tp_writer *out;
    bool pools_threads; /* after TP_EXITS_BEFORE_POOLING; see sources/common/thread_pool.h */
    bool has_states;    /* a thread then needs its row until tp_task_end_states() */

    struct tp_threads threads;
    TP_VEC(struct tp_task_history) histories; /* by track */
    struct tp_thread_pool pool;
    uint64_t exited_rows;  /* how many of the exited threads had a row */
    uint64_t pooled_count; /* of the threads that took their first row from the pool */

    /* The tracks of the threads that have exited, oldest first from `first_exited`. */
    TP_VEC(uint32_t) exited;
    size_t first_exited;
    uint64_t exit_count;

    /* For each pid, how many removed processes have had it. Pids are given out in sequence and this
     * stores ranges, so it stays small. */
    struct tp_forest forest;
    struct tp_tree pid_uses;

    /* Nearly every event looks up a thread, and few change one. Each change raises `version`. */
    uint64_t version;
    struct tp_recent_task recent[TP_RECENT_TASKS];
    struct tp_recent_task recent_tids[TP_RECENT_TASKS]; /* of lookups with no pid */
};

/* For tp_task_row(). */
uint32_t tp_look_up_task(struct tp_tasks *tasks, struct tp_task_id task);

/* Returns what tp_task_row_of_tid() would, or 0 if that takes a lookup. */
static inline uint32_t tp_recent_row_of_tid(const struct tp_tasks *tasks, int32_t tid)
{
    const struct tp_recent_task *recent = &tasks->recent_tids[(uint32_t)tid % TP_RECENT_TASKS];

    return recent->version == tasks->version && recent->tid == tid ? recent->row : 0;
}

/* Returns the id of the thread's row, under the name that it has now. */
static inline uint32_t tp_task_row(struct tp_tasks *tasks, struct tp_task_id task)
{
    const struct tp_recent_task *recent = &tasks->recent[(uint32_t)task.tid % TP_RECENT_TASKS];

    if (recent->version == tasks->version && recent->tid == task.tid && recent->pid == task.pid &&
        recent->row != 0)
        return recent->row;
    return tp_look_up_task(tasks, task);
}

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

/* The thread has left its processor for the last time. */
void tp_task_end_states(struct tp_tasks *tasks, int32_t tid);

/* At the stream's end, marks the rows that threads have shared, and notes that in `losses`. */
void tp_tasks_finish(const struct tp_tasks *tasks, struct tp_losses *losses);

/* Removes exited threads that have had no event while TP_LINGERING_THREADS others exited. When that
 * removes a whole process, it returns true with the pid, and must be called again. */
bool tp_tasks_forget_exited(struct tp_tasks *tasks, int32_t *pid);

void tp_tasks_deinit(struct tp_tasks *tasks);

#endif
