#include "model/weights.h"

void tp_put_filtered_counts(struct tp_writer *out, const int64_t *counts, size_t size)
{
    for (uint32_t id = 1; id < size; id++) {
        if (counts[id] != 0)
            tp_put_filtered(out, &(struct tp_filtered){.event_id = id, .count = counts[id]});
    }
}

bool tp_refuse_unresolved(void *state TP_UNUSED, const struct tp_batch *batch, struct tp_error *err)
{
    const struct tp_traits *traits = &tp_traits[batch->schema->kind];
    bool has_event = batch->stream->defined[TP_KIND_EVENT] != 0;

    if (batch->schema->role != TP_ROLE_EVENT)
        return true;
    if (traits->pending == TP_PENDING_DECODING)
        return tp_fail(err, "its trace is not decoded yet; pipe the stream through etm-decode and "
                            "frame-intern");
    if (traits->pending >= TP_PENDING_STACKS ||
        (traits->pending == TP_PENDING_COUNTING && !has_event))
        return tp_fail(err, "its %s rows have no stacks yet; pipe the stream through frame-intern",
                       traits->alias);
    return true;
}
