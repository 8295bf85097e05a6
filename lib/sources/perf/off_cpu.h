/* The weights of simpleperf's --trace-offcpu samples.
 *
 * A sched_switch sample is taken as its thread stops, and weighs the time until it runs again,
 * which may be at the other end of the file. So a first pass measures every wait, and the external
 * sorter puts them back in the order of their samples. */
#ifndef TP_SOURCES_PERF_OFF_CPU_H
#define TP_SOURCES_PERF_OFF_CPU_H

#include "base/sorter.h"
#include "sources/perf/container.h"

/* Zeroed is empty. */
struct tp_perf_waits {
    struct tp_sorter *durations; /* keyed by the number of the sample */
    struct tp_sorted next;
    bool has_next;
    uint64_t sample_count;
};

bool tp_perf_is_off_cpu(const struct tp_perf_recording *recording, uint32_t attr);

/* Reads the whole file. simpleperf has put each thread's records in order. */
TP_MUST_USE bool tp_perf_measure_waits(struct tp_perf_waits *waits,
                                       struct tp_perf_container *container, struct tp_error *err);

/* Call it for each off-CPU sample, in file order. Returns false if its thread never runs again. */
TP_MUST_USE bool tp_perf_next_wait(struct tp_perf_waits *waits, uint64_t *nanoseconds);

/* Fails if the scratch file has. */
TP_MUST_USE bool tp_perf_check_waits(const struct tp_perf_waits *waits, struct tp_error *err);

void tp_perf_waits_deinit(struct tp_perf_waits *waits);

#endif
