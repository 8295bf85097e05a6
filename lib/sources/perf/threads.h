/* Reads COMM, FORK and EXIT records, and writes `process_change` rows. */
#ifndef TP_SOURCES_PERF_THREADS_H
#define TP_SOURCES_PERF_THREADS_H

#include "sources/common/tasks.h"
#include "sources/perf/record.h"
#include "sources/perf/timeline.h"

/* Applies a COMM, FORK or EXIT, and returns false if it is malformed. Ignores other types. */
TP_MUST_USE bool tp_perf_track_thread(struct tp_tasks *tasks, struct tp_perf_timeline *timeline,
                                      const struct tp_perf_record *record);

/* Writes the exits of the processes that are long gone, so that later stages release them too. */
void tp_perf_release_exited(struct tp_tasks *tasks, struct tp_perf_timeline *timeline,
                            uint64_t time);

#endif
