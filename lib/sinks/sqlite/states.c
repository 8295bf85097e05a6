/* The thread_state, sched and state_total tables. */
#include "sinks/common/kernel_state.h"
#include "sinks/sqlite/export.h"

void tp_sql_add_thread_state(struct tp_sql_input *input, const struct tp_batch *batch, size_t row)
{
    struct tp_thread_state state = tp_thread_state_at(batch, row);
    bool is_running = state.state == TP_THREAD_STATE_RUNNING;
    bool is_runnable = state.state == TP_THREAD_STATE_RUNNABLE;
    bool has_priority = state.priority != 0 || state.kernel_state[0] != '\0';
    struct tp_sql_value ts = tp_sql_time(input, state.ts);
    struct tp_sql_value dur = tp_sql_duration(state.dur, state.unfinished);
    struct tp_sql_value cpu = tp_sql_if(state.cpu >= 0, tp_sql_integer(state.cpu));
    struct tp_sql_value utid = tp_sql_needed_utid(input, state.thread_id);
    struct tp_sql_value waker = tp_sql_utid(input, state.waker);

    TP_INSERT(input->database,
              "thread_state (input_id, ts, dur, cpu, ucpu, utid, state, io_wait, blocked_function,"
              " waker_utid, ended_by_utid, callsite_id, continued)",
              input->id, ts, dur, cpu, cpu, utid,
              tp_sql_nonempty(is_running ? "Running" : tp_kernel_state_of(&state)),
              tp_sql_if(state.io_wait != TP_THREAD_STATE_UNKNOWN,
                        tp_sql_integer(state.io_wait == TP_THREAD_STATE_YES)),
              tp_sql_nonempty(state.blocked_function), tp_sql_if(is_runnable, waker),
              tp_sql_if(!is_runnable, waker),
              tp_sql_reference(input, TP_KIND_CALLSITE, state.callsite),
              tp_sql_integer(state.continued));
    if (is_running)
        TP_INSERT(input->database,
                  "sched (input_id, ts, dur, ts_end, cpu, ucpu, utid, end_state, priority)",
                  input->id, ts, dur, tp_sql_time(input, tp_sum(state.ts, dur.integer)), cpu, cpu,
                  utid, tp_sql_nonempty(state.kernel_state),
                  tp_sql_if(has_priority, tp_sql_integer(state.priority)));
}

void tp_sql_add_state_total(struct tp_sql_input *input, const struct tp_batch *batch, size_t row)
{
    struct tp_state_total total = tp_state_total_at(batch, row);

    TP_INSERT(
        input->database, "state_total (input_id, utid, state, waker_utid, callsite_id, count, dur)",
        input->id, tp_sql_utid(input, total.thread_id),
        tp_sql_enum(TP_KIND_STATE_TOTAL, TP_COLUMN_STATE_TOTAL_STATE, total.state),
        tp_sql_utid(input, total.waker), tp_sql_reference(input, TP_KIND_CALLSITE, total.callsite),
        tp_sql_integer(total.count), tp_sql_integer(total.weight));
}
