/* Writes an aggregate with every table sorted by content. */
#include "filters/merge/aggregate.h"
#include "filters/merge/keys.h"

static int compare_keys(const void *left, const void *right)
{
    const struct tp_interned *a = *(const struct tp_interned *const *)left;
    const struct tp_interned *b = *(const struct tp_interned *const *)right;
    int order = memcmp(a->bytes, b->bytes, TP_MIN(a->size, b->size));

    return order != 0 ? order : TP_COMPARE(a->size, b->size);
}

/* Returns the id written for each of the table's ids. */
static uint32_t *write_definitions(struct tp_writer *out, const struct tp_interner *table,
                                   tp_key_writer *define)
{
    size_t count = table->keys.count;
    const struct tp_interned **order = tp_alloc(count, sizeof *order);
    uint32_t *written = tp_alloc(count + 1, sizeof *written);
    struct tp_arena scratch = {0};

    for (size_t i = 0; i < count; i++)
        order[i] = &table->keys.items[i];
    tp_sort(order, count, sizeof *order, compare_keys);
    for (size_t i = 0; i < count; i++) {
        struct tp_cursor key = tp_cursor_over(order[i]->bytes, order[i]->size);

        written[order[i] - table->keys.items + 1] = define(out, key, &scratch);
        tp_arena_reset(&scratch);
    }
    tp_arena_deinit(&scratch);
    free(order);
    return written;
}

struct ranked_node {
    uint64_t rank;
    uint32_t id;
    uint32_t depth;
};

static int compare_ranks(const void *left, const void *right)
{
    return TP_COMPARE(((const struct ranked_node *)left)->rank,
                      ((const struct ranked_node *)right)->rank);
}

/* Level by level, each in the order of parents and then frames as they were written. */
static uint32_t *write_callsites(struct tp_writer *out, const struct tp_aggregate *aggregate,
                                 const uint32_t *frames)
{
    const struct tp_aggregate_node *nodes = aggregate->nodes.items;
    size_t count = aggregate->nodes.count;
    struct ranked_node *order = tp_alloc(count, sizeof *order);
    uint32_t *written = tp_alloc(count + 1, sizeof *written);

    for (uint32_t i = 0; i < count; i++)
        order[i] =
            (struct ranked_node){.rank = nodes[i].depth, .id = i + 1, .depth = nodes[i].depth};
    tp_sort(order, count, sizeof *order, compare_ranks);

    for (size_t first = 0, end = 0; first < count; first = end) {
        for (; end < count && order[end].depth == order[first].depth; end++) {
            const struct tp_aggregate_node *node = &nodes[order[end].id - 1];

            order[end].rank = tp_pair(written[node->parent], frames[node->frame]);
        }
        tp_sort(order + first, end - first, sizeof *order, compare_ranks);
        for (size_t i = first; i < end; i++) {
            const struct tp_aggregate_node *node = &nodes[order[i].id - 1];
            struct tp_callsite callsite = {.parent = written[node->parent],
                                           .frame = frames[node->frame]};

            written[order[i].id] = tp_define_callsite(out, &callsite);
        }
    }
    free(order);
    return written;
}

static int compare_totals(const void *left, const void *right)
{
    const struct tp_total *a = left;
    const struct tp_total *b = right;

    if (a->event_id != b->event_id)
        return TP_COMPARE(a->event_id, b->event_id);
    return TP_COMPARE(tp_pair(a->thread_id, a->callsite), tp_pair(b->thread_id, b->callsite));
}

static int compare_inputs(const void *left, const void *right)
{
    return strcmp(((const struct tp_merged_input *)left)->name,
                  ((const struct tp_merged_input *)right)->name);
}

static void write_inputs(struct tp_writer *out, struct tp_aggregate *aggregate)
{
    int64_t duration = 0;

    TP_SORT(&aggregate->inputs, compare_inputs);
    for (size_t i = 0; i < aggregate->inputs.count; i++) {
        tp_put_merged_input(out, &aggregate->inputs.items[i]);
        duration = tp_sum(duration, aggregate->inputs.items[i].end);
    }
    tp_put_span(out, &(struct tp_span){.end = duration});
}

static void write_filtered(struct tp_writer *out, const struct tp_aggregate *aggregate,
                           const uint32_t *events)
{
    int64_t *counts = tp_alloc(aggregate->filtered.count, sizeof *counts);

    for (size_t id = 1; id < aggregate->filtered.count; id++)
        counts[events[id]] = aggregate->filtered.items[id];
    tp_put_filtered_counts(out, counts, aggregate->filtered.count);
    free(counts);
}

void tp_aggregate_write(struct tp_aggregate *aggregate, struct tp_channel *channel,
                        const struct tp_tallies *tallies)
{
    struct tp_writer *out =
        tp_writer_open(channel, &(struct tp_header){.source = TP_MERGED, .input = TP_MERGED});
    uint32_t *events = write_definitions(out, &aggregate->events, tp_define_event_from_key);
    uint32_t *threads = write_definitions(out, &aggregate->threads, tp_define_thread_from_key);
    uint32_t *frames = write_definitions(out, &aggregate->frames, tp_define_frame_from_key);
    uint32_t *callsites = write_callsites(out, aggregate, frames);

    for (size_t i = 0; i < aggregate->totals.rows.count; i++) {
        struct tp_total *total = &aggregate->totals.rows.items[i];

        total->event_id = events[total->event_id];
        total->thread_id = threads[total->thread_id];
        total->callsite = callsites[total->callsite];
    }
    TP_SORT(&aggregate->totals.rows, compare_totals);
    tp_totals_write(&aggregate->totals, out);
    write_filtered(out, aggregate, events);
    write_inputs(out, aggregate);
    tp_writer_close(out, tallies, NULL);

    free(callsites);
    free(frames);
    free(threads);
    free(events);
}
