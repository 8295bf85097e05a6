#include "filters/jit/pacer.h"

#include "filters/jit/sweep.h"

/* How long samples wait for a dump that shows no sign of having more to write. */
#define LONGEST_WAIT_NS UINT64_C(2000000000)

static bool handle_rows(struct tp_pacer *pacer, const struct tp_batch *batch, size_t *row,
                        struct tp_error *err)
{
    /* Samples and state both start with their time. */
    if (*row < batch->count)
        tp_jit_sweep(&pacer->processes, (int64_t)tp_number_at(batch, 0, *row));
    return pacer->handle_rows(pacer->state, batch, row, err);
}

static bool handle_backlog(struct tp_pacer *pacer, struct tp_error *err)
{
    struct tp_waiting_batch *waiting;

    while ((waiting = pacer->backlog.oldest) != NULL) {
        if (!handle_rows(pacer, &waiting->batch, &waiting->next_row, err))
            return false;
        if (waiting->next_row < waiting->batch.count)
            break;
        tp_backlog_drop_oldest(&pacer->backlog);
    }
    return true;
}

bool tp_pace_rows(struct tp_pacer *pacer, const struct tp_batch *batch, struct tp_error *err)
{
    size_t row = 0;

    if (batch->schema->kind == TP_KIND_RAW_SAMPLE && pacer->processes.may_be_live) {
        pacer->newest_sample = tp_raw_sample_at(batch, batch->count - 1).ts;
        pacer->processes.round++;
    }
    if (!handle_backlog(pacer, err))
        return false;
    if (pacer->backlog.oldest == NULL && !handle_rows(pacer, batch, &row, err))
        return false;
    if (row < batch->count)
        tp_backlog_add(&pacer->backlog, batch, row);
    return true;
}

static bool must_wait(const struct tp_pacer *pacer, enum tp_feed_lag lag, int64_t ts)
{
    if (lag == TP_FEED_CURRENT || pacer->backlog.size > TP_MAX_JIT_BACKLOG_BYTES)
        return false;
    return lag == TP_FEED_MID_RECORD ||
           (uint64_t)pacer->newest_sample - (uint64_t)ts < LONGEST_WAIT_NS;
}

bool tp_pace_sample(struct tp_pacer *pacer, struct tp_jit_process *process, int64_t ts)
{
    if (must_wait(pacer, tp_jit_advance(&pacer->processes, process, ts), ts))
        return false;
    process->is_sampled = true;
    process->latest_sample = ts;
    return true;
}

bool tp_pacer_drain(struct tp_pacer *pacer, struct tp_error *err)
{
    pacer->processes.has_ended = true;
    pacer->processes.round++;
    return handle_backlog(pacer, err);
}

void tp_pacer_deinit(struct tp_pacer *pacer)
{
    tp_backlog_deinit(&pacer->backlog);
    tp_jit_processes_deinit(&pacer->processes);
}
