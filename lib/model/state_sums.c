#include "model/state_sums.h"

const char *const tp_state_names[TP_STATE_COUNT] = {
    "blocked", "running", "runnable", "sleeping", "uninterruptible", "other",
};

bool tp_state_total_in(const struct tp_batch *batch, size_t row, struct tp_state_total *total)
{
    if (batch->schema->kind == TP_KIND_THREAD_STATE) {
        struct tp_thread_state state = tp_thread_state_at(batch, row);

        return tp_total_of_state(&state, total);
    }
    if (batch->schema->kind == TP_KIND_RUNNING_PART) {
        struct tp_running_part part = tp_running_part_at(batch, row);

        *total = tp_total_of_part(&part);
    } else {
        *total = tp_state_total_at(batch, row);
    }
    return true;
}

void tp_state_sums_write(const struct tp_totals *sums, struct tp_writer *out)
{
    for (size_t i = 0; i < sums->rows.count; i++) {
        const struct tp_total *row = &sums->rows.items[i];

        tp_put_state_total(out, &(struct tp_state_total){.thread_id = row->thread_id,
                                                         .state = row->event_id % TP_STATE_COUNT,
                                                         .waker = row->event_id / TP_STATE_COUNT,
                                                         .callsite = row->callsite,
                                                         .count = row->count,
                                                         .weight = row->weight});
    }
}
