/* Keeps a stream's samples in step with its jitdumps. On live input a sample can arrive before the
 * load that describes it, since runtimes buffer their dumps. Such a sample waits in a backlog, with
 * every row after it, until the dump has caught up. */
#ifndef TP_FILTERS_JIT_PACER_H
#define TP_FILTERS_JIT_PACER_H

#include "filters/jit/processes.h"
#include "stream/backlog.h"

/* Set the first two, zero the rest, and call tp_jit_processes_init(). */
struct tp_pacer {
    /* Handles rows from *row on and moves it past them. It stops at a sample that must wait. */
    bool (*handle_rows)(void *state, const struct tp_batch *batch, size_t *row,
                        struct tp_error *err);
    void *state;

    struct tp_jit_processes processes;
    struct tp_backlog backlog;
    int64_t newest_sample;
};

/* Hands over what has waited long enough, and then as much of the batch as need not wait. */
TP_MUST_USE bool tp_pace_rows(struct tp_pacer *pacer, const struct tp_batch *batch,
                              struct tp_error *err);

/* Brings the process's code up to the time of a sample. Returns false if that must wait. */
bool tp_pace_sample(struct tp_pacer *pacer, struct tp_jit_process *process, int64_t ts);

/* At the stream's end, hands over all that still waits. */
TP_MUST_USE bool tp_pacer_drain(struct tp_pacer *pacer, struct tp_error *err);

void tp_pacer_deinit(struct tp_pacer *pacer);

#endif
