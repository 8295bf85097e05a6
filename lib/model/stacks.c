#include "model/stacks.h"

#include "model/state_sums.h"

void tp_stacks_adopt_callsites(struct tp_stacks *stacks, const struct tp_batch *batch)
{
    struct tp_stream *stream = stacks->stream;

    for (size_t row = 0; row < batch->count; row++) {
        struct tp_callsite callsite = tp_callsite_at(batch, row);
        uint32_t parent = tp_renumbered(stream, TP_KIND_CALLSITE, callsite.parent);
        uint32_t frame = tp_renumbered(stream, TP_KIND_FRAME, callsite.frame);

        tp_renumber(stream, TP_KIND_CALLSITE, callsite.id, tp_stacks_child(stacks, parent, frame));
    }
}

bool tp_stacks_adopt_weights(struct tp_stacks *stacks, const struct tp_batch *batch,
                             struct tp_error *err)
{
    if (!stacks->totals_only)
        return tp_forward(batch, err);
    for (size_t row = 0; row < batch->count; row++) {
        struct tp_total total = tp_weight_at(batch, row);

        total.callsite = tp_renumbered(stacks->stream, TP_KIND_CALLSITE, total.callsite);
        tp_totals_add(&stacks->totals, &total);
    }
    return true;
}

/* A wait that never ended is in no total, so it stays a row for the report to list. */
static void leave_out_state(struct tp_stacks *stacks, struct tp_thread_state state)
{
    stacks->left_out_states = true;
    if (!state.open_at_end)
        return;
    state.callsite = tp_renumbered(stacks->stream, TP_KIND_CALLSITE, state.callsite);
    tp_put_thread_state(stacks->stream->out, &state);
}

bool tp_stacks_adopt_states(struct tp_stacks *stacks, const struct tp_batch *batch,
                            struct tp_error *err)
{
    if (!stacks->totals_only)
        return tp_forward(batch, err);
    for (size_t row = 0; row < batch->count; row++) {
        struct tp_state_total total;

        if (!tp_state_total_in(batch, row, &total)) {
            leave_out_state(stacks, tp_thread_state_at(batch, row));
            continue;
        }
        total.callsite = tp_renumbered(stacks->stream, TP_KIND_CALLSITE, total.callsite);
        tp_state_sums_add(&stacks->state_totals, &total);
    }
    return true;
}

void tp_stacks_finish(struct tp_stacks *stacks)
{
    if (stacks->left_out_states && stacks->state_totals.rows.count == 0)
        tp_put_fact(stacks->stream->out, &(struct tp_fact){TP_FILTERED_STATES_FACT, "true"});
    tp_state_sums_write(&stacks->state_totals, stacks->stream->out);
    tp_totals_write(&stacks->totals, stacks->stream->out);
}

void tp_stacks_deinit(struct tp_stacks *stacks)
{
    tp_callsites_deinit(&stacks->callsites);
    tp_totals_deinit(&stacks->totals);
    tp_totals_deinit(&stacks->state_totals);
}
