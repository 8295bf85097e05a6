#include "profile/summing.h"

#include "base/platform.h"
#include "profile/location.h"

/* With this many frames or call sites, a sink is about to fill some MiB with tables. */
enum { MANY_FRAMES = 1 << 15, MANY_CALLSITES = 1 << 16 };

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
    if (summing->profile->by_time && batch->schema->kind == TP_KIND_SAMPLE) {
        tp_split_samples(&summing->weights, batch);
    } else if (summing->profile->by_time && batch->schema->kind == TP_KIND_SLICE) {
        tp_split_slices(&summing->weights, &summing->splitter, batch);
    } else {
        for (size_t row = 0; row < batch->count; row++) {
            struct tp_cell cell = tp_cell_of_total(tp_weight_at(batch, row));

            tp_cells_add(&summing->weights, &cell);
        }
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

/* At the stream's end */

static uint32_t *table_by_id(const struct tp_stream *stream, enum tp_kind kind)
{
    return tp_alloc((size_t)stream->defined[kind] + 1, sizeof(uint32_t));
}

static void mark_callsites(uint32_t *has_weight, const struct tp_cells *cells)
{
    for (size_t i = 0; i < cells->count; i++)
        has_weight[cells->items[i].node] = true;
}

/* Adds the call sites that have weight at or below them, and returns each one's node. A location
 * can depend on facts that come last in a stream, so this waits for the end. */
static uint32_t *add_locations(const struct tp_summing *summing)
{
    struct tp_profile *profile = summing->profile;
    const struct tp_stream *stream = summing->stream;
    uint32_t *nodes = table_by_id(stream, TP_KIND_CALLSITE);  /* at first, whether one is needed */
    uint32_t *locations = table_by_id(stream, TP_KIND_FRAME); /* index + 1 */

    mark_callsites(nodes, &summing->weights);

    bool needs_unknown = nodes[0] && !profile->as_recorded;

    mark_callsites(nodes, &summing->states.cells);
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
        nodes[id] = tp_add_node(&profile->nodes, nodes[callsite->parent], *location - 1);
    }
    if (needs_unknown)
        nodes[0] = tp_add_node(&profile->nodes, 0, tp_profile_add_location(profile, stream, 0));
    free(locations);
    return nodes;
}

uint32_t tp_add_stackless_node(struct tp_profile *profile, bool is_running)
{
    struct tp_function function = {
        .name = tp_profile_name(profile, is_running ? "[running]" : "[waiting]"),
        .binary = profile->no_name,
        .file = profile->no_name,
        .scope = profile->no_name,
        .type = profile->by_function_name ? 0 : TP_FRAME_OTHER,
    };

    return tp_add_node(&profile->nodes, 0,
                       profile->locations.make != NULL
                           ? tp_add_named_location(profile, function.name)
                           : tp_profile_add_function(profile, function));
}

static uint32_t event_index(struct tp_summing *summing, uint32_t id)
{
    if (summing->events[id] == 0)
        summing->events[id] =
            tp_profile_add_event(summing->profile, tp_event_of(summing->stream, id)) + 1;
    return summing->events[id] - 1;
}

static uint32_t thread_index(struct tp_summing *summing, uint32_t id)
{
    if (summing->threads[id] == 0)
        summing->threads[id] = tp_profile_add_thread(summing->profile, summing->stream, id) + 1;
    return summing->threads[id] - 1;
}

static void join_axes(struct tp_summing *summing)
{
    struct tp_cells *tables[] = {&summing->weights, &summing->states.cells,
                                 &summing->profile->cells, &summing->profile->states};
    struct tp_time_axis axis = {0};

    for (size_t i = 0; i < TP_COUNT_OF(tables); i++)
        tp_axis_join(&axis, tables[i]->axis);
    for (size_t i = 0; i < TP_COUNT_OF(tables); i++)
        tp_cells_set_axis(tables[i], axis);
}

static void move_weights(struct tp_summing *summing)
{
    struct tp_profile *profile = summing->profile;

    for (size_t i = 0; i < summing->weights.count; i++) {
        struct tp_cell *cell = &summing->weights.items[i];
        const struct tp_event *event = tp_event_of(summing->stream, cell->event);

        /* Where an event has no weight, its rows hold a substitute, such as CPU time for wall time.
         * That must not be added to the true weights of other inputs. */
        if (!event->has_weight && event->type != TP_EVENT_INSTRUCTIONS && !profile->as_recorded)
            cell->self.weight = 0;
        cell->event = event_index(summing, cell->event);
        cell->thread = thread_index(summing, cell->thread);
        cell->node = summing->nodes[cell->node];
        tp_add_amounts(&profile->events.items[cell->event].sum, &cell->self);
    }
    tp_cells_take(&profile->cells, &summing->weights);
}

static void add_states_event(struct tp_summing *summing)
{
    struct tp_profile *profile = summing->profile;
    struct tp_timed_events stand_ins = summing->states.stand_ins;
    const struct tp_event about = {.name = TP_STATES_EVENT,
                                   .type = TP_EVENT_STATES,
                                   .unit = TP_NANOSECONDS,
                                   .has_weight = stand_ins.waiting == 0 || stand_ins.running != 0,
                                   .has_cpu = true};
    uint32_t event = tp_profile_add_event(profile, &about);

    profile->inputs_with_states++;
    for (size_t i = 0; i < summing->states.cells.count; i++) {
        struct tp_cell cell = summing->states.cells.items[i];
        bool is_running = tp_state_of(&cell) == TP_STATE_TOTAL_RUNNING;

        if (tp_is_nothing(&cell.self))
            continue;
        cell.event = event;
        cell.thread = thread_index(summing, cell.thread);
        cell.node =
            cell.node != 0 ? summing->nodes[cell.node] : tp_add_stackless_node(profile, is_running);
        tp_cells_add(&profile->cells, &cell);
        tp_add_amounts(&profile->events.items[event].sum, &cell.self);
    }
}

/* Returns, by thread id, the id under which its states are shown. A shared row keeps its own, since
 * its threads may have gone on to different names. */
static uint32_t *shown_thread_ids(const struct tp_summing *summing)
{
    uint32_t *ids = table_by_id(summing->stream, TP_KIND_THREAD);

    for (uint32_t id = summing->stream->defined[TP_KIND_THREAD]; id > 0; id--) {
        uint32_t previous = tp_thread_of(summing->stream, id)->previous;

        if (ids[id] == 0)
            ids[id] = id;
        if (summing->profile->joins_renames && previous != 0 && previous < id &&
            !tp_thread_of(summing->stream, previous)->shared)
            ids[previous] = ids[id];
    }
    return ids;
}

static void add_states(struct tp_summing *summing)
{
    struct tp_profile *profile = summing->profile;
    uint32_t *shown_ids = shown_thread_ids(summing);

    if (!profile->as_recorded)
        add_states_event(summing);
    for (size_t i = 0; i < summing->states.cells.count; i++) {
        struct tp_cell cell = summing->states.cells.items[i];
        uint32_t waker = shown_ids[tp_waker_of(&cell)];

        if (tp_is_nothing(&cell.self))
            continue;
        cell.event =
            tp_state_key(tp_state_of(&cell), waker != 0 ? thread_index(summing, waker) + 1 : 0);
        cell.thread = thread_index(summing, shown_ids[cell.thread]);
        cell.node = profile->as_recorded ? summing->nodes[cell.node] : 0;
        tp_cells_add(&profile->states, &cell);
    }
    free(shown_ids);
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
        tp_stream_states_settle(&summing->states, stream, &summing->weights);
    summing->events = table_by_id(stream, TP_KIND_EVENT);
    summing->threads = table_by_id(stream, TP_KIND_THREAD);
    summing->nodes = profile->locations.make != NULL ? add_locations(summing)
                                                     : tp_function_tree_take_nodes(&summing->tree);

    TP_EXTEND(&summing->filtered, (size_t)stream->defined[TP_KIND_EVENT] + 1);
    for (uint32_t id = 1; id <= stream->defined[TP_KIND_EVENT]; id++) {
        uint32_t index = event_index(summing, id);
        struct tp_profile_event *event = &profile->events.items[index];

        event->filtered = tp_sum(event->filtered, summing->filtered.items[id]);
    }
    join_axes(summing);
    move_weights(summing);
    if (summing->states.are_recorded)
        add_states(summing);
    tp_coverage_finish(&summing->coverage, stream);
    if (!profile->as_recorded)
        list_input(summing);
}

void tp_summing_close(void *state)
{
    struct tp_summing *summing = state;

    tp_coverage_deinit(&summing->coverage);
    tp_cells_deinit(&summing->weights);
    tp_slice_splitter_deinit(&summing->splitter);
    tp_cells_deinit(&summing->states.cells);
    free(summing->states.open_waits.items);
    free(summing->filtered.items);
    tp_function_tree_deinit(&summing->tree);
    free(summing->nodes);
    free(summing->events);
    free(summing->threads);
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
