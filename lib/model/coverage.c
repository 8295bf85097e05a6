#include "model/coverage.h"

#include "model/weights.h"

void tp_coverage_add(struct tp_coverage *coverage, const struct tp_batch *batch)
{
    if (batch->schema->kind == TP_KIND_SPAN) {
        tp_hull_add_spans(&coverage->hull, batch);
        return;
    }
    for (size_t row = 0; row < batch->count; row++)
        TP_PUSH(&coverage->inputs, tp_merged_input_at(batch, row));
}

static int64_t within(const struct tp_hull *hull, int64_t time)
{
    return TP_MIN(TP_MAX(time, hull->start), hull->end);
}

void tp_coverage_finish(struct tp_coverage *coverage, const struct tp_stream *stream)
{
    const struct tp_hull *hull = &coverage->hull;
    struct tp_merged_input itself = {
        .name = stream->header.input, .count = 1, .start = hull->start, .end = hull->end};

    /* A filter by time narrows only the span. */
    for (size_t i = 0; i < coverage->inputs.count; i++) {
        struct tp_merged_input *input = &coverage->inputs.items[i];

        input->start = within(hull, input->start);
        input->end = within(hull, input->end);
    }
    if (coverage->inputs.count == 0)
        TP_PUSH(&coverage->inputs, itself);
}

int64_t tp_covered_duration(const struct tp_coverage *coverage)
{
    int64_t duration = 0;

    for (size_t i = 0; i < coverage->inputs.count; i++) {
        const struct tp_merged_input *input = &coverage->inputs.items[i];

        duration = tp_sum(duration, tp_difference(input->end, input->start));
    }
    return duration;
}

void tp_coverage_deinit(struct tp_coverage *coverage)
{
    free(coverage->inputs.items);
}
