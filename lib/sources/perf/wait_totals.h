/* `perf record --off-cpu` ends with the total wait at each stack of each thread. To name those
 * stacks there, every stage would have to keep the mappings of every process that ever ran. So in a
 * recording with many exits, a first pass moves each thread's totals to the time of its exit. */
#ifndef TP_SOURCES_PERF_WAIT_TOTALS_H
#define TP_SOURCES_PERF_WAIT_TOTALS_H

#include "base/sorter.h"
#include "sources/perf/container.h"

/* Zeroed is a recording whose totals stay where they are. */
struct tp_perf_wait_totals {
    struct tp_sorter *by_exit; /* NULL unless they were moved */
    struct tp_sorted next;
    bool has_next; /* it has been taken from the sorter, and is not due yet */
};

static inline bool tp_perf_is_wait_total(const struct tp_perf_attrs *attrs,
                                         const struct tp_perf_record *sample)
{
    return sample->time == 0 && tp_perf_sums_waits(&attrs->list.items[sample->attr]);
}

/* Makes the first pass, over the whole file. */
TP_MUST_USE bool tp_perf_move_wait_totals(struct tp_perf_wait_totals *totals,
                                          struct tp_perf_container *container,
                                          struct tp_error *err);

/* Takes the next sample of a thread that has exited by `time`, or of any thread if that is
 * UINT64_MAX. The sample is good until the next call. Returns false if there is none. */
bool tp_perf_take_wait_total(struct tp_perf_wait_totals *totals, uint64_t time,
                             struct tp_perf_record *sample);

#endif
