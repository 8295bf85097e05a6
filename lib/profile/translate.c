/* Adding streams to a profile. Frames and call sites go in as they come, while the earlier stages
 * are still at work. Weights wait for the stream's end, and order.c drops what got none. */
#include "base/text.h"
#include "model/functions.h"
#include "profile/gather.h"
#include "profile/index.h"
#include "profile/plain_name.h"

enum { ROWS_AHEAD = 32 }; /* taking in so many call sites lasts as long as a cache miss */

struct frame_functions {
    uint32_t own;
    uint32_t inlined_end; /* in `inlined`, where they start at the end of the frame before */
    bool is_piece;        /* the compiler split it off its function */
};

/* A stream's state: what its ids have become in the profile. */
struct translation {
    struct tp_gathering gathering; /* first, since the gathering stage is given the same state */
    struct tp_profile *profile;
    struct tp_map names; /* a string of the stream to its id among the profile's */
    TP_VEC(struct frame_functions) frames; /* by id */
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
        id = tp_profile_name_id(index, name);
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
    return tp_profile_keep_raw_name(index);
}

/* Code in a binary has no ids, and only compilers of C and its kin make clones. */
static enum tp_clone make_plain(struct tp_profile_index *index, const struct tp_frame *frame,
                                const char **name)
{
    bool is_managed = frame->type == TP_FRAME_MANAGED || frame->type == TP_FRAME_JIT;
    enum tp_clone clone = TP_NO_CLONE;

    tp_append_string(&index->raw_name, *name);
    if (!is_managed && !tp_ends_with(frame->file, ".go"))
        clone = tp_strip_clone_suffixes(&index->raw_name);
    if ((frame->mapping == 0 && tp_strip_slice_ids(&index->raw_name)) || clone != TP_NO_CLONE)
        *name = tp_profile_keep_raw_name(index);
    index->raw_name.size = 0;
    return clone;
}

/* An inlined function has no symbol, nor has one from pprof; but a C file is its scope. */
static void set_scope(struct translation *translation, struct tp_function *function,
                      const char *scope)
{
    if (*scope == '\0' && tp_ends_with(function->file, ".c")) {
        scope = tp_base_name(function->file);
        function->is_copy = true;
    }
    function->scope = translate_name(translation, scope);
}

/* Returns the function at one level of a frame: 0 is its own, and the rest are inlined. */
static uint32_t translate_level(struct translation *translation, const struct tp_frame *frame,
                                size_t level, bool *is_piece)
{
    struct tp_profile *profile = translation->profile;
    struct tp_source_line place = tp_frame_level(frame, frame->name, level);
    struct tp_function function = {
        .name = level == 0 ? frame_name(translation, frame)
                           : translate_name(translation, place.function),
        .binary = profile->index->no_name,
        .file = profile->index->no_name,
        .scope = profile->index->no_name,
    };
    enum tp_clone clone =
        profile->plain_names ? make_plain(profile->index, frame, &function.name) : TP_NO_CLONE;

    *is_piece |= clone == TP_SPLIT_CLONE;
    if (!profile->by_function_name) {
        const struct tp_stream *stream = translation->gathering.stream;

        function.binary = translate_name(translation, tp_mapping_of(stream, frame->mapping)->name);
        function.file = translate_name(translation, place.file);
        function.line = profile->by_line ? place.line : 0;
        function.type = frame->type;
        function.is_copy = clone != TP_NO_CLONE;
        set_scope(translation, &function, level == 0 ? frame->scope : "");
    }
    return tp_profile_add_function(profile, function);
}

static void translate_frame(struct translation *translation, const struct tp_frame *frame)
{
    bool is_piece = false;
    uint32_t own = translate_level(translation, frame, 0, &is_piece);

    for (size_t level = 1; level < tp_frame_levels(frame); level++)
        TP_PUSH(&translation->inlined, translate_level(translation, frame, level, &is_piece));
    TP_PUSH(&translation->frames,
            (struct frame_functions){own, (uint32_t)translation->inlined.count, is_piece});
}

static bool translate_frames(void *state, const struct tp_batch *batch,
                             struct tp_error *err TP_UNUSED)
{
    tp_prefer_huge_pages_for(batch->stream);
    for (size_t row = 0; row < batch->count; row++) {
        struct tp_frame frame = tp_frame_at(batch, row);

        translate_frame(state, &frame);
    }
    return true;
}

/* A piece that is entered from its own function takes that function's place in the stack. */
static uint32_t caller_of_piece(const struct tp_profile *profile, uint32_t node, uint32_t piece)
{
    const struct tp_function *functions = profile->functions.items;
    const struct tp_node *above = &profile->nodes.items[node];
    bool is_own = node != 0 && functions[above->function].name == functions[piece].name &&
                  functions[above->function].binary == functions[piece].binary;

    return is_own ? above->parent : node;
}

/* Returns the node of a frame's innermost function, where the frame is called from `node`. */
static uint32_t descend(struct translation *translation, uint32_t node, uint32_t frame_id)
{
    const struct frame_functions *frame = &translation->frames.items[frame_id];
    uint32_t inlined_start = frame_id > 0 ? frame[-1].inlined_end : 0;

    if (frame->is_piece)
        node = caller_of_piece(translation->profile, node, frame->own);
    node = tp_profile_add_node(translation->profile, node, frame->own);
    for (uint32_t i = inlined_start; i < frame->inlined_end; i++)
        node = tp_profile_add_node(translation->profile, node, translation->inlined.items[i]);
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

    tp_prefer_huge_pages_for(batch->stream);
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
        *event_position = tp_profile_add_event(profile, event) + 1;
    if (*thread_position == 0)
        *thread_position =
            tp_profile_add_thread(profile, stream, tp_thread_of(stream, total->thread_id)) + 1;

    struct tp_cell cell = {
        .event = *event_position - 1,
        .thread = *thread_position - 1,
        .node = translation->nodes.items[total->callsite],
        .self = tp_amounts_of(total, event),
    };
    tp_profile_add_cell(profile, &cell);
}

static void add_coverage(struct tp_profile *profile, const struct tp_coverage *coverage)
{
    for (size_t i = 0; i < coverage->inputs.count; i++) {
        TP_PUSH(&profile->recordings,
                tp_profile_keep_name(profile->index, coverage->inputs.items[i].name));
        profile->recording_count += coverage->inputs.items[i].count;
    }
    profile->duration = tp_sum(profile->duration, tp_covered_duration(coverage));
}

static bool add_stream(void *state, struct tp_error *err)
{
    if (!tp_gathering_stage.end(state, err))
        return false;

    const struct tp_gathering *gathering = state;
    const struct tp_stream *stream = gathering->stream;
    struct translation *translation = stream->state;
    struct tp_profile *profile = translation->profile;

    translation->events = tp_table_by_id(stream, TP_KIND_EVENT);
    translation->threads = tp_table_by_id(stream, TP_KIND_THREAD);
    for (uint32_t id = 1; id <= stream->defined[TP_KIND_EVENT]; id++) {
        uint32_t index = tp_profile_add_event(profile, tp_event_of(stream, id));

        translation->events[id] = index + 1;
        tp_add_filtered(&profile->events.items[index].filtered, gathering, id);
    }

    /* As a parent, call site 0 was the root. Weight that has no frames is at the blank one. */
    translation->nodes.items[0] = descend(translation, 0, 0);
    TP_EXTEND(&profile->index->first_cells, profile->nodes.count);
    for (size_t i = 0; i < gathering->totals.rows.count; i++)
        translate_total(translation, &gathering->totals.rows.items[i]);

    TP_PUSH(&profile->inputs, tp_profile_keep_name(profile->index, stream->header.input));
    add_coverage(profile, &gathering->coverage);
    return true;
}

static bool start_translation(void *state, struct tp_stream *stream, struct tp_error *err)
{
    const struct tp_frame blank = {
        .name = "", .type = TP_FRAME_OTHER, .signature = "", .scope = "", .file = ""};
    struct translation *translation = state;

    if (!tp_gathering_stage.open(state, stream, err))
        return false;
    translation->profile = stream->context;
    tp_profile_prepare(translation->profile);
    translate_frame(translation, &blank);
    TP_PUSH(&translation->nodes, 0);
    return true;
}

static void stop_translation(void *state)
{
    struct translation *translation = state;

    tp_gathering_stage.close(state);
    tp_map_deinit(&translation->names);
    free(translation->frames.items);
    free(translation->inlined.items);
    free(translation->nodes.items);
    free(translation->events);
    free(translation->threads);
}

struct tp_stage tp_profile_stage(struct tp_profile *profile)
{
    struct tp_stage stage = tp_gathering_stage;

    stage.context = profile;
    stage.state_size = sizeof(struct translation);
    stage.keeps = TP_KINDS(EVENT) | TP_KINDS(THREAD) | TP_KINDS(MAPPING);
    stage.open = start_translation;
    stage.handlers[TP_KIND_FRAME] = translate_frames;
    stage.handlers[TP_KIND_CALLSITE] = translate_callsites;
    stage.end = add_stream;
    stage.close = stop_translation;
    return stage;
}
