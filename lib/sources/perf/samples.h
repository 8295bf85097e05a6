/* Turns SAMPLE records into `raw_sample` rows, and their attrs into `event` rows. */
#ifndef TP_SOURCES_PERF_SAMPLES_H
#define TP_SOURCES_PERF_SAMPLES_H

#include "sources/common/cut_chains.h"
#include "sources/perf/chain.h"
#include "sources/perf/system.h"

struct tp_perf_event {
    uint32_t id; /* of its row; 0 until its first sample */
    bool has_weight;
    bool is_off_cpu;
    struct tp_longest_chains longest;
};

/* Set `system` and zero the rest. */
struct tp_perf_samples {
    struct tp_perf_system *system;
    struct tp_perf_chain chain;
    uint64_t count;
    uint64_t first_time;
    uint64_t last_time;

    TP_VEC(struct tp_perf_event) events; /* by attr */
    struct tp_interner event_names;
    struct tp_map counters; /* the latest value of each counter that samples carry */
    TP_VEC(uint64_t) frames;
    TP_VEC(uint64_t) branch_columns;
};

/* Takes samples in time order. An off-CPU sample has its wait as its `user_data`. */
void tp_perf_put_sample(struct tp_perf_samples *samples, const struct tp_perf_record *record,
                        const struct tp_perf_sample *sample);

/* Counts the stacks that the kernel cut short. Call it after the last sample. */
void tp_perf_count_cut_chains(const struct tp_perf_samples *samples);

void tp_perf_samples_deinit(struct tp_perf_samples *samples);

#endif
