#include "filters/merge/aggregate.h"

#include "filters/merge/keys.h"
#include "model/names.h"
#include "profile/summing.h"

static const struct tp_cause dropped_events = {
    .name = "merge_dropped_events",
    .severity = TP_NOTE,
    .message = "{#row} of instruction trace {was|were} dropped: --aggregate keeps only the totals.",
};

static const struct tp_cause dropped_kinds = {
    .name = "merge_dropped_kinds",
    .severity = TP_WARNING,
    .message = "{#row} of the custom kind {detail} {was|were} dropped. Merge without --aggregate "
               "to keep custom kinds.",
};

struct input {
    struct tp_summing summing;
    struct tp_interner extras;     /* the distinct results of tp_pack_extra_cells() */
    TP_VEC(uint32_t) frame_extras; /* by frame id: one of those, or 0 */
};

static void make_thread_key(void *context, struct tp_buffer *key, const struct tp_stream *stream,
                            uint32_t id)
{
    struct tp_aggregate *aggregate = context;
    struct tp_thread thread = *tp_thread_of(stream, id);

    /* Thread ids are dropped, so a thread without a name is named after its id. */
    aggregate->scratch.size = 0;
    tp_append_thread_name(&aggregate->scratch, &thread);
    thread.name = tp_buffer_string(&aggregate->scratch);
    thread.labels = tp_gather_labels(&aggregate->labels, stream, &thread, &aggregate->options);
    tp_make_thread_key(key, &thread);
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

static void make_frame_key(void *context TP_UNUSED, struct tp_buffer *key,
                           const struct tp_stream *stream, uint32_t id)
{
    struct tp_placed_frame placed = tp_without_randomisation(stream, *tp_frame_of(stream, id));

    if (placed.frame.type == TP_FRAME_JIT && placed.frame.name[0] != '\0')
        keep_only_name_and_source(&placed);
    tp_make_frame_key(key, &placed, extra_cells_of(stream->state, id));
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

static bool on_open(void *state, struct tp_stream *stream, struct tp_error *err TP_UNUSED)
{
    struct tp_aggregate *aggregate = stream->context;

    tp_summing_open(state, stream, &aggregate->profile);
    return true;
}

static bool on_end(void *state, struct tp_error *err TP_UNUSED)
{
    struct tp_summing *summing = state;

    tp_summing_end(summing);
    for (size_t i = 0; i < summing->coverage.inputs.count; i++)
        add_input(summing->stream->context, &summing->coverage.inputs.items[i]);
    return true;
}

static bool keep_extra_cells(struct input *input, const struct tp_batch *frames,
                             struct tp_error *err)
{
    struct tp_aggregate *aggregate = frames->stream->context;
    struct tp_buffer *cells = &aggregate->scratch;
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
        tp_pack_extra_cells(cells, frames, row);
        if (cells->size > 0)
            input->frame_extras.items[tp_frame_at(frames, row).id] =
                tp_intern(&input->extras, cells->bytes, cells->size);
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
    if (schema->role == TP_ROLE_EVENT && schema->kind != TP_KIND_SLICE &&
        schema->kind != TP_KIND_SAMPLE && schema->kind != TP_KIND_TOTAL &&
        !tp_holds_states(schema->kind))
        tp_lose(losses, &dropped_events, batch->count);
    return tp_refuse_unmergeable(batch, err) && tp_summing_add(state, batch, err);
}

static void on_close(void *state)
{
    struct input *input = state;

    tp_summing_close(state);
    tp_interner_deinit(&input->extras);
    free(input->frame_extras.items);
}

struct tp_stage tp_aggregate_stage(struct tp_aggregate *aggregate)
{
    aggregate->profile = (struct tp_profile){
        .as_recorded = true,
        .by_waker = true,
        .thread_keys = {.make = make_thread_key, .context = aggregate},
        .locations = {.make = make_frame_key},
    };
    aggregate->frame_schema = tp_schema_create(&aggregate->arena, tp_schemas[TP_KIND_FRAME].name);
    return (struct tp_stage){
        .context = aggregate,
        .state_size = sizeof(struct input),
        .keeps = tp_profile_stage(&aggregate->profile).keeps,
        .open = on_open,
        .otherwise = on_batch,
        .end = on_end,
        .close = on_close,
    };
}

void tp_aggregate_deinit(struct tp_aggregate *aggregate)
{
    tp_profile_deinit(&aggregate->profile);
    tp_interner_deinit(&aggregate->input_names);
    free(aggregate->inputs.items);
    tp_arena_deinit(&aggregate->arena);
    tp_buffer_deinit(&aggregate->scratch);
    tp_label_set_deinit(&aggregate->labels);
}
