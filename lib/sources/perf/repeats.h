/* Sums the samples of a tracepoint that has no stack, as perf sched record takes them by the
 * million. Each is at one address in the kernel, so a thread's samples differ only in their times.
 *
 * The first sample of each kind is written as usual. The rest become one `raw_sample` row with an
 * `extra_count`, at a later time and with no processor. */
#ifndef TP_SOURCES_PERF_REPEATS_H
#define TP_SOURCES_PERF_REPEATS_H

#include "sources/perf/samples.h"

/* Set `samples` and zero the rest. */
struct tp_perf_repeats {
    struct tp_perf_samples *samples;
    struct tp_perf_repeat *slots; /* a cache of fixed size */
    TP_VEC(uint32_t) unwritten;   /* indexes into `slots` */
};

/* Returns false if the sample is not a repeat, and so must go to tp_perf_put_sample(). */
bool tp_perf_sum_repeat(struct tp_perf_repeats *repeats, const struct tp_perf_record *record,
                        const struct tp_perf_sample *sample);

/* Call this before mappings or processes change, and after the last sample. */
void tp_perf_write_repeats(struct tp_perf_repeats *repeats);

void tp_perf_repeats_deinit(struct tp_perf_repeats *repeats);

#endif
