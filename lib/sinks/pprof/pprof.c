#include "sinks/pprof/pprof.h"

#include "base/text.h"
#include "model/event_name.h"
#include "model/functions.h"
#include "model/label_text.h"
#include "model/names.h"
#include "model/weights.h"
#include "profile/gather.h"

/* The arrays hold the export's ids by the stream's, with 0 for those not needed so far. */
struct input {
    struct tp_pprof_export *exporter;
    struct tp_stream *stream;

    uint32_t *locations;
    uint32_t *nodes;
    uint32_t *label_sets;
    uint32_t *events;

    TP_VEC(uint32_t) path;
    TP_VEC(struct tp_pprof_label) labels;
    struct tp_map label_positions; /* by the address of the key, while a set is being made */
    struct tp_buffer name;
    struct tp_buffer text;
    struct tp_buffer location;
};

/* The state of a gathering stage, with more at its end. */
struct reading {
    struct tp_gathering gathering;
    struct tp_pprof_facts facts;
};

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
        .start_line = place.start_line,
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
    uint32_t *location = &input->locations[frame];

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

    for (; callsite != 0 && input->nodes[callsite] == 0;
         callsite = tp_callsite_of(input->stream, callsite)->parent)
        TP_PUSH(&input->path, callsite);

    uint32_t node = input->nodes[callsite];

    while (input->path.count > 0) {
        callsite = input->path.items[--input->path.count];
        node = child_node(input, node, tp_callsite_of(input->stream, callsite)->frame);
        input->nodes[callsite] = node;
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
    set_label(input, "tid", "", tp_exported_tid(thread));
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
    if (input->label_sets[thread] == 0)
        input->label_sets[thread] = intern_labels(input, tp_thread_of(input->stream, thread));
    return input->label_sets[thread];
}

/* Events are alike if their name, type and unit are. Returns an index. */
static uint32_t add_event(struct input *input, const struct tp_event *row)
{
    struct tp_pprof_export *exporter = input->exporter;
    struct tp_event about = *row;
    char *summed_name = tp_summed_event_name(row->name, exporter->view->event);

    about.name = intern(input, summed_name);
    free(summed_name);
    about.unit = intern(input, row->unit);

    uintptr_t key[] = {(uintptr_t)about.name, about.type, (uintptr_t)about.unit};
    uint32_t id = tp_intern(&exporter->event_keys, key, sizeof key);

    if (id > exporter->events.count)
        TP_PUSH(&exporter->events, (struct tp_profile_event){.about = about});

    struct tp_profile_event *event = &exporter->events.items[id - 1];

    tp_note_event(event, row);
    event->about.period = TP_MAX(event->about.period, row->period);
    return id - 1;
}

static uint32_t event_of(struct input *input, uint32_t id)
{
    if (input->events[id] == 0)
        input->events[id] = add_event(input, tp_event_of(input->stream, id)) + 1;
    return input->events[id] - 1;
}

static void add_total(struct input *input, const struct tp_total *total)
{
    struct tp_pprof_export *exporter = input->exporter;
    struct tp_pprof_cell cell = {.labels = labels_of(input, total->thread_id),
                                 .node = node_of(input, total->callsite),
                                 .event = event_of(input, total->event_id)};
    uint32_t id = tp_intern(&exporter->cells, &cell, sizeof cell);
    struct tp_amounts amounts = tp_amounts_of(total, tp_event_of(input->stream, total->event_id));

    TP_EXTEND(&exporter->amounts, id);
    tp_add_amounts(&exporter->amounts.items[id - 1], &amounts);
    tp_add_amounts(&exporter->events.items[cell.event].sum, &amounts);
}

static void input_deinit(struct input *input)
{
    free(input->locations);
    free(input->nodes);
    free(input->label_sets);
    free(input->events);
    free(input->path.items);
    free(input->labels.items);
    tp_buffer_deinit(&input->name);
    tp_buffer_deinit(&input->text);
    tp_buffer_deinit(&input->location);
}

static bool add_stream(void *state, struct tp_error *err)
{
    if (!tp_gathering_stage.end(state, err))
        return false;

    const struct tp_gathering *gathering = state;
    struct tp_stream *stream = gathering->stream;
    struct tp_pprof_export *destination = stream->context;
    struct input input = {
        .exporter = destination,
        .stream = stream,
        .locations = tp_table_by_id(stream, TP_KIND_FRAME),
        .nodes = tp_table_by_id(stream, TP_KIND_CALLSITE),
        .label_sets = tp_table_by_id(stream, TP_KIND_THREAD),
        .events = tp_table_by_id(stream, TP_KIND_EVENT),
    };

    for (uint32_t id = 1; id <= stream->defined[TP_KIND_EVENT]; id++) {
        uint32_t index = event_of(&input, id);

        tp_add_filtered(&destination->events.items[index].filtered, gathering, id);
    }
    for (size_t i = 0; i < gathering->totals.rows.count; i++)
        add_total(&input, &gathering->totals.rows.items[i]);
    tp_pprof_add_to_heading(&destination->heading, gathering,
                            &((const struct reading *)gathering)->facts);
    input_deinit(&input);
    return true;
}

static bool note_facts(void *state, const struct tp_batch *batch, TP_UNUSED struct tp_error *err)
{
    struct tp_pprof_export *destination = batch->stream->context;
    struct reading *reading = state;

    tp_pprof_note_facts(&reading->facts, batch, &destination->strings);
    return true;
}

struct tp_stage tp_pprof_export_stage(struct tp_pprof_export *exporter)
{
    struct tp_stage stage = tp_gathering_stage;

    stage.context = exporter;
    stage.state_size = sizeof(struct reading);
    stage.handlers[TP_KIND_FACT] = note_facts;
    stage.end = add_stream;
    return stage;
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
