/* Follows threads and processes through COMM, FORK and EXIT records, and writes `thread` and
 * `process_change` rows. A thread gets a row only when something refers to it. */
#ifndef TP_SOURCES_PERF_THREADS_H
#define TP_SOURCES_PERF_THREADS_H

#include "sources/perf/record.h"
#include "sources/perf/timeline.h"

/* Set `timeline` and zero the rest. */
struct tp_perf_threads {
    struct tp_perf_timeline *timeline;
    struct tp_map numbers; /* from pid and tid to an index in `list`, plus 1 */
    TP_VEC(struct tp_perf_thread) list;
    struct tp_interner names;
};

/* Applies a COMM, FORK or EXIT, and returns false if it is malformed. Ignores other types. */
TP_MUST_USE bool tp_perf_track_thread(struct tp_perf_threads *threads,
                                      const struct tp_perf_record *record);

/* Returns the id of the thread's row, under the name that it has now. */
uint32_t tp_perf_thread_id(struct tp_perf_threads *threads, int32_t pid, int32_t tid);

void tp_perf_threads_deinit(struct tp_perf_threads *threads);

#endif
