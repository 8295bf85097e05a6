/* Adding streams to a profile. Frames and call sites go in as they come, while the earlier stages
 * are still at work. Weights wait for the stream's end, and order.c drops what got none. */
#include "profile/profile.h"

#include "base/text.h"
#include "profile/functions.h"
#include "profile/gather.h"
#include "profile/names.h"
#include "profile/order.h"

enum { ROWS_AHEAD = 32 }; /* taking in so many call sites lasts as long as a cache miss */

/* Each table finds an item's index + 1 by what makes it distinct. */
struct tp_profile_index {
    struct tp_interner strings;
    const char *no_name; /* their "" */
    struct tp_interner events;
    struct tp_interner threads;
    struct tp_interner functions;
    struct tp_children nodes;     /* labelled by function */
    struct tp_map contexts;       /* event and thread, to a small number */
    struct tp_map cells;          /* that number and node, for all but a node's first cell */
    TP_VEC(uint32_t) first_cells; /* by node */
    struct tp_buffer raw_name;
    struct tp_buffer printable_name;
};

static struct tp_profile *(*choose_profile)(struct tp_stream *stream);
static const struct tp_stage *gathering_stage;

static uint32_t name_id(struct tp_profile_index *index, const char *name)
{
    struct tp_buffer *printable = &index->printable_name;

    printable->size = 0;
    tp_append_printable(printable, name);
    return tp_intern(&index->strings, printable->bytes, printable->size);
}

static const char *keep_name(struct tp_profile_index *index, const char *name)
{
    return tp_interned(&index->strings, name_id(index, name));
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

/* Returns the index + 1 of the cell like this one, which is the next if there is none yet. */
static uint32_t cell_position(struct tp_profile *profile, const struct tp_cell *cell)
{
    struct tp_profile_index *index = profile->index;
    uint32_t next = (uint32_t)profile->cells.count + 1;
    uint32_t *first = &index->first_cells.items[cell->node];

    if (*first == 0) {
        *first = next;
        return next;
    }

    const struct tp_cell *known = &profile->cells.items[*first - 1];

    if (known->event == cell->event && known->thread == cell->thread)
        return *first;

    uint32_t context = tp_map_number(&index->contexts, tp_pair(cell->event, cell->thread));
    uint32_t position = (uint32_t)tp_map_get(&index->cells, tp_pair(context, cell->node));

    if (position != 0)
        return position;
    tp_map_set(&index->cells, tp_pair(context, cell->node), next);
    return next;
}

static void add_cell(struct tp_profile *profile, const struct tp_cell *cell)
{
    uint32_t position = cell_position(profile, cell);

    if (position > profile->cells.count)
        TP_PUSH(&profile->cells, *cell);
    else
        tp_add_amounts(&profile->cells.items[position - 1].self, &cell->self);
    tp_add_amounts(&profile->events.items[cell->event].sum, &cell->self);
}

struct frame_functions {
    uint32_t own;
    uint32_t inlined_end; /* in `inlined`, where they start at the end of the frame before */
};

/* A stream's state: what its ids have become in the profile. */
struct translation {
    struct tp_gathering gathering; /* first, since the gathering stage is given the same state */
    struct tp_profile *profile;
    struct tp_map names; /* a string of the stream to its id among the profile's */
    TP_VEC(struct frame_functions) frames;
    TP_VEC(uint32_t) inlined;
    TP_VEC(uint32_t) nodes; /* by call site */
    uint32_t *events;       /* index + 1; 0 until first use */
    uint32_t *threads;      /* likewise */
};

/* For a string that stays in place as long as the stream. Many frames share each. */
static const char *translate_name(struct translation *translation, const char *name)
{
    struct tp_profile_index *index = translation->profile->index;

    if (name[0] == '\0')
        return index->no_name;

    uint32_t id = (uint32_t)tp_map_get(&translation->names, (uintptr_t)name);

    if (id == 0) {
        id = name_id(index, name);
        tp_map_set(&translation->names, (uintptr_t)name, id);
    }
    return tp_interned(&index->strings, id);
}

static const char *frame_name(struct translation *translation, const struct tp_frame *frame)
{
    struct tp_profile_index *index = translation->profile->index;
    const char *signature = translation->profile->signatures ? frame->signature : "";

    if (frame->name[0] != '\0' && signature[0] == '\0')
        return translate_name(translation, frame->name);
    tp_append_frame_name(&index->raw_name, translation->gathering.stream, frame);
    tp_append_string(&index->raw_name, signature);
    return keep_raw_name(index);
}

static uint32_t translate_level(struct translation *translation, const struct tp_frame *frame,
                                size_t level)
{
    struct tp_profile *profile = translation->profile;
    struct tp_source_line place = tp_frame_level(frame, frame->name, level);
    struct tp_function function = {
        .name = level == 0 ? frame_name(translation, frame)
                           : translate_name(translation, place.function),
        .binary = profile->index->no_name,
        .file = profile->index->no_name,
    };

    if (!profile->by_function_name) {
        const struct tp_stream *stream = translation->gathering.stream;

        function.binary = translate_name(translation, tp_frame_binary(stream, frame));
        function.file = translate_name(translation, place.file);
        function.line = profile->by_line ? place.line : 0;
        function.type = frame->type;
    }
    return add_function(profile, function);
}

static void translate_frame(struct translation *translation, const struct tp_frame *frame)
{
    uint32_t own = translate_level(translation, frame, 0);

    for (size_t level = 1; level < tp_frame_levels(frame); level++)
        TP_PUSH(&translation->inlined, translate_level(translation, frame, level));
    TP_PUSH(&translation->frames,
            (struct frame_functions){own, (uint32_t)translation->inlined.count});
}

static bool translate_frames(void *state, const struct tp_batch *batch,
                             struct tp_error *err TP_UNUSED)
{
    tp_make_room_for(batch->stream);
    for (size_t row = 0; row < batch->count; row++) {
        struct tp_frame frame = tp_frame_at(batch, row);

        translate_frame(state, &frame);
    }
    return true;
}

static uint32_t descend(struct translation *translation, uint32_t node, uint32_t frame_id)
{
    const struct frame_functions *frame = &translation->frames.items[frame_id];

    node = add_node(translation->profile, node, frame->own);
    for (uint32_t i = frame_id > 0 ? frame[-1].inlined_end : 0; i < frame->inlined_end; i++)
        node = add_node(translation->profile, node, translation->inlined.items[i]);
    return node;
}

/* Unless it is inlined first, gcc takes this for a call with no effect and drops it. */
static TP_ALWAYS_INLINE void prefetch_callsite(const struct translation *translation,
                                               struct tp_callsite callsite)
{
    if (callsite.parent < translation->nodes.count)
        tp_prefetch_child(&translation->profile->index->nodes,
                          translation->nodes.items[callsite.parent],
                          translation->frames.items[callsite.frame].own);
}

static bool translate_callsites(void *state, const struct tp_batch *batch,
                                struct tp_error *err TP_UNUSED)
{
    struct translation *translation = state;

    tp_make_room_for(batch->stream);
    for (size_t row = 0; row < batch->count; row++) {
        struct tp_callsite callsite = tp_callsite_at(batch, row);
        uint32_t parent = translation->nodes.items[callsite.parent];

        if (row + ROWS_AHEAD < batch->count)
            prefetch_callsite(translation, tp_callsite_at(batch, row + ROWS_AHEAD));
        TP_PUSH(&translation->nodes, descend(translation, parent, callsite.frame));
    }
    return true;
}

static void translate_total(struct translation *translation, const struct tp_total *total)
{
    struct tp_profile *profile = translation->profile;
    const struct tp_stream *stream = translation->gathering.stream;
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
        .node = translation->nodes.items[total->callsite],
        .self = tp_amounts_of(total, event, profile->true_wall_time),
    };
    add_cell(profile, &cell);
}

static void prepare(struct tp_profile *profile)
{
    if (profile->index != NULL)
        return;
    profile->index = TP_NEW(struct tp_profile_index);
    profile->index->no_name = keep_name(profile->index, "");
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
    struct translation *translation = stream->state;
    struct tp_profile *profile = translation->profile;

    translation->events = tp_table_by_id(stream, TP_KIND_EVENT);
    translation->threads = tp_table_by_id(stream, TP_KIND_THREAD);
    for (uint32_t id = 1; id <= stream->defined[TP_KIND_EVENT]; id++)
        translation->events[id] = add_event(profile, tp_event_of(stream, id)) + 1;

    /* As a parent, call site 0 was the root. Weight that has no frames is at the blank one. */
    translation->nodes.items[0] = descend(translation, 0, 0);
    TP_EXTEND(&profile->index->first_cells, profile->nodes.count);
    for (size_t i = 0; i < gathering->totals.rows.count; i++)
        translate_total(translation, &gathering->totals.rows.items[i]);

    TP_PUSH(&profile->inputs, keep_name(profile->index, stream->header.input));
    add_coverage(profile, &gathering->coverage);
}

static bool start_translation(void *state, struct tp_stream *stream, struct tp_error *err)
{
    const struct tp_frame blank = {.name = "", .type = TP_FRAME_OTHER, .signature = "", .file = ""};
    struct translation *translation = state;

    if (!gathering_stage->open(state, stream, err))
        return false;
    translation->profile = choose_profile(stream);
    prepare(translation->profile);
    translate_frame(translation, &blank);
    TP_PUSH(&translation->nodes, 0);
    return true;
}

static void stop_translation(void *state)
{
    struct translation *translation = state;

    gathering_stage->close(state);
    tp_map_deinit(&translation->names);
    free(translation->frames.items);
    free(translation->inlined.items);
    free(translation->nodes.items);
    free(translation->events);
    free(translation->threads);
}

const struct tp_stage *tp_profile_stage(struct tp_profile *(*choose)(struct tp_stream *stream))
{
    static struct tp_stage stage;

    choose_profile = choose;
    gathering_stage = tp_gathering_stage(add_stream);
    stage = *gathering_stage;
    stage.state_size = sizeof(struct translation);
    stage.keeps = TP_KINDS(EVENT) | TP_KINDS(THREAD) | TP_KINDS(MAPPING);
    stage.open = start_translation;
    stage.handlers[TP_KIND_FRAME] = translate_frames;
    stage.handlers[TP_KIND_CALLSITE] = translate_callsites;
    stage.close = stop_translation;
    return &stage;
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
    free(index->first_cells.items);
    index->first_cells.items = NULL;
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
