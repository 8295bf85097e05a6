/* Adding streams to a profile. order.c puts the result in order. */
#include "profile/profile.h"

#include "base/text.h"
#include "profile/functions.h"
#include "profile/gather.h"
#include "profile/names.h"
#include "profile/order.h"

/* Each table finds an item's index + 1 by what makes it distinct. */
struct tp_profile_index {
    struct tp_interner strings;
    struct tp_interner events;
    struct tp_interner threads;
    struct tp_interner functions;
    struct tp_children nodes; /* labelled by function */
    struct tp_map contexts;   /* event and thread, to a small number */
    struct tp_map cells;      /* that number and node */
    struct tp_buffer raw_name;
    struct tp_buffer printable_name;
};

static struct tp_profile *(*choose_profile)(struct tp_stream *stream);

static const char *keep_name(struct tp_profile_index *index, const char *name)
{
    index->printable_name.size = 0;
    tp_append_printable(&index->printable_name, name);
    return tp_intern_string(&index->strings, tp_buffer_string(&index->printable_name));
}

/* Keeps the name that has been put together in raw_name. */
static const char *keep_raw_name(struct tp_profile_index *index)
{
    const char *name = keep_name(index, tp_buffer_string(&index->raw_name));

    index->raw_name.size = 0;
    return name;
}

static uint32_t add_event(struct tp_profile *profile, const struct tp_event *event)
{
    const char *name = keep_name(profile->index, event->name[0] != '\0' ? event->name : "samples");
    const char *unit = keep_name(profile->index, event->unit);
    const uintptr_t key[] = {(uintptr_t)name, (uintptr_t)unit, event->type};
    uint32_t position = tp_intern(&profile->index->events, key, sizeof key);

    if (position > profile->events.count) {
        struct tp_event about = {.name = name, .unit = unit, .type = event->type};

        TP_PUSH(&profile->events, (struct tp_profile_event){.about = about});
    }
    tp_note_event(&profile->events.items[position - 1], event);
    return position - 1;
}

static void append_labels(struct tp_buffer *text, struct tp_texts labels)
{
    for (size_t i = 0; i < labels.count; i++) {
        tp_append_printable(text, labels.items[i]);
        tp_append_byte(text, '\n');
    }
}

/* A merged stream's threads remember their own input in a label. */
static const char *input_of(const struct tp_stream *stream, const struct tp_thread *thread)
{
    for (size_t i = 0; i < thread->labels.count; i++) {
        if (tp_starts_with(thread->labels.items[i], TP_INPUT_LABEL))
            return thread->labels.items[i] + strlen(TP_INPUT_LABEL);
    }
    return stream->header.input;
}

static uint32_t add_thread(struct tp_profile *profile, const struct tp_stream *stream,
                           const struct tp_thread *thread)
{
    struct tp_profile_index *index = profile->index;
    struct tp_profile_thread added = {.input = "", .labels = ""};

    tp_append_thread_name(&index->raw_name, thread);
    added.name = keep_raw_name(index);
    tp_append_process_name(&index->raw_name, thread);
    added.process = keep_raw_name(index);
    if (!profile->by_thread_name) {
        append_labels(&index->raw_name, stream->header.labels);
        append_labels(&index->raw_name, thread->labels);
        added.labels = tp_intern_string(&index->strings, tp_buffer_string(&index->raw_name));
        index->raw_name.size = 0;
        added.input = keep_name(index, input_of(stream, thread));
        added.pid = thread->pid;
        added.tid = thread->tid;
        added.is_main = thread->is_main;
    }

    const uintptr_t key[] = {
        (uintptr_t)added.name,   (uintptr_t)added.process, (uintptr_t)added.input,
        (uintptr_t)added.labels, (uint32_t)added.pid,      (uint32_t)added.tid,
        added.is_main,
    };
    uint32_t position = tp_intern(&index->threads, key, sizeof key);
    if (position > profile->threads.count)
        TP_PUSH(&profile->threads, added);
    return position - 1;
}

static uint32_t add_function(struct tp_profile *profile, struct tp_function function)
{
    if (!profile->by_line)
        function.line = 0;

    const uintptr_t key[] = {(uintptr_t)function.name, (uintptr_t)function.binary,
                             (uintptr_t)function.file, function.line, function.type};
    uint32_t position = tp_intern(&profile->index->functions, key, sizeof key);

    if (position > profile->functions.count)
        TP_PUSH(&profile->functions, function);
    return position - 1;
}

static uint32_t add_node(struct tp_profile *profile, uint32_t parent, uint32_t function)
{
    uint32_t node = tp_child(&profile->index->nodes, parent, function);

    if (node == profile->nodes.count)
        TP_PUSH(&profile->nodes, (struct tp_node){.parent = parent, .function = function});
    return node;
}

static void add_cell(struct tp_profile *profile, const struct tp_cell *cell)
{
    uint32_t context = tp_map_number(&profile->index->contexts, tp_pair(cell->event, cell->thread));
    uint32_t position = tp_map_number(&profile->index->cells, tp_pair(context, cell->node));

    if (position > profile->cells.count)
        TP_PUSH(&profile->cells, *cell);
    else
        tp_add_amounts(&profile->cells.items[position - 1].self, &cell->self);
    tp_add_amounts(&profile->events.items[cell->event].sum, &cell->self);
}

/* What one stream's ids have become in the profile. */
struct translation {
    struct tp_profile *profile;
    const struct tp_stream *stream;
    const struct tp_lookalikes *lookalikes;
    uint32_t *events;  /* index + 1; 0 until first use */
    uint32_t *threads; /* likewise */
    uint32_t *nodes;   /* by call site */
    uint32_t *frames;  /* where the frame's functions start in `functions`, + 1 */
    TP_VEC(uint32_t) functions;
};

/* Lists the frame's own function and then those inlined into it. */
static void translate_frame(struct translation *translation, const struct tp_frame *frame)
{
    struct tp_profile *profile = translation->profile;
    struct tp_profile_index *index = profile->index;
    struct tp_function function = {
        .binary = keep_name(index, tp_mapping_of(translation->stream, frame->mapping)->name),
        .type = frame->id != 0 ? frame->type : TP_FRAME_OTHER,
    };

    tp_append_frame_name(&index->raw_name, translation->stream, frame);
    if (profile->signatures)
        tp_append_string(&index->raw_name, frame->signature);

    const char *name = keep_raw_name(index);

    translation->frames[frame->id] = (uint32_t)translation->functions.count + 1;
    for (size_t level = 0; level < tp_frame_levels(frame); level++) {
        struct tp_source_line place = tp_frame_level(frame, name, level);

        function.name = level == 0 ? name : keep_name(index, place.function);
        function.file = keep_name(index, place.file);
        function.line = place.line;
        TP_PUSH(&translation->functions, add_function(profile, function));
    }
}

/* An end mark spares each call site a look at its frame, which would miss the cache. */
static uint32_t descend(struct translation *translation, uint32_t node, uint32_t frame_id)
{
    const uint32_t end_mark = UINT32_MAX;
    uint32_t *starts = translation->frames;

    if (starts[frame_id] == 0) {
        const struct tp_frame *frame = tp_lookalike_of(translation->lookalikes, frame_id);

        if (starts[frame->id] == 0) {
            translate_frame(translation, frame);
            TP_PUSH(&translation->functions, end_mark);
        }
        starts[frame_id] = starts[frame->id];
    }

    const uint32_t *function = &translation->functions.items[starts[frame_id] - 1];
    for (; *function != end_mark; function++)
        node = add_node(translation->profile, node, *function);
    return node;
}

/* Makes nodes for the call sites that have weight, and for their callers. */
static void translate_callsites(struct translation *translation,
                                const struct tp_gathering *gathering)
{
    const struct tp_stream *stream = translation->stream;
    uint32_t last = stream->defined[TP_KIND_CALLSITE];
    bool *needed = tp_weighted_callsites(gathering);

    for (uint32_t id = 1; id <= last; id++) {
        const struct tp_callsite *callsite = tp_callsite_of(stream, id);

        if (needed[id])
            translation->nodes[id] =
                descend(translation, translation->nodes[callsite->parent], callsite->frame);
    }
    free(needed);
}

static void translate_total(struct translation *translation, const struct tp_total *total)
{
    struct tp_profile *profile = translation->profile;
    const struct tp_stream *stream = translation->stream;
    const struct tp_event *event = tp_event_of(stream, total->event_id);
    uint32_t *event_position = &translation->events[total->event_id];
    uint32_t *thread_position = &translation->threads[total->thread_id];

    if (*event_position == 0)
        *event_position = add_event(profile, event) + 1;
    if (*thread_position == 0)
        *thread_position = add_thread(profile, stream, tp_thread_of(stream, total->thread_id)) + 1;

    struct tp_cell cell = {
        .event = *event_position - 1,
        .thread = *thread_position - 1,
        .node =
            total->callsite != 0 ? translation->nodes[total->callsite] : descend(translation, 0, 0),
        .self = tp_amounts_of(total, event, profile->true_wall_time),
    };
    add_cell(profile, &cell);
}

static void prepare(struct tp_profile *profile)
{
    if (profile->index != NULL)
        return;
    profile->index = TP_NEW(struct tp_profile_index);
    TP_PUSH(&profile->nodes, (struct tp_node){0});
}

static void add_coverage(struct tp_profile *profile, const struct tp_coverage *coverage)
{
    for (size_t i = 0; i < coverage->inputs.count; i++) {
        TP_PUSH(&profile->recordings, keep_name(profile->index, coverage->inputs.items[i].name));
        profile->recording_count += coverage->inputs.items[i].count;
    }
    profile->duration = tp_sum(profile->duration, tp_covered_duration(coverage));
}

static void add_stream(const struct tp_gathering *gathering)
{
    const struct tp_stream *stream = gathering->stream;
    struct tp_profile *profile = choose_profile(gathering->stream);
    struct translation translation = {
        .profile = profile,
        .stream = stream,
        .lookalikes = &gathering->lookalikes,
        .events = tp_table_by_id(stream, TP_KIND_EVENT),
        .threads = tp_table_by_id(stream, TP_KIND_THREAD),
        .nodes = tp_table_by_id(stream, TP_KIND_CALLSITE),
        .frames = tp_table_by_id(stream, TP_KIND_FRAME),
    };

    prepare(profile);
    TP_RESERVE(&translation.functions, stream->defined[TP_KIND_FRAME]);
    for (uint32_t id = 1; id <= stream->defined[TP_KIND_EVENT]; id++)
        translation.events[id] = add_event(profile, tp_event_of(stream, id)) + 1;
    translate_callsites(&translation, gathering);
    for (size_t i = 0; i < gathering->totals.rows.count; i++)
        translate_total(&translation, &gathering->totals.rows.items[i]);

    TP_PUSH(&profile->inputs, keep_name(profile->index, stream->header.input));
    add_coverage(profile, &gathering->coverage);

    free(translation.events);
    free(translation.threads);
    free(translation.nodes);
    free(translation.frames);
    free(translation.functions.items);
}

const struct tp_stage *tp_profile_stage(struct tp_profile *(*choose)(struct tp_stream *stream))
{
    choose_profile = choose;
    return tp_gathering_stage(add_stream, TP_KEEP_LOOKALIKES);
}

static void drop_lookups(struct tp_profile *profile)
{
    struct tp_profile_index *index = profile->index;

    tp_interner_deinit(&index->events);
    tp_interner_deinit(&index->threads);
    tp_interner_deinit(&index->functions);
    tp_children_deinit(&index->nodes);
    tp_map_deinit(&index->contexts);
    tp_map_deinit(&index->cells);
    tp_buffer_deinit(&index->raw_name);
    tp_buffer_deinit(&index->printable_name);
}

void tp_profile_finish(struct tp_profile *profile)
{
    prepare(profile);
    drop_lookups(profile);
    tp_order_profile(profile);
}

void tp_profile_deinit(struct tp_profile *profile)
{
    if (profile->index != NULL) {
        drop_lookups(profile);
        tp_interner_deinit(&profile->index->strings);
    }
    free(profile->index);
    free(profile->events.items);
    free(profile->threads.items);
    free(profile->functions.items);
    free(profile->nodes.items);
    free(profile->cells.items);
    free(profile->inputs.items);
    free(profile->recordings.items);
    *profile = (struct tp_profile){0};
}
