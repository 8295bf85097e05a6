/* The threads and processes of one stream, each over its whole life, for sinks that keep time.
 *
 * A stream has one `thread` row for each name that a thread had, and pids and tids are reused. This
 * table gives each real thread and process one index, by which a sink keeps its own data.
 *
 * Rows can be revised until the stream ends. A sink that writes at the end calls
 * tp_lifetimes_complete(). One that writes as it goes asks for each process when it needs it. */
#ifndef TP_SINKS_COMMON_LIFETIMES_H
#define TP_SINKS_COMMON_LIFETIMES_H

#include "base/map.h"
#include "stream/records.h"

struct tp_process_life {
    int32_t pid;
    const char *name; /* "" if unknown */
    bool named_by_main_thread;
    int64_t start;        /* 0 if it ran from the beginning */
    uint32_t predecessor; /* the index + 1 of the earlier process with this pid, or 0 */
};

/* tp_lifetimes_complete() fills this in. */
struct tp_thread_life {
    struct tp_thread latest; /* the row with its last name; `name` is NULL until it is filled in */
    uint32_t process;
    int64_t start;
    uint32_t predecessor; /* the index + 1 of the earlier thread with this pid and tid, or 0 */
};

struct tp_lifetimes {
    TP_VEC(struct tp_process_life) processes;
    TP_VEC(struct tp_thread_life) threads; /* index 0 is the blank thread, of row 0 */
    TP_VEC(uint32_t) thread_of_row;        /* indexes, by the id of a `thread` row */

    /* These give an index + 1. */
    struct tp_map process_by_pid_and_reuse;
    struct tp_map latest_process_by_pid;
    struct tp_map latest_thread_by_pid_and_tid;
};

void tp_lifetimes_init(struct tp_lifetimes *lifetimes);
void tp_lifetimes_deinit(struct tp_lifetimes *lifetimes);

/* Takes each `thread` row as it arrives. Returns false if it only revises an earlier one. */
bool tp_lifetimes_add_row(struct tp_lifetimes *lifetimes, const struct tp_thread *row);

static inline uint32_t tp_thread_index(const struct tp_lifetimes *lifetimes, uint32_t row_id)
{
    return lifetimes->thread_of_row.items[row_id];
}

/* Returns the index of a row's process, which it adds if that is new. */
uint32_t tp_process_index(struct tp_lifetimes *lifetimes, const struct tp_thread *row);

/* Gives a process the name that one of its threads has for it, unless its main thread has named it
 * and this is another. Returns whether the name changed. */
bool tp_name_process(struct tp_process_life *process, const struct tp_thread *row);

/* Fills in every thread and process from the final rows. The stream must keep threads. */
void tp_lifetimes_complete(struct tp_lifetimes *lifetimes, const struct tp_stream *stream,
                           bool with_blank_thread);

/* After that: returns the index of the thread that had these ids at `ts`, adding one if need be. */
uint32_t tp_thread_index_at(struct tp_lifetimes *lifetimes, int32_t pid, int32_t tid, int64_t ts);

#endif
