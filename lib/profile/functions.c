#include "profile/functions.h"

#include "base/text.h"
#include "model/functions.h"
#include "profile/plain_name.h"

enum { ROWS_AHEAD = 32 }; /* adding this many call sites takes as long as a cache miss */

struct tp_frame_functions {
    uint32_t own;
    uint32_t inlined_end; /* where its inlined functions end in `inlined` */
    bool is_piece;        /* the compiler split it off its function */
};

/* Many frames share each of the stream's strings, so they are looked up by address. */
static const char *translate_name(struct tp_function_tree *tree, const char *name)
{
    if (name[0] == '\0')
        return tree->profile->no_name;

    uint32_t number = tp_map_number(&tree->name_numbers, (uintptr_t)name);

    if (number > tree->names.count)
        TP_PUSH(&tree->names, tp_profile_name(tree->profile, name));
    return tree->names.items[number - 1];
}

static const char *frame_name(struct tp_function_tree *tree, const struct tp_frame *frame)
{
    struct tp_profile *profile = tree->profile;
    const char *signature = profile->signatures ? frame->signature : "";

    if (frame->name[0] != '\0' && signature[0] == '\0')
        return translate_name(tree, frame->name);
    tp_append_frame_name(&profile->text, tree->stream, frame);
    tp_append_string(&profile->text, signature);
    return tp_profile_take_name(profile);
}

/* Ids occur only in the names of traced sections, and Java, Go and JIT code has no clones. */
static enum tp_clone make_plain(struct tp_profile *profile, const struct tp_frame *frame,
                                const char **name)
{
    bool is_managed = frame->type == TP_FRAME_MANAGED || frame->type == TP_FRAME_JIT;
    enum tp_clone clone = TP_NO_CLONE;

    if (is_managed && frame->mapping != 0)
        return TP_NO_CLONE;
    tp_append_string(&profile->text, *name);
    if (!is_managed && !tp_ends_with(frame->file, ".go"))
        clone = tp_strip_clone_suffixes(&profile->text);
    if ((frame->mapping == 0 && tp_strip_slice_ids(&profile->text)) || clone != TP_NO_CLONE)
        *name = tp_profile_take_name(profile);
    profile->text.size = 0;
    return clone;
}

/* Functions that are inlined or come from pprof have no symbol to give a scope. In C, their source
 * file serves as one. */
static void set_scope(struct tp_function_tree *tree, struct tp_function *function,
                      const char *scope)
{
    if (*scope == '\0' && tp_ends_with(function->file, ".c")) {
        scope = tp_base_name(function->file);
        function->is_copy = true;
    }
    function->scope = translate_name(tree, scope);
}

/* Returns the function at one level of a frame: 0 is its own, and the rest are inlined. */
static uint32_t translate_level(struct tp_function_tree *tree, const struct tp_frame *frame,
                                size_t level, bool *is_piece)
{
    struct tp_profile *profile = tree->profile;
    struct tp_source_line place = tp_frame_level(frame, frame->name, level);
    struct tp_function function = {
        .name = level == 0 ? frame_name(tree, frame) : translate_name(tree, place.function),
        .binary = profile->no_name,
        .file = profile->no_name,
        .scope = profile->no_name,
    };
    enum tp_clone clone =
        profile->plain_names ? make_plain(profile, frame, &function.name) : TP_NO_CLONE;

    function.name = tp_profile_shown_name(profile, function.name);
    *is_piece |= clone == TP_SPLIT_CLONE;
    if (!profile->by_function_name) {
        const struct tp_stream *stream = tree->stream;

        function.binary = translate_name(tree, tp_mapping_of(stream, frame->mapping)->name);
        function.file = translate_name(tree, place.file);
        function.line = profile->by_line ? place.line : 0;
        function.type = frame->type;
        function.is_copy = clone != TP_NO_CLONE;
        set_scope(tree, &function, level == 0 ? frame->scope : "");
    }
    return tp_profile_add_function(profile, function);
}

static void translate_frame(struct tp_function_tree *tree, const struct tp_frame *frame)
{
    bool is_piece = false;
    uint32_t own = translate_level(tree, frame, 0, &is_piece);

    for (size_t level = 1; level < tp_frame_levels(frame); level++)
        TP_PUSH(&tree->inlined, translate_level(tree, frame, level, &is_piece));
    TP_PUSH(&tree->frames,
            (struct tp_frame_functions){own, (uint32_t)tree->inlined.count, is_piece});
}

/* A split-off piece, such as f.cold, replaces its own function where that is its caller. */
static uint32_t caller_of_piece(const struct tp_profile *profile, uint32_t node, uint32_t piece)
{
    const struct tp_function *functions = profile->functions.items;
    const struct tp_node *above = &profile->nodes.items[node];
    bool is_own = node != 0 && functions[above->function].name == functions[piece].name &&
                  functions[above->function].binary == functions[piece].binary;

    return is_own ? above->parent : node;
}

/* Returns the node of a frame's innermost function, where the frame is called from `node`. */
static uint32_t descend(struct tp_function_tree *tree, uint32_t node, uint32_t frame_id)
{
    const struct tp_frame_functions *frame = &tree->frames.items[frame_id];
    uint32_t inlined_start = frame_id > 0 ? frame[-1].inlined_end : 0;

    if (frame->is_piece)
        node = caller_of_piece(tree->profile, node, frame->own);
    node = tp_add_node(&tree->profile->nodes, node, frame->own);
    for (uint32_t i = inlined_start; i < frame->inlined_end; i++)
        node = tp_add_node(&tree->profile->nodes, node, tree->inlined.items[i]);
    return node;
}

/* Unless this is inlined early, gcc sees a call with no effect and drops it. */
static TP_ALWAYS_INLINE void prefetch_callsite(const struct tp_function_tree *tree,
                                               struct tp_callsite callsite)
{
    if (callsite.parent < tree->nodes.count)
        tp_prefetch_child(&tree->profile->nodes.index, tree->profile->nodes.items,
                          (struct tp_edge){tree->nodes.items[callsite.parent],
                                           tree->frames.items[callsite.frame].own});
}

static void translate_callsites(struct tp_function_tree *tree, const struct tp_batch *batch)
{
    for (size_t row = 0; row < batch->count; row++) {
        struct tp_callsite callsite = tp_callsite_at(batch, row);
        uint32_t parent = tree->nodes.items[callsite.parent];

        if (row + ROWS_AHEAD < batch->count)
            prefetch_callsite(tree, tp_callsite_at(batch, row + ROWS_AHEAD));
        TP_PUSH(&tree->nodes, descend(tree, parent, callsite.frame));
    }
}

void tp_function_tree_init(struct tp_function_tree *tree, struct tp_profile *profile,
                           const struct tp_stream *stream)
{
    const struct tp_frame blank = {
        .name = "", .type = TP_FRAME_OTHER, .signature = "", .scope = "", .file = ""};

    *tree = (struct tp_function_tree){.profile = profile, .stream = stream};
    translate_frame(tree, &blank);
    TP_PUSH(&tree->nodes, 0);
}

void tp_function_tree_deinit(struct tp_function_tree *tree)
{
    tp_map_deinit(&tree->name_numbers);
    free(tree->names.items);
    free(tree->frames.items);
    free(tree->inlined.items);
    free(tree->nodes.items);
}

void tp_function_tree_add(struct tp_function_tree *tree, const struct tp_batch *batch)
{
    if (batch->schema->kind == TP_KIND_CALLSITE) {
        translate_callsites(tree, batch);
        return;
    }
    for (size_t row = 0; row < batch->count; row++) {
        struct tp_frame frame = tp_frame_at(batch, row);

        translate_frame(tree, &frame);
    }
}

uint32_t *tp_function_tree_take_nodes(struct tp_function_tree *tree)
{
    uint32_t *nodes = tree->nodes.items;

    /* As a parent, call site 0 was the root. As a sample's stack it is the blank frame. */
    nodes[0] = descend(tree, 0, 0);
    tree->nodes.items = NULL;
    return nodes;
}
