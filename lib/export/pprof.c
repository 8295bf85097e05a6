#include "export/pprof.h"

#include "base/text.h"
#include "profile/coverage.h"
#include "profile/functions.h"
#include "profile/label_text.h"
#include "profile/names.h"
#include "profile/weights.h"

/* The vectors hold the export's ids by the stream's, with 0 for those not needed so far. */
struct input {
    struct tp_pprof_export *exporter;
    struct tp_stream *stream;
    struct tp_totals totals;
    struct tp_coverage coverage;

    TP_VEC(uint32_t) locations;
    TP_VEC(uint32_t) nodes;
    TP_VEC(uint32_t) label_sets;
    TP_VEC(uint32_t) events;

    TP_VEC(uint32_t) path;
    TP_VEC(struct tp_pprof_label) labels;
    struct tp_map label_positions; /* by the address of the key, while a set is being made */
    struct tp_buffer name;
    struct tp_buffer text;
    struct tp_buffer location;
};

static struct tp_pprof_export *destination;

static const char *intern(struct input *input, const char *text)
{
    input->text.size = 0;
    tp_append_printable(&input->text, text);
    return tp_intern_string(&input->exporter->strings, tp_buffer_string(&input->text));
}

/* Interns what was appended to `name`, and empties that. */
static const char *intern_name(struct input *input)
{
    const char *name = intern(input, tp_buffer_string(&input->name));

    input->name.size = 0;
    return name;
}

static struct tp_pprof_line line_of(struct input *input, const struct tp_frame *frame,
                                    const char *name, size_t level)
{
    struct tp_source_line place = tp_frame_level(frame, name, level);
    struct tp_pprof_function function = {
        .name = intern(input, place.function),
        .system_name = intern(input, level == 0 ? frame->original_name : ""),
        .file = intern(input, place.file),
    };

    /* pprof shortens a name that equals the system name. */
    if (function.system_name == function.name)
        function.system_name = intern(input, "");
    return (struct tp_pprof_line){function, place.line};
}

static uint32_t intern_location(struct input *input, const struct tp_frame *frame)
{
    const struct tp_mapping *mapping = tp_mapping_of(input->stream, frame->mapping);
    struct tp_pprof_location location = {
        .mapping = {.file = intern(input, mapping->name),
                    .build_id = intern(input, mapping->build_id),
                    .start = mapping->start,
                    .limit = mapping->end,
                    .offset = mapping->exact_offset},
        .address = frame->rel_pc + mapping->start - mapping->exact_offset - mapping->load_bias,
        .line_count = tp_frame_levels(frame),
    };

    tp_append_frame_name(&input->name, input->stream, frame);
    if (input->exporter->view->signatures)
        tp_append_string(&input->name, frame->signature);

    const char *name = intern_name(input);

    input->location.size = 0;
    tp_append(&input->location, &location, sizeof location);
    for (size_t level = location.line_count; level-- > 0;) {
        struct tp_pprof_line line = line_of(input, frame, name, level);

        tp_append(&input->location, &line, sizeof line);
    }
    return tp_intern(&input->exporter->locations, input->location.bytes, input->location.size);
}

static uint32_t child_node(struct input *input, uint32_t parent, uint32_t frame)
{
    struct tp_pprof_export *exporter = input->exporter;
    uint32_t *location = &input->locations.items[frame];

    if (*location == 0)
        *location = intern_location(input, tp_frame_of(input->stream, frame));

    uint32_t id = tp_map_number(&exporter->node_ids, tp_pair(parent, *location));

    if (id > exporter->nodes.count)
        TP_PUSH(&exporter->nodes, (struct tp_pprof_node){parent, *location});
    return id;
}

static uint32_t node_of(struct input *input, uint32_t callsite)
{
    if (callsite == 0)
        return child_node(input, 0, 0); /* the blank frame is [unknown] */

    for (; callsite != 0 && input->nodes.items[callsite] == 0;
         callsite = tp_callsite_of(input->stream, callsite)->parent)
        TP_PUSH(&input->path, callsite);

    uint32_t node = input->nodes.items[callsite];

    while (input->path.count > 0) {
        callsite = input->path.items[--input->path.count];
        node = child_node(input, node, tp_callsite_of(input->stream, callsite)->frame);
        input->nodes.items[callsite] = node;
    }
    return node;
}

static int compare_keys(const void *a, const void *b)
{
    return strcmp(((const struct tp_pprof_label *)a)->key, ((const struct tp_pprof_label *)b)->key);
}

/* pprof wants one label for each key, so the later wins. It has no empty labels. */
static void set_label(struct input *input, const char *key, const char *text, int64_t number)
{
    struct tp_pprof_label label = {intern(input, key), intern(input, text), number};

    if (text[0] == '\0' && number == 0)
        return;

    uint32_t position = tp_map_number(&input->label_positions, (uintptr_t)label.key);

    TP_EXTEND(&input->labels, position);
    input->labels.items[position - 1] = label;
}

static void set_labels(struct input *input, struct tp_texts pairs)
{
    for (size_t i = 0; i < pairs.count; i++) {
        const char *value = tp_split_label(&input->name, pairs.items[i]);

        set_label(input, intern_name(input), value, 0);
    }
}

static uint32_t intern_labels(struct input *input, const struct tp_thread *thread)
{
    input->labels.count = 0;
    set_label(input, "input", input->stream->header.input, 0);
    tp_append_thread_name(&input->name, thread);
    set_label(input, "thread", intern_name(input), 0);
    set_label(input, "tid", "", thread->tid);
    set_label(input, "process", thread->process, 0);
    set_label(input, "pid", "", thread->pid);
    set_labels(input, input->stream->header.labels);
    set_labels(input, thread->labels);

    tp_map_deinit(&input->label_positions);
    TP_RESERVE(&input->labels, 1);
    TP_SORT(&input->labels, compare_keys);
    return tp_intern(&input->exporter->label_sets, input->labels.items,
                     input->labels.count * sizeof *input->labels.items);
}

static uint32_t labels_of(struct input *input, uint32_t thread)
{
    if (input->label_sets.items[thread] == 0)
        input->label_sets.items[thread] = intern_labels(input, tp_thread_of(input->stream, thread));
    return input->label_sets.items[thread];
}

/* Events are alike if their name, type and unit are. Returns an index. */
static uint32_t add_event(struct input *input, const struct tp_event *row)
{
    struct tp_pprof_export *exporter = input->exporter;
    struct tp_event about = *row;

    about.name = intern(input, row->name[0] != '\0' ? row->name : "samples");
    about.unit = intern(input, row->unit);

    uintptr_t key[] = {(uintptr_t)about.name, about.type, (uintptr_t)about.unit};
    uint32_t id = tp_intern(&exporter->event_keys, key, sizeof key);

    if (id > exporter->events.count)
        TP_PUSH(&exporter->events, (struct tp_profile_event){.about = about});

    struct tp_profile_event *event = &exporter->events.items[id - 1];

    event->about.has_weight |= row->has_weight;
    event->about.has_cpu |= row->has_cpu;
    event->about.appearances |= row->appearances;
    event->about.preferred |= row->preferred;
    event->inputs_without_weight += !row->has_weight;
    event->inputs_without_cpu += !row->has_cpu;
    return id - 1;
}

static uint32_t event_of(struct input *input, uint32_t id)
{
    if (input->events.items[id] == 0)
        input->events.items[id] = add_event(input, tp_event_of(input->stream, id)) + 1;
    return input->events.items[id] - 1;
}

static void add_total(struct input *input, const struct tp_total *total)
{
    struct tp_pprof_export *exporter = input->exporter;
    struct tp_pprof_cell cell = {.labels = labels_of(input, total->thread_id),
                                 .node = node_of(input, total->callsite),
                                 .event = event_of(input, total->event_id)};
    uint32_t id = tp_intern(&exporter->cells, &cell, sizeof cell);
    struct tp_amounts amounts = {total->count, total->weight, total->cpu_time};
    const struct tp_event *event = tp_event_of(input->stream, total->event_id);

    if (exporter->view->weight == TP_WEIGHT_WALL && event->type == TP_EVENT_CALLS &&
        !event->has_weight)
        amounts.weight = 0; /* it is CPU time, which stands in only by default */
    TP_EXTEND(&exporter->amounts, id);
    tp_add_amounts(&exporter->amounts.items[id - 1], &amounts);
    tp_add_amounts(&exporter->events.items[cell.event].sum, &amounts);
}

static void add_span(struct input *input)
{
    struct tp_pprof_export *exporter = input->exporter;
    const struct tp_header *header = &input->stream->header;
    int64_t start = tp_sum(header->origin, input->coverage.hull.start);

    tp_coverage_finish(&input->coverage, input->stream);
    exporter->duration = tp_sum(exporter->duration, tp_covered_duration(&input->coverage));
    if (input->coverage.hull.known && tp_equal(header->clock, "realtime") && start > 0)
        exporter->start = exporter->start == 0 ? start : TP_MIN(exporter->start, start);
}

static bool open_input(void *state, struct tp_stream *stream, TP_UNUSED struct tp_error *err)
{
    struct input *input = state;

    input->exporter = destination;
    input->stream = stream;
    return true;
}

static bool note_spans(void *state, const struct tp_batch *batch, TP_UNUSED struct tp_error *err)
{
    tp_coverage_add(&((struct input *)state)->coverage, batch);
    return true;
}

static bool sum_weights(void *state, const struct tp_batch *batch, TP_UNUSED struct tp_error *err)
{
    struct input *input = state;

    for (size_t row = 0; row < batch->count; row++) {
        struct tp_total total = tp_weight_at(batch, row);

        tp_totals_add(&input->totals, &total);
    }
    return true;
}

static bool end_input(void *state, TP_UNUSED struct tp_error *err)
{
    struct input *input = state;
    const uint32_t *defined = input->stream->defined;

    TP_EXTEND(&input->locations, (size_t)defined[TP_KIND_FRAME] + 1);
    TP_EXTEND(&input->nodes, (size_t)defined[TP_KIND_CALLSITE] + 1);
    TP_EXTEND(&input->label_sets, (size_t)defined[TP_KIND_THREAD] + 1);
    TP_EXTEND(&input->events, (size_t)defined[TP_KIND_EVENT] + 1);
    for (uint32_t id = 1; id <= defined[TP_KIND_EVENT]; id++)
        event_of(input, id);
    for (size_t i = 0; i < input->totals.rows.count; i++)
        add_total(input, &input->totals.rows.items[i]);
    add_span(input);
    return true;
}

static void close_input(void *state)
{
    struct input *input = state;

    tp_totals_deinit(&input->totals);
    tp_coverage_deinit(&input->coverage);
    free(input->locations.items);
    free(input->nodes.items);
    free(input->label_sets.items);
    free(input->events.items);
    free(input->path.items);
    free(input->labels.items);
    tp_buffer_deinit(&input->name);
    tp_buffer_deinit(&input->text);
    tp_buffer_deinit(&input->location);
}

const struct tp_stage *tp_pprof_export_stage(struct tp_pprof_export *exporter)
{
    static const struct tp_stage stage = {
        .state_size = sizeof(struct input),
        .keeps = TP_KINDS(EVENT) | TP_KINDS(THREAD) | TP_KINDS(MAPPING) | TP_KINDS(FRAME) |
                 TP_KINDS(CALLSITE),
        .open = open_input,
        .handlers =
            {
                [TP_KIND_SPAN] = note_spans,
                [TP_KIND_MERGED_INPUT] = note_spans,
                [TP_KIND_SLICE] = sum_weights,
                [TP_KIND_SAMPLE] = sum_weights,
                [TP_KIND_TOTAL] = sum_weights,
            },
        .otherwise = tp_refuse_unresolved,
        .end = end_input,
        .close = close_input,
    };

    destination = exporter;
    return &stage;
}

void tp_pprof_export_deinit(struct tp_pprof_export *exporter)
{
    tp_interner_deinit(&exporter->strings);
    tp_interner_deinit(&exporter->locations);
    tp_interner_deinit(&exporter->label_sets);
    free(exporter->nodes.items);
    tp_map_deinit(&exporter->node_ids);
    tp_interner_deinit(&exporter->cells);
    free(exporter->amounts.items);
    free(exporter->events.items);
    tp_interner_deinit(&exporter->event_keys);
}
