/* Keeps the rows of a stream in the order of the perf records that they came from.
 *
 * Readers merge the kinds of a batch by time, and give a tie to state. Where that is not the order
 * of the records, as in a recording without times, the batch has to end first. */
#ifndef TP_PERF_TIMELINE_H
#define TP_PERF_TIMELINE_H

#include "stream/records.h"

/* In the order in which rows of the same time apply. */
enum tp_perf_rank { TP_PERF_RANK_PROCESS, TP_PERF_RANK_MAPPING, TP_PERF_RANK_EVENT };

/* Set `out` and zero the rest. */
struct tp_perf_timeline {
    struct tp_writer *out;
    uint64_t time; /* of the latest row */
    enum tp_perf_rank rank;
};

/* Call this before putting a row. Returns `time`, or the present if that has passed. */
static inline int64_t tp_perf_advance(struct tp_perf_timeline *timeline, uint64_t time,
                                      enum tp_perf_rank rank)
{
    if (time > timeline->time)
        timeline->time = time;
    else if (rank < timeline->rank)
        tp_writer_flush(timeline->out);
    timeline->rank = rank;
    return (int64_t)timeline->time;
}

#endif
