/* Turns switch records and the scheduler's tracepoints into `sched_event` rows.
 *
 * A recording can tell of one switch twice: in a sched_switch sample, which has the thread's state,
 * and a moment later in a switch record. The first counts. The idle task gets no rows. */
#ifndef TP_SOURCES_PERF_SCHEDULER_H
#define TP_SOURCES_PERF_SCHEDULER_H

#include "sources/perf/system.h"

/* Set `system` and zero the rest. */
struct tp_perf_scheduler {
    struct tp_perf_system *system;
    uint64_t count; /* of rows */
    uint64_t first_time;
    uint64_t last_time;

    /* The rest is private. */
    TP_VEC(uint8_t) roles; /* by attr: what its samples say about threads */
    bool has_switch_records;
    bool has_switch_samples; /* one for every switch, with its fields */
    bool has_waking;
    bool has_untimed_waits;

    struct tp_map thread_numbers; /* by tid: an index in `threads`, plus 1 */
    TP_VEC(struct tp_perf_scheduled) threads;
    uint64_t gap_count;
    uint32_t letter_ids[UINT8_MAX + 1]; /* the strings of one-letter states; 0 until written */
};

/* These take records in time order, after the system and the samples have. `raw` is the sample's
 * raw data. */
void tp_perf_schedule_sample(struct tp_perf_scheduler *scheduler,
                             const struct tp_perf_record *record, struct tp_cursor raw);
void tp_perf_schedule_record(struct tp_perf_scheduler *scheduler,
                             const struct tp_perf_record *record);

/* The records of `cpu`, which is -1 if unknown, are missing from `start` to `end`. */
void tp_perf_schedule_gap(struct tp_perf_scheduler *scheduler, int32_t cpu, uint64_t start,
                          uint64_t end);

/* Notes a recording whose switches could not be used. Call it after the last record. */
void tp_perf_count_untimed_waits(const struct tp_perf_scheduler *scheduler);

/* Tells whether the events described so far give thread states. */
bool tp_perf_gives_states(struct tp_perf_scheduler *scheduler);

void tp_perf_scheduler_deinit(struct tp_perf_scheduler *scheduler);

#endif
