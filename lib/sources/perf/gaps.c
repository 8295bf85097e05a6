#include "sources/perf/gaps.h"

enum { MAX_CPUS = 8192 }; /* Linux's own limit */

static uint64_t earlier(uint64_t a, uint64_t b)
{
    return a == 0 || b == 0 ? a + b : TP_MIN(a, b);
}

void tp_perf_gaps_note(struct tp_perf_gaps *gaps, const struct tp_perf_record *record)
{
    size_t cpu = (uint32_t)record->cpu;

    if (record->time == 0)
        return;
    if (record->time < gaps->last_time)
        gaps->earliest_end = earlier(gaps->earliest_end, gaps->last_time);
    gaps->last_time = record->time;
    if (cpu >= MAX_CPUS)
        return;
    if (cpu >= gaps->last_times.count)
        TP_EXTEND(&gaps->last_times, cpu + 1);
    gaps->last_times.items[cpu] = record->time;
}

void tp_perf_gaps_end_round(struct tp_perf_gaps *gaps)
{
    gaps->earliest_end_before = earlier(gaps->earliest_end, gaps->last_time);
    gaps->earliest_end = gaps->last_time = 0;
}

uint64_t tp_perf_gap_start(const struct tp_perf_gaps *gaps, const struct tp_perf_record *lost)
{
    size_t cpu = (uint32_t)lost->cpu;
    uint64_t start = cpu < gaps->last_times.count ? gaps->last_times.items[cpu] : 0;

    if (start == 0)
        start = earlier(gaps->last_time, gaps->earliest_end_before);
    return earlier(start, lost->time);
}

void tp_perf_gaps_deinit(struct tp_perf_gaps *gaps)
{
    free(gaps->last_times.items);
}
