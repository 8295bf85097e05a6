#include "filters/merge/aggregate.h"

#include "filters/merge/extra.h"
#include "filters/merge/keys.h"
#include "model/names.h"
#include "profile/gather.h"

static const struct tp_cause dropped_events = {
    .name = "merge_dropped_events",
    .severity = TP_NOTE,
    .message = "rows of instruction trace, of which only the totals are kept",
};

static const struct tp_cause dropped_kinds = {
    .name = "merge_dropped_kinds",
    .severity = TP_WARNING,
    .message = "rows of kinds that are not built in, which only a merge without --aggregate keeps",
};

struct input {
    struct tp_gathering gathering; /* first, since the gathering stage is given the same state */
    struct tp_interner extras;     /* the distinct results of tp_pack_extra_cells() */
    TP_VEC(uint32_t) frame_extras; /* by frame id: one of those, or 0 */
};

static uint32_t intern_key(const struct tp_aggregate *aggregate, struct tp_interner *table)
{
    return tp_intern(table, aggregate->key.bytes, aggregate->key.size);
}

static uint32_t add_event(struct tp_aggregate *aggregate, const struct tp_stream *stream,
                          uint32_t id)
{
    tp_make_event_key(&aggregate->key, tp_event_of(stream, id));
    return intern_key(aggregate, &aggregate->events);
}

static uint32_t add_thread(struct tp_aggregate *aggregate, const struct tp_stream *stream,
                           uint32_t id)
{
    struct tp_thread thread = *tp_thread_of(stream, id);

    aggregate->name.size = 0;
    tp_append_thread_name(&aggregate->name, &thread); /* its id goes, so that becomes its name */
    thread.name = tp_buffer_string(&aggregate->name);
    thread.labels = tp_gather_labels(&aggregate->labels, stream, &thread, &aggregate->options);
    tp_make_thread_key(&aggregate->key, &thread);
    return intern_key(aggregate, &aggregate->threads);
}

/* Where JIT code lay, and in which tier, differs from run to run. So does the path of its mapping,
 * which often holds a pid; a name in brackets does not. */
static void keep_only_name_and_source(struct tp_placed_frame *placed)
{
    const char *cache = placed->mapping.name[0] == '[' ? placed->mapping.name : "[jit]";

    placed->frame.rel_pc = 0;
    placed->frame.tier = "";
    placed->mapping = (struct tp_mapping){.name = cache, .type = TP_MAPPING_JIT, .build_id = ""};
    placed->has_mapping = true;
}

static struct tp_interned extra_cells_of(const struct input *input, uint32_t frame)
{
    uint32_t id = frame < input->frame_extras.count ? input->frame_extras.items[frame] : 0;

    return id != 0 ? input->extras.keys.items[id - 1] : (struct tp_interned){"", 0};
}

static uint32_t add_frame(struct tp_aggregate *aggregate, const struct tp_stream *stream,
                          uint32_t id)
{
    struct tp_placed_frame placed = tp_without_randomisation(stream, *tp_frame_of(stream, id));

    if (placed.frame.type == TP_FRAME_JIT && placed.frame.name[0] != '\0')
        keep_only_name_and_source(&placed);
    tp_make_frame_key(&aggregate->key, &placed, extra_cells_of(stream->state, id));
    return intern_key(aggregate, &aggregate->frames);
}

static uint32_t add_node(struct tp_aggregate *aggregate, uint32_t parent, uint32_t frame)
{
    uint32_t id = tp_map_number(&aggregate->children, tp_pair(parent, frame));

    if (id > aggregate->nodes.count) {
        uint32_t depth = parent != 0 ? aggregate->nodes.items[parent - 1].depth + 1 : 0;

        TP_PUSH(&aggregate->nodes, (struct tp_aggregate_node){parent, frame, depth});
    }
    return id;
}

/* Returns each call site's node; 0 for those that no weight is at or below. */
static uint32_t *add_callsites(struct tp_aggregate *aggregate, const struct tp_gathering *gathering)
{
    const struct tp_stream *stream = gathering->stream;
    bool *needed = tp_weighted_callsites(gathering);
    uint32_t *nodes = tp_table_by_id(stream, TP_KIND_CALLSITE);
    uint32_t *frames = tp_table_by_id(stream, TP_KIND_FRAME);

    for (uint32_t id = 1; id <= stream->defined[TP_KIND_CALLSITE]; id++) {
        const struct tp_callsite *callsite = tp_callsite_of(stream, id);

        if (!needed[id])
            continue;
        if (frames[callsite->frame] == 0)
            frames[callsite->frame] = add_frame(aggregate, stream, callsite->frame);
        nodes[id] = add_node(aggregate, nodes[callsite->parent], frames[callsite->frame]);
    }
    free(frames);
    free(needed);
    return nodes;
}

static void add_input(struct tp_aggregate *aggregate, const struct tp_merged_input *input)
{
    const char *name = aggregate->options.keeps_inputs ? input->name : TP_MERGED;
    uint32_t id = tp_intern(&aggregate->input_names, name, strlen(name));

    TP_EXTEND(&aggregate->inputs, id);

    struct tp_merged_input *sum = &aggregate->inputs.items[id - 1];
    sum->name = tp_interned(&aggregate->input_names, id);
    sum->count += input->count;
    sum->end = tp_sum(sum->end, tp_difference(input->end, input->start));
}

static bool add_stream(void *state, struct tp_error *err)
{
    if (!tp_gathering_stage.end(state, err))
        return false;

    const struct tp_gathering *gathering = state;
    struct tp_aggregate *aggregate = gathering->stream->context;
    const struct tp_stream *stream = gathering->stream;
    uint32_t *nodes = add_callsites(aggregate, gathering);
    uint32_t *threads = tp_table_by_id(stream, TP_KIND_THREAD);
    uint32_t *events = tp_table_by_id(stream, TP_KIND_EVENT);

    for (uint32_t id = 1; id <= stream->defined[TP_KIND_EVENT]; id++) {
        events[id] = add_event(aggregate, stream, id);
        TP_EXTEND(&aggregate->filtered, (size_t)events[id] + 1);
        tp_add_filtered(&aggregate->filtered.items[events[id]], gathering, id);
    }
    for (size_t i = 0; i < gathering->totals.rows.count; i++) {
        struct tp_total total = gathering->totals.rows.items[i];

        if (threads[total.thread_id] == 0)
            threads[total.thread_id] = add_thread(aggregate, stream, total.thread_id);
        total.thread_id = threads[total.thread_id];
        total.event_id = events[total.event_id];
        total.callsite = nodes[total.callsite];
        tp_totals_add(&aggregate->totals, &total);
    }
    for (size_t i = 0; i < gathering->coverage.inputs.count; i++)
        add_input(aggregate, &gathering->coverage.inputs.items[i]);
    free(events);
    free(threads);
    free(nodes);
    return true;
}

static bool keep_extra_cells(struct input *input, const struct tp_batch *frames,
                             struct tp_error *err)
{
    struct tp_aggregate *aggregate = frames->stream->context;
    const struct tp_schema *schema = frames->schema;

    if (schema->column_count == schema->known_count)
        return true;
    for (size_t i = schema->known_count; i < schema->column_count; i++) {
        if (!tp_schema_declare(aggregate->frame_schema, &aggregate->arena, schema->columns[i].name,
                               schema->columns[i].notation, err))
            return false;
    }
    TP_EXTEND(&input->frame_extras, (size_t)frames->stream->defined[TP_KIND_FRAME] + 1);
    for (size_t row = 0; row < frames->count; row++) {
        tp_pack_extra_cells(&aggregate->key, frames, row);
        if (aggregate->key.size > 0)
            input->frame_extras.items[tp_frame_at(frames, row).id] =
                intern_key(aggregate, &input->extras);
    }
    return true;
}

static bool on_batch(void *state, const struct tp_batch *batch, struct tp_error *err)
{
    const struct tp_schema *schema = batch->schema;
    struct tp_losses *losses = &batch->stream->losses;

    if (schema->kind == TP_KIND_UNKNOWN) {
        tp_lose_because(losses, &dropped_kinds, batch->count, "%s", schema->name);
        return true;
    }
    tp_count_dropped_columns(batch, schema->kind == TP_KIND_FRAME);
    if (schema->kind == TP_KIND_FRAME)
        return keep_extra_cells(state, batch, err);
    if (tp_gathering_stage.handlers[schema->kind] != NULL)
        return tp_gathering_stage.handlers[schema->kind](state, batch, err);
    if (schema->role == TP_ROLE_EVENT)
        tp_lose(losses, &dropped_events, batch->count);
    return tp_refuse_unmergeable(batch, err);
}

static void on_close(void *state)
{
    struct input *input = state;

    tp_gathering_stage.close(state);
    tp_interner_deinit(&input->extras);
    free(input->frame_extras.items);
}

struct tp_stage tp_aggregate_stage(struct tp_aggregate *aggregate)
{
    aggregate->frame_schema = tp_schema_create(&aggregate->arena, tp_schemas[TP_KIND_FRAME].name);
    return (struct tp_stage){
        .context = aggregate,
        .state_size = sizeof(struct input),
        .keeps = tp_gathering_stage.keeps,
        .open = tp_gathering_stage.open,
        .otherwise = on_batch,
        .end = add_stream,
        .close = on_close,
    };
}

void tp_aggregate_deinit(struct tp_aggregate *aggregate)
{
    tp_interner_deinit(&aggregate->events);
    free(aggregate->filtered.items);
    tp_interner_deinit(&aggregate->threads);
    tp_interner_deinit(&aggregate->frames);
    tp_map_deinit(&aggregate->children);
    free(aggregate->nodes.items);
    tp_totals_deinit(&aggregate->totals);
    tp_interner_deinit(&aggregate->input_names);
    free(aggregate->inputs.items);
    tp_arena_deinit(&aggregate->arena);
    tp_buffer_deinit(&aggregate->key);
    tp_buffer_deinit(&aggregate->name);
    tp_label_set_deinit(&aggregate->labels);
}
