#include "profile/gather.h"

#include "base/platform.h"

/* With this many frames or call sites, a sink is about to fill some MiB with tables. */
enum { MANY_FRAMES = 1 << 12, MANY_CALLSITES = 1 << 16 };

#define HEAP_ON_HUGE_PAGES (64 * TP_MIB)

void tp_prefer_huge_pages_for(const struct tp_stream *stream)
{
    if (stream->defined[TP_KIND_FRAME] >= MANY_FRAMES ||
        stream->defined[TP_KIND_CALLSITE] >= MANY_CALLSITES)
        tp_prefer_huge_pages(HEAP_ON_HUGE_PAGES);
}

static bool start_gathering(void *state, struct tp_stream *stream, struct tp_error *err TP_UNUSED)
{
    struct tp_gathering *gathering = state;

    gathering->stream = stream;
    return true;
}

static bool end_gathering(void *state, struct tp_error *err TP_UNUSED)
{
    struct tp_gathering *gathering = state;

    tp_coverage_finish(&gathering->coverage, gathering->stream);
    return true;
}

static void stop_gathering(void *state)
{
    struct tp_gathering *gathering = state;

    tp_totals_deinit(&gathering->totals);
    tp_coverage_deinit(&gathering->coverage);
    free(gathering->filtered.items);
}

static bool gather_weights(void *state, const struct tp_batch *batch,
                           struct tp_error *err TP_UNUSED)
{
    struct tp_gathering *gathering = state;

    tp_prefer_huge_pages_for(gathering->stream);
    for (size_t row = 0; row < batch->count; row++) {
        struct tp_total total = tp_weight_at(batch, row);

        tp_totals_add(&gathering->totals, &total);
    }
    return true;
}

static bool gather_coverage(void *state, const struct tp_batch *batch,
                            struct tp_error *err TP_UNUSED)
{
    tp_coverage_add(&((struct tp_gathering *)state)->coverage, batch);
    return true;
}

static bool gather_filtered(void *state, const struct tp_batch *batch,
                            struct tp_error *err TP_UNUSED)
{
    struct tp_gathering *gathering = state;

    TP_EXTEND(&gathering->filtered, (size_t)batch->stream->defined[TP_KIND_EVENT] + 1);
    for (size_t row = 0; row < batch->count; row++) {
        struct tp_filtered filtered = tp_filtered_at(batch, row);
        int64_t *sum = &gathering->filtered.items[filtered.event_id];

        *sum = tp_sum(*sum, filtered.count);
    }
    return true;
}

const struct tp_stage tp_gathering_stage = {
    .state_size = sizeof(struct tp_gathering),
    .keeps = TP_KINDS(EVENT) | TP_KINDS(THREAD) | TP_KINDS(MAPPING) | TP_KINDS(FRAME) |
             TP_KINDS(CALLSITE),
    .open = start_gathering,
    .handlers =
        {
            [TP_KIND_SPAN] = gather_coverage,
            [TP_KIND_MERGED_INPUT] = gather_coverage,
            [TP_KIND_FILTERED] = gather_filtered,
            [TP_KIND_SLICE] = gather_weights,
            [TP_KIND_SAMPLE] = gather_weights,
            [TP_KIND_TOTAL] = gather_weights,
        },
    .otherwise = tp_refuse_unresolved,
    .end = end_gathering,
    .close = stop_gathering,
};

bool *tp_weighted_callsites(const struct tp_gathering *gathering)
{
    const struct tp_stream *stream = gathering->stream;
    uint32_t last = stream->defined[TP_KIND_CALLSITE];
    bool *weighted = tp_alloc((size_t)last + 1, sizeof *weighted);

    for (size_t i = 0; i < gathering->totals.rows.count; i++)
        weighted[gathering->totals.rows.items[i].callsite] = true;
    for (uint32_t id = last; id > 0; id--)
        weighted[tp_callsite_of(stream, id)->parent] |= weighted[id];
    return weighted;
}
