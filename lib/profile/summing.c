#include "profile/summing.h"

#include "base/platform.h"

/* With this many frames or call sites, a sink is about to fill some MiB with tables. */
enum { MANY_FRAMES = 1 << 14, MANY_CALLSITES = 1 << 16 };

#define HEAP_ON_HUGE_PAGES (64 * TP_MIB)

void tp_summing_open(struct tp_summing *summing, struct tp_stream *stream,
                     struct tp_profile *profile)
{
    summing->profile = profile;
    summing->stream = stream;
    tp_profile_prepare(profile);
    if (profile->locations.make == NULL)
        tp_function_tree_init(&summing->tree, profile, stream);
}

static void add_weights(struct tp_summing *summing, const struct tp_batch *batch)
{
    if (summing->profile->by_time && batch->schema->kind != TP_KIND_TOTAL) {
        tp_buckets_add(&summing->buckets, batch);
        return;
    }
    for (size_t row = 0; row < batch->count; row++) {
        struct tp_total total = tp_weight_at(batch, row);

        tp_totals_add(&summing->totals, &total);
    }
}

static void add_filtered(struct tp_summing *summing, const struct tp_batch *batch)
{
    TP_EXTEND(&summing->filtered, (size_t)batch->stream->defined[TP_KIND_EVENT] + 1);
    for (size_t row = 0; row < batch->count; row++) {
        struct tp_filtered filtered = tp_filtered_at(batch, row);
        int64_t *sum = &summing->filtered.items[filtered.event_id];

        *sum = tp_sum(*sum, filtered.count);
    }
}

bool tp_summing_add(void *state, const struct tp_batch *batch, struct tp_error *err)
{
    struct tp_summing *summing = state;
    const uint32_t *defined = batch->stream->defined;

    if (defined[TP_KIND_FRAME] >= MANY_FRAMES || defined[TP_KIND_CALLSITE] >= MANY_CALLSITES)
        tp_prefer_huge_pages(HEAP_ON_HUGE_PAGES);

    switch (batch->schema->kind) {
    case TP_KIND_FRAME:
    case TP_KIND_CALLSITE:
        if (summing->profile->locations.make == NULL)
            tp_function_tree_add(&summing->tree, batch);
        return true;
    case TP_KIND_SLICE:
    case TP_KIND_SAMPLE:
    case TP_KIND_TOTAL:
        add_weights(summing, batch);
        return true;
    case TP_KIND_THREAD_STATE:
    case TP_KIND_RUNNING_PART:
    case TP_KIND_STATE_TOTAL:
        tp_stream_states_add(&summing->states, summing->profile, batch);
        return true;
    case TP_KIND_SPAN:
    case TP_KIND_MERGED_INPUT:
        tp_coverage_add(&summing->coverage, batch);
        return true;
    case TP_KIND_FILTERED:
        add_filtered(summing, batch);
        return true;
    default:
        return tp_refuse_unresolved(NULL, batch, err);
    }
}

/* The profile's indexes, by the stream's ids. Events and threads have 1 added, so that 0 marks
 * those not met yet. */
struct indexes {
    uint32_t *events;
    uint32_t *threads;
    uint32_t *nodes;
};

static uint32_t *table_by_id(const struct tp_stream *stream, enum tp_kind kind)
{
    return tp_alloc((size_t)stream->defined[kind] + 1, sizeof(uint32_t));
}

static void mark_callsites(uint32_t *has_weight, const struct tp_totals *totals)
{
    for (size_t i = 0; i < totals->rows.count; i++)
        has_weight[totals->rows.items[i].callsite] = true;
}

/* Adds the call sites that have weight at or below them, and returns each one's node. A location
 * can depend on facts that come last in a stream, so this waits for the end. */
static uint32_t *add_locations(const struct tp_summing *summing)
{
    struct tp_profile *profile = summing->profile;
    const struct tp_stream *stream = summing->stream;
    uint32_t *nodes = table_by_id(stream, TP_KIND_CALLSITE);  /* at first, whether one is needed */
    uint32_t *locations = table_by_id(stream, TP_KIND_FRAME); /* index + 1 */

    mark_callsites(nodes, &summing->totals);
    mark_callsites(nodes, &summing->buckets.totals);

    bool needs_unknown = nodes[0] && !profile->as_recorded;

    mark_callsites(nodes, &summing->states.totals);
    mark_callsites(nodes, &summing->states.buckets.totals);
    for (uint32_t id = stream->defined[TP_KIND_CALLSITE]; id > 0; id--)
        nodes[tp_callsite_of(stream, id)->parent] |= nodes[id];
    nodes[0] = 0;
    for (uint32_t id = 1; id <= stream->defined[TP_KIND_CALLSITE]; id++) {
        const struct tp_callsite *callsite = tp_callsite_of(stream, id);
        uint32_t *location = &locations[callsite->frame];

        if (!nodes[id])
            continue;
        if (*location == 0)
            *location = tp_profile_add_location(profile, stream, callsite->frame) + 1;
        nodes[id] = tp_profile_add_node(profile, nodes[callsite->parent], *location - 1);
    }
    if (needs_unknown)
        nodes[0] = tp_profile_add_node(profile, 0, tp_profile_add_location(profile, stream, 0));
    free(locations);
    return nodes;
}

static void add_cell(const struct tp_summing *summing, const struct indexes *indexes,
                     const struct tp_total *total, uint16_t bucket)
{
    struct tp_profile *profile = summing->profile;
    const struct tp_event *event = tp_event_of(summing->stream, total->event_id);
    uint32_t *event_index = &indexes->events[total->event_id];
    uint32_t *thread_index = &indexes->threads[total->thread_id];

    if (*event_index == 0)
        *event_index = tp_profile_add_event(profile, event) + 1;
    if (*thread_index == 0)
        *thread_index = tp_profile_add_thread(profile, summing->stream, total->thread_id) + 1;

    struct tp_cell cell = {
        .event = *event_index - 1,
        .thread = *thread_index - 1,
        .node = indexes->nodes[total->callsite],
        .bucket = bucket,
        .self = {total->count, total->weight, total->cpu_time},
    };

    /* Where an event has no weight, its rows hold a substitute, such as CPU time for wall time.
     * That must not be added to the true weights of other inputs. */
    if (!event->has_weight && event->type != TP_EVENT_INSTRUCTIONS && !profile->as_recorded)
        cell.self.weight = 0;
    tp_profile_add_cell(profile, &cell);
}

/* The rows are given back as they become cells, so that a large profile is never held twice. */
static void move_totals(struct tp_summing *summing, const struct indexes *indexes)
{
    enum { ROWS_AT_A_TIME = 1 << 15 };
    struct tp_total *rows = summing->totals.rows.items;
    size_t count = summing->totals.rows.count;

    summing->totals.rows.items = NULL;
    tp_totals_deinit(&summing->totals);
    while (count-- > 0) {
        add_cell(summing, indexes, &rows[count], summing->profile->by_time ? TP_NO_BUCKET : 0);
        if (count % ROWS_AT_A_TIME == 0)
            rows = tp_resize(rows, count, sizeof *rows);
    }
    free(rows);
}

static void add_cells(struct tp_summing *summing, const struct indexes *indexes)
{
    struct tp_profile *profile = summing->profile;
    const struct tp_buckets *buckets = &summing->buckets;

    TP_EXTEND(&profile->index->first_cells, profile->nodes.count);
    if (buckets->axis.count > 0)
        tp_profile_extend_axis(profile, &buckets->axis);
    if (summing->states.buckets.axis.count > 0)
        tp_profile_extend_axis(profile, &summing->states.buckets.axis);
    for (size_t i = 0; i < buckets->totals.rows.count; i++) {
        struct tp_total total = buckets->totals.rows.items[i];
        struct tp_thread_bucket thread = buckets->threads.items[total.thread_id - 1];

        total.thread_id = thread.thread_id;
        add_cell(summing, indexes, &total, tp_bucket_at(&profile->axis, thread.time));
    }
    move_totals(summing, indexes);
}

static void list_input(const struct tp_summing *summing)
{
    struct tp_profile *profile = summing->profile;
    const struct tp_coverage *coverage = &summing->coverage;

    TP_PUSH(&profile->inputs, tp_profile_name(profile, summing->stream->header.input));
    for (size_t i = 0; i < coverage->inputs.count; i++) {
        TP_PUSH(&profile->recordings, tp_profile_name(profile, coverage->inputs.items[i].name));
        profile->recording_count += coverage->inputs.items[i].count;
    }
    profile->duration = tp_sum(profile->duration, tp_covered_duration(coverage));
}

void tp_summing_end(struct tp_summing *summing)
{
    struct tp_profile *profile = summing->profile;
    const struct tp_stream *stream = summing->stream;

    if (!profile->as_recorded)
        tp_stream_states_settle(&summing->states, stream, &summing->totals, &summing->buckets);

    struct indexes indexes = {
        .events = table_by_id(stream, TP_KIND_EVENT),
        .threads = table_by_id(stream, TP_KIND_THREAD),
        .nodes = profile->locations.make != NULL ? add_locations(summing)
                                                 : tp_function_tree_take_nodes(&summing->tree),
    };

    TP_EXTEND(&summing->filtered, (size_t)stream->defined[TP_KIND_EVENT] + 1);
    for (uint32_t id = 1; id <= stream->defined[TP_KIND_EVENT]; id++) {
        uint32_t index = tp_profile_add_event(profile, tp_event_of(stream, id));
        struct tp_profile_event *event = &profile->events.items[index];

        event->filtered = tp_sum(event->filtered, summing->filtered.items[id]);
        indexes.events[id] = index + 1;
    }
    add_cells(summing, &indexes);
    tp_profile_add_states(profile, &summing->states, stream, indexes.nodes, indexes.threads);
    tp_coverage_finish(&summing->coverage, stream);
    if (!profile->as_recorded)
        list_input(summing);
    free(indexes.events);
    free(indexes.threads);
    free(indexes.nodes);
}

void tp_summing_close(void *state)
{
    struct tp_summing *summing = state;

    tp_coverage_deinit(&summing->coverage);
    tp_totals_deinit(&summing->totals);
    tp_buckets_deinit(&summing->buckets);
    tp_stream_states_deinit(&summing->states);
    free(summing->filtered.items);
    tp_function_tree_deinit(&summing->tree);
}

static bool on_open(void *state, struct tp_stream *stream, struct tp_error *err TP_UNUSED)
{
    tp_summing_open(state, stream, stream->context);
    return true;
}

static bool on_end(void *state, struct tp_error *err TP_UNUSED)
{
    tp_summing_end(state);
    return true;
}

struct tp_stage tp_profile_stage(struct tp_profile *profile)
{
    struct tp_stage stage = {
        .context = profile,
        .state_size = sizeof(struct tp_summing),
        .keeps = TP_KINDS(EVENT) | TP_KINDS(THREAD) | TP_KINDS(MAPPING),
        .open = on_open,
        .otherwise = tp_summing_add,
        .end = on_end,
        .close = tp_summing_close,
    };

    if (profile != NULL && profile->locations.make != NULL)
        stage.keeps |= TP_KINDS(FRAME) | TP_KINDS(CALLSITE);
    return stage;
}
