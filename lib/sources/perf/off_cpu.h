/* Finds and measures the samples of simpleperf's --trace-offcpu. */
#ifndef TP_SOURCES_PERF_OFF_CPU_H
#define TP_SOURCES_PERF_OFF_CPU_H

#include "sources/common/wait_weights.h"
#include "sources/perf/container.h"

bool tp_perf_is_off_cpu(const struct tp_perf_recording *recording, uint32_t attr);

/* Makes the first pass, over the whole file. simpleperf has put each thread's records in order. */
TP_MUST_USE bool tp_perf_measure_waits(struct tp_wait_weights *weights,
                                       struct tp_perf_container *container, struct tp_error *err);

#endif
