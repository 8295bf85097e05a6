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
    enum tp_kind kind = batch->schema->kind;

    if (kind == TP_KIND_CALL || kind == TP_KIND_RAW_SAMPLE)
        return tp_fail(err, "its %s rows have no stacks yet; pipe the stream through frame-intern",
                       batch->schema->name);
    if (kind == TP_KIND_ETM_DATA)
        return tp_fail(err, "its trace is not decoded yet; pipe the stream through etm-decode and "
                            "frame-intern");
    if (kind == TP_KIND_ETM_ELEMENT && batch->stream->defined[TP_KIND_EVENT] == 0)
        return tp_fail(err, "its ranges have no stacks yet; pipe the stream through frame-intern");
    return true;
}
