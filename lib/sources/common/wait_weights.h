/* The weights of simpleperf's --trace-offcpu samples, in perf.data and in Android Studio's form.
 *
 * A sched_switch sample is taken as its thread stops. Its weight is the time until it runs again,
 * which may be at the other end of the file. So a first pass measures every wait, and the external
 * sorter puts them back in the order of their samples. */
#ifndef TP_SOURCES_COMMON_WAIT_WEIGHTS_H
#define TP_SOURCES_COMMON_WAIT_WEIGHTS_H

#include "base/loss.h"
#include "base/map.h"
#include "base/sorter.h"

#define TP_SWITCH_TRACEPOINT "sched:sched_switch"

/* Zeroed is empty. */
struct tp_wait_weights {
    struct tp_sorter *durations; /* keyed by the number of the sample, from 1 */
    uint64_t noted_count;
    uint64_t taken_count;
    struct tp_sorted next;
    bool has_next;

    /* For each tid that is waiting: the number of its sample, and when that was taken. */
    struct tp_map numbers;
    struct tp_map times;
};

/* The first pass calls one of these for each sample and each switch in, in each thread's order. */
void tp_note_switch_sample(struct tp_wait_weights *weights, int32_t tid, uint64_t time);
void tp_note_running(struct tp_wait_weights *weights, int32_t tid, uint64_t time);

/* Records after `time` were lost. Any thread may have run unseen, so every wait ends there. */
void tp_note_lost_records(struct tp_wait_weights *weights, uint64_t time);

/* The second pass calls this for the same switch samples, in the same order. A wait with no end
 * gets the weight 0, and is counted in `losses`. */
uint64_t tp_take_wait_weight(struct tp_wait_weights *weights, struct tp_losses *losses);

/* Fails if the scratch file could not be written or read. */
TP_MUST_USE bool tp_check_wait_weights(const struct tp_wait_weights *weights, struct tp_error *err);

void tp_wait_weights_deinit(struct tp_wait_weights *weights);

#endif
