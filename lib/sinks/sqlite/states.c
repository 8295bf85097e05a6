/* The thread_state, sched and state_total tables. */
#include "sinks/common/kernel_state.h"
#include "sinks/sqlite/input.h"

/* NULL if the recording does not say why the thread left the processor. */
static struct tp_sql_value letters_of(const struct tp_thread_state *row)
{
    if (row->state == TP_THREAD_STATE_RUNNING)
        return tp_sql_text("Running");
    return tp_sql_nonempty(tp_kernel_state_of(row));
}

static void add_sched(struct tp_sql_input *input, const struct tp_thread_state *row)
{
    struct tp_sql_value cpu = tp_sql_if(row->cpu >= 0, tp_sql_integer(row->cpu));
    bool has_priority = row->priority != 0 || row->kernel_state[0] != '\0';

    TP_INSERT(input->database,
              "sched (input_id, ts, dur, ts_end, cpu, ucpu, utid, end_state, priority)", input->id,
              tp_sql_time(input, row->ts), tp_sql_duration(row->dur, row->unfinished),
              tp_sql_time(input, tp_sum(row->ts, row->unfinished ? -1 : row->dur)), cpu, cpu,
              tp_sql_needed_utid(input, row->thread_id), tp_sql_nonempty(row->kernel_state),
              tp_sql_if(has_priority, tp_sql_integer(row->priority)));
}

static void add_state(struct tp_sql_input *input, const struct tp_thread_state *row)
{
    struct tp_sql_value cpu = tp_sql_if(row->cpu >= 0, tp_sql_integer(row->cpu));
    struct tp_sql_value waker = tp_sql_utid(input, row->waker);
    bool is_runnable = row->state == TP_THREAD_STATE_RUNNABLE;

    TP_INSERT(input->database,
              "thread_state (input_id, ts, dur, cpu, ucpu, utid, state, io_wait, blocked_function,"
              " waker_utid, ended_by_utid, callsite_id, continued)",
              input->id, tp_sql_time(input, row->ts), tp_sql_duration(row->dur, row->unfinished),
              cpu, cpu, tp_sql_needed_utid(input, row->thread_id), letters_of(row),
              tp_sql_if(row->io_wait != TP_THREAD_STATE_UNKNOWN,
                        tp_sql_integer(row->io_wait == TP_THREAD_STATE_YES)),
              tp_sql_nonempty(row->blocked_function), tp_sql_if(is_runnable, waker),
              tp_sql_if(!is_runnable, waker),
              tp_sql_reference(input, TP_KIND_CALLSITE, row->callsite),
              tp_sql_integer(row->continued));
}

bool tp_sql_add_thread_states(void *state, const struct tp_batch *batch, struct tp_error *err)
{
    struct tp_sql_input *input = state;

    for (size_t i = 0; i < batch->count; i++) {
        struct tp_thread_state row = tp_thread_state_at(batch, i);

        add_state(input, &row);
        if (row.state == TP_THREAD_STATE_RUNNING)
            add_sched(input, &row);
    }
    return tp_database_ok(input->database, err);
}

bool tp_sql_add_state_totals(void *state, const struct tp_batch *batch, struct tp_error *err)
{
    struct tp_sql_input *input = state;

    for (size_t row = 0; row < batch->count; row++) {
        struct tp_state_total total = tp_state_total_at(batch, row);

        TP_INSERT(input->database,
                  "state_total (input_id, utid, state, waker_utid, callsite_id, count, dur)",
                  input->id, tp_sql_utid(input, total.thread_id),
                  tp_sql_enum(TP_KIND_STATE_TOTAL, TP_COLUMN_STATE_TOTAL_STATE, total.state),
                  tp_sql_utid(input, total.waker),
                  tp_sql_reference(input, TP_KIND_CALLSITE, total.callsite),
                  tp_sql_integer(total.count), tp_sql_integer(total.weight));
    }
    return tp_database_ok(input->database, err);
}
