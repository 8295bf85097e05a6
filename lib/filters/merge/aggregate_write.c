/* Writes the summed profile as a stream. */
#include "filters/merge/aggregate.h"
#include "filters/merge/keys.h"

/* Returns the id written for each key. */
static uint32_t *write_definitions(struct tp_writer *out, const struct tp_keys *keys,
                                   tp_key_writer *define)
{
    uint32_t *written = tp_alloc(keys->table.keys.count, sizeof *written);
    struct tp_arena scratch = {0};

    for (size_t i = 0; i < keys->table.keys.count; i++) {
        struct tp_interned key = keys->table.keys.items[i];

        written[i] = define(out, tp_cursor_over(key.bytes, key.size), &scratch);
        tp_arena_reset(&scratch);
    }
    tp_arena_deinit(&scratch);
    return written;
}

/* Writes the nodes level by level, so that parents' ids only rise and compress well. Returns the
 * id written for each. */
static uint32_t *write_callsites(struct tp_writer *out, const struct tp_profile *profile,
                                 const uint32_t *frames)
{
    const struct tp_node *nodes = profile->nodes.items;
    size_t count = profile->nodes.count;
    uint32_t *written = tp_alloc(count, sizeof *written); /* at first, each node's depth */

    for (size_t i = 1; i < count; i++)
        written[i] = written[nodes[i].parent] + 1;

    uint32_t *by_depth = tp_order_by_key(NULL, count, written, sizeof *written);

    for (size_t i = 1; i < count; i++) {
        struct tp_node node = nodes[by_depth[i]];
        struct tp_callsite callsite = {.parent = written[node.parent],
                                       .frame = frames[node.location]};

        written[by_depth[i]] = tp_define_callsite(out, &callsite);
    }
    free(by_depth);
    return written;
}

static void write_totals(struct tp_writer *out, struct tp_profile *profile, const uint32_t *threads,
                         const uint32_t *callsites)
{
    struct tp_cell *cells = profile->cells.items;

    for (size_t i = 0; i < profile->cells.count; i++) {
        cells[i].thread = threads[cells[i].thread];
        cells[i].node = callsites[cells[i].node];
    }
    tp_order_cells(&profile->cells, false);
    for (size_t i = 0; i < profile->cells.count; i++)
        tp_put_total(out, &(struct tp_total){.event_id = cells[i].event + 1,
                                             .thread_id = cells[i].thread,
                                             .callsite = cells[i].node,
                                             .count = cells[i].self.count,
                                             .weight = cells[i].self.weight,
                                             .cpu_time = cells[i].self.cpu_time});
    for (uint32_t i = 0; i < profile->events.count; i++) {
        struct tp_filtered filtered = {.event_id = i + 1,
                                       .count = profile->events.items[i].filtered};

        if (filtered.count != 0)
            tp_put_filtered(out, &filtered);
    }
}

static int compare_states(const void *left, const void *right)
{
    const struct tp_cell *a = left, *b = right;

    if (a->thread != b->thread || tp_state_of(a) != tp_state_of(b))
        return TP_COMPARE(tp_pair(a->thread, tp_state_of(a)), tp_pair(b->thread, tp_state_of(b)));
    return TP_COMPARE(tp_pair(tp_waker_of(a) - 1, a->node), tp_pair(tp_waker_of(b) - 1, b->node));
}

static void write_states(struct tp_writer *out, struct tp_profile *profile, const uint32_t *threads,
                         const uint32_t *callsites)
{
    TP_SORT(&profile->states, compare_states);
    for (size_t i = 0; i < profile->states.count; i++) {
        const struct tp_cell *cell = &profile->states.items[i];
        struct tp_state_total total = {
            .thread_id = threads[cell->thread],
            .state = tp_state_of(cell),
            .waker = tp_waker_of(cell) != 0 ? threads[tp_waker_of(cell) - 1] : 0,
            .callsite = callsites[cell->node],
            .count = cell->self.count,
            .weight = cell->self.weight,
        };

        tp_put_state_total(out, &total);
    }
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

void tp_aggregate_write(struct tp_aggregate *aggregate, struct tp_channel *channel,
                        const struct tp_loss_counters *counters)
{
    struct tp_writer *out =
        tp_writer_open(channel, &(struct tp_header){.source = TP_MERGED, .input = TP_MERGED});
    struct tp_profile *profile = &aggregate->profile;

    tp_profile_finish(profile, TP_BY_EVENT);
    for (size_t i = 0; i < profile->events.count; i++)
        tp_define_event(out, &profile->events.items[i].about);

    uint32_t *threads = write_definitions(out, &profile->thread_keys, tp_define_thread_from_key);
    uint32_t *frames = write_definitions(out, &profile->locations, tp_define_frame_from_key);
    uint32_t *callsites = write_callsites(out, profile, frames);

    write_totals(out, profile, threads, callsites);
    write_states(out, profile, threads, callsites);
    write_inputs(out, aggregate);
    tp_writer_close(out, counters, NULL);

    free(callsites);
    free(frames);
    free(threads);
}
