/* Finds where a loss began.
 *
 * The kernel writes a LOST record once its buffer has room again, so that record's time is the end
 * of the gap. The gap began at the record before it in the same buffer. */
#ifndef TP_SOURCES_PERF_GAPS_H
#define TP_SOURCES_PERF_GAPS_H

#include "sources/perf/record.h"

/* Zeroed is empty. A time of 0 stands for none. */
struct tp_perf_gaps {
    TP_VEC(uint64_t) last_times; /* by processor */

    /* If records name no processor, time stepping back shows that perf has finished draining one
     * buffer and begun the next. */
    uint64_t last_time;
    uint64_t earliest_end;        /* the earliest time at which a buffer ended in this round */
    uint64_t earliest_end_before; /* the same for the round before */
};

/* These take a recording's records and rounds in file order. */
void tp_perf_gaps_note(struct tp_perf_gaps *gaps, const struct tp_perf_record *record);
void tp_perf_gaps_end_round(struct tp_perf_gaps *gaps);

/* Returns when the loss began, or an earlier time if that is uncertain. Call it before passing
 * `lost` to tp_perf_gaps_note(). */
uint64_t tp_perf_gap_start(const struct tp_perf_gaps *gaps, const struct tp_perf_record *lost);

void tp_perf_gaps_deinit(struct tp_perf_gaps *gaps);

#endif
