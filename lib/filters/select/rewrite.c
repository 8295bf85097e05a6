#include "filters/select/rewrite.h"

#include "filters/select/art.h"
#include "model/functions.h"

/* Functions are numbered from 1, by name and signature. */
struct tp_frame_marks {
    uint32_t shown;    /* the frame in the output; 0 if all of it is hidden */
    uint32_t tail;     /* the same without its first function; 0 if there is no other */
    uint32_t first;    /* the first function that is shown */
    uint32_t last;     /* and the last */
    uint32_t function; /* its own, shown or not */
    enum tp_art_role role;
    bool focused;
    bool ignored;
};

/* A stack in the output. */
struct stack {
    uint32_t callsite;
    uint32_t removed;
    uint32_t last;        /* its innermost function */
    uint32_t interpreted; /* the method of its last frame outside ART, if that is interpreted */
};

struct tp_site_marks {
    struct stack plain;
    struct stack before_java; /* without the ART frames that it ends in */
    enum tp_art_role role;
    bool in_java; /* it ends in a Java frame, or in ART frames that one has called */
    bool focused;
    bool ignored;
};

struct levels {
    struct tp_source_line *items;
    size_t count;
    bool has_own; /* the first is the frame's own function */
};

static struct levels levels_of(struct tp_rewrite *rewrite, const struct tp_frame *frame)
{
    struct levels levels = {.count = tp_frame_levels(frame), .has_own = true};

    rewrite->name.size = 0;
    tp_append_frame_name(&rewrite->name, rewrite->stream, frame);
    tp_arena_reset(&rewrite->scratch);
    levels.items = tp_arena_alloc(&rewrite->scratch, levels.count * sizeof *levels.items);

    const char *name = tp_arena_strdup(&rewrite->scratch, tp_buffer_string(&rewrite->name));

    for (size_t i = 0; i < levels.count; i++)
        levels.items[i] = tp_frame_level(frame, name, i);
    return levels;
}

static bool matches_path(struct tp_patterns *patterns, const char *path)
{
    return path[0] != '\0' && tp_patterns_match(patterns, path);
}

static bool matches_level(struct tp_patterns *patterns, const struct tp_source_line *level)
{
    return tp_patterns_match(patterns, level->function) || matches_path(patterns, level->file);
}

static bool matches_frame(struct tp_patterns *patterns, struct levels levels, const char *binary)
{
    for (size_t i = 0; i < levels.count; i++) {
        if (matches_level(patterns, &levels.items[i]))
            return true;
    }
    return matches_path(patterns, binary);
}

static uint32_t number_function(struct tp_rewrite *rewrite, const char *name, const char *signature)
{
    rewrite->name.size = 0;
    tp_append(&rewrite->name, name, strlen(name) + 1);
    tp_append_string(&rewrite->name, signature);
    return tp_intern(&rewrite->functions, rewrite->name.bytes, rewrite->name.size);
}

/* Takes the hidden and the repeated functions out of *levels. */
static void drop_hidden_functions(struct tp_rewrite *rewrite, const struct tp_frame *frame,
                                  struct levels *levels, struct tp_frame_marks *marks)
{
    struct tp_criteria *criteria = rewrite->criteria;
    size_t kept = 0;

    for (size_t i = 0; i < levels->count; i++) {
        const struct tp_source_line *level = &levels->items[i];
        uint32_t function =
            number_function(rewrite, level->function, i == 0 ? frame->signature : "");

        if (matches_level(&criteria->hide, level) ||
            (criteria->folds_recursion && function == marks->last)) {
            levels->has_own = levels->has_own && i != 0;
            continue;
        }
        if (kept == 0)
            marks->first = function;
        marks->last = function;
        levels->items[kept++] = *level;
    }
    levels->count = kept;
}

/* Writes the frame at `row` with these functions in place of its own, and sets *id. */
static bool write_frame(struct tp_rewrite *rewrite, const struct tp_batch *batch, size_t row,
                        struct levels levels, uint32_t *id, struct tp_error *err)
{
    struct tp_frame frame = tp_frame_at(batch, row);
    size_t count = levels.count - 1;
    const char **names = tp_arena_alloc(&rewrite->scratch, count * sizeof *names);
    const char **files = tp_arena_alloc(&rewrite->scratch, count * sizeof *files);
    uint64_t *lines = tp_arena_alloc(&rewrite->scratch, count * sizeof *lines);
    uint64_t *start_lines = tp_arena_alloc(&rewrite->scratch, count * sizeof *start_lines);

    if (!levels.has_own) {
        frame.name = levels.items[0].function;
        frame.file = levels.items[0].file;
        frame.line = levels.items[0].line;
        frame.start_line = levels.items[0].start_line;
        frame.signature = frame.original_name = "";
    }
    for (size_t i = 0; i < count; i++) {
        names[i] = levels.items[i + 1].function;
        files[i] = levels.items[i + 1].file;
        lines[i] = levels.items[i + 1].line;
        start_lines[i] = levels.items[i + 1].start_line;
    }
    frame.inline_names = (struct tp_texts){names, count};
    frame.inline_files = (struct tp_texts){files, count};
    frame.inline_lines = (struct tp_numbers){lines, count};
    frame.inline_start_lines = (struct tp_numbers){start_lines, count};
    *id = tp_define_frame(rewrite->stream->out, &frame);
    return tp_carry(TP_KIND_FRAME, batch, row, err);
}

static struct tp_frame_marks mark_frame(struct tp_rewrite *rewrite, const struct tp_frame *frame,
                                        struct levels *levels)
{
    struct tp_criteria *criteria = rewrite->criteria;
    const struct tp_mapping *mapping = tp_mapping_of(rewrite->stream, frame->mapping);
    struct tp_frame_marks marks = {
        .function = number_function(rewrite, levels->items[0].function, frame->signature),
        .role = criteria->hides_art ? tp_art_role_of(frame, mapping) : TP_ART_ROLE_NONE,
        .focused = matches_frame(&criteria->focus, *levels, mapping->name),
        .ignored = matches_frame(&criteria->ignore, *levels, mapping->name),
    };

    if (matches_path(&criteria->hide, mapping->name))
        levels->count = 0;
    drop_hidden_functions(rewrite, frame, levels, &marks);
    return marks;
}

static bool rewrite_frame(struct tp_rewrite *rewrite, const struct tp_batch *batch, size_t row,
                          struct tp_error *err)
{
    struct tp_frame frame = tp_frame_at(batch, row);
    struct levels levels = levels_of(rewrite, &frame);
    struct tp_frame_marks *marks = &rewrite->frames.items[frame.id];

    *marks = mark_frame(rewrite, &frame, &levels);

    /* Even a hidden frame is passed on, because rows of unknown kinds may refer to it. */
    if (!tp_forward_row(batch, row, err))
        return false;
    if (levels.count == tp_frame_levels(&frame))
        marks->shown = tp_renumbered(rewrite->stream, TP_KIND_FRAME, frame.id);
    else if (levels.count > 0 && !write_frame(rewrite, batch, row, levels, &marks->shown, err))
        return false;
    if (!rewrite->criteria->folds_recursion || levels.count < 2)
        return true;

    struct levels tail = {.items = levels.items + 1, .count = levels.count - 1};

    return write_frame(rewrite, batch, row, tail, &marks->tail, err);
}

bool tp_rewrite_frames(struct tp_rewrite *rewrite, const struct tp_batch *batch,
                       struct tp_error *err)
{
    TP_EXTEND(&rewrite->frames, (size_t)batch->stream->defined[TP_KIND_FRAME] + 1);
    for (size_t row = 0; row < batch->count; row++) {
        if (!rewrite_frame(rewrite, batch, row, err))
            return false;
    }
    return true;
}

static struct stack skip_frame(struct stack stack)
{
    stack.removed++;
    return stack;
}

static struct stack add_frame(struct tp_rewrite *rewrite, struct stack stack,
                              const struct tp_frame_marks *frame)
{
    bool replaces_caller = frame->role == TP_ART_ROLE_JIT && frame->function == stack.interpreted;
    bool recurs = rewrite->criteria->folds_recursion && frame->first == stack.last;
    uint32_t shown = recurs ? frame->tail : frame->shown;

    stack.interpreted = frame->role == TP_ART_ROLE_INTERPRETED ? frame->function : 0;
    if (replaces_caller || frame->first == 0 || (recurs && shown == 0))
        return skip_frame(stack);
    stack.callsite =
        tp_callsite_child(&rewrite->written, rewrite->stream->out, stack.callsite, shown);
    stack.last = frame->last;
    return stack;
}

/* Whether an ART frame stays can depend on its callees, so each call site has both outcomes. */
static void extend_stacks(struct tp_rewrite *rewrite, struct tp_site_marks *site,
                          const struct tp_site_marks *parent, const struct tp_frame_marks *frame)
{
    site->role = frame->role;
    if (frame->role == TP_ART_ROLE_RUNTIME || frame->role == TP_ART_ROLE_TRAMPOLINE) {
        site->in_java = parent->in_java;
        site->before_java = parent->role == TP_ART_ROLE_TRAMPOLINE
                                ? add_frame(rewrite, parent->before_java, frame)
                                : skip_frame(parent->before_java);
        site->plain = site->in_java ? site->before_java : add_frame(rewrite, parent->plain, frame);
        return;
    }
    site->in_java = frame->role != TP_ART_ROLE_NONE;
    site->plain = add_frame(rewrite, site->in_java ? parent->before_java : parent->plain, frame);
    site->before_java = site->plain;
}

static bool is_wanted(const struct tp_criteria *criteria, bool focused, bool ignored)
{
    return !ignored && (focused || !tp_patterns_given(&criteria->focus));
}

static bool rewrite_callsite(struct tp_rewrite *rewrite, const struct tp_batch *batch, size_t row,
                             struct tp_error *err)
{
    struct tp_callsite callsite = tp_callsite_at(batch, row);
    const struct tp_frame_marks *frame = &rewrite->frames.items[callsite.frame];
    const struct tp_site_marks *parent = &rewrite->sites.items[callsite.parent];
    struct tp_site_marks *site = &rewrite->sites.items[callsite.id];
    struct tp_stack_result *result = &rewrite->results.items[callsite.id];

    site->focused = parent->focused || frame->focused;
    site->ignored = parent->ignored || frame->ignored;
    result->wanted = is_wanted(rewrite->criteria, site->focused, site->ignored);
    result->callsite = callsite.id;
    if (!tp_removes_frames(rewrite->criteria))
        return true;

    uint32_t written_before = rewrite->written.children.newest;

    extend_stacks(rewrite, site, parent, frame);
    result->callsite = site->plain.callsite;
    result->removed = site->plain.removed;
    result->hidden =
        result->removed > (site->in_java ? parent->before_java : parent->plain).removed;
    result->wanted = result->wanted && result->callsite != 0;
    tp_renumber(rewrite->stream, TP_KIND_CALLSITE, callsite.id, result->callsite);
    return rewrite->written.children.newest == written_before ||
           tp_carry(TP_KIND_CALLSITE, batch, row, err);
}

bool tp_rewrite_callsites(struct tp_rewrite *rewrite, const struct tp_batch *batch,
                          struct tp_error *err)
{
    size_t count = (size_t)batch->stream->defined[TP_KIND_CALLSITE] + 1;

    TP_EXTEND(&rewrite->sites, count);
    TP_EXTEND(&rewrite->results, count);
    for (size_t row = 0; row < batch->count; row++) {
        if (!rewrite_callsite(rewrite, batch, row, err))
            return false;
    }
    return tp_removes_frames(rewrite->criteria) || tp_forward(batch, err);
}

/* Sinks show both the blank frame and the empty stack as [unknown], so that is their name here. */
void tp_rewrite_start(struct tp_rewrite *rewrite)
{
    struct tp_criteria *criteria = rewrite->criteria;
    const struct tp_frame blank = {.name = "", .signature = "", .file = ""};
    struct levels levels = levels_of(rewrite, &blank);
    struct tp_frame_marks marks = mark_frame(rewrite, &blank, &levels);
    bool wanted = is_wanted(criteria, marks.focused, marks.ignored) && levels.count > 0;

    TP_PUSH(&rewrite->frames, marks);
    TP_PUSH(&rewrite->results, (struct tp_stack_result){.wanted = wanted});
    TP_EXTEND(&rewrite->sites, 1);
}

void tp_rewrite_deinit(struct tp_rewrite *rewrite)
{
    free(rewrite->results.items);
    free(rewrite->frames.items);
    free(rewrite->sites.items);
    tp_callsites_deinit(&rewrite->written);
    tp_interner_deinit(&rewrite->functions);
    tp_buffer_deinit(&rewrite->name);
    tp_arena_deinit(&rewrite->scratch);
}
