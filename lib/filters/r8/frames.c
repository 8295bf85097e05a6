#include "filters/r8/frames.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/text.h"
#include "filters/r8/lookup.h"
#include "filters/r8/signatures.h"

/* Android marks a compiled method that shares its code with others. */
#define SHARED_CODE_SUFFIX " [DEDUPED]"

/* Recent versions of R8 put this and the map's id in place of each class's source file. */
#define MAP_ID_PREFIX "r8-map-id-"

enum {
    LONGEST_OBFUSCATED_NAME = 2,
    POOR_FIT_PERCENT = 25, /* even the right map lacks some, such as other apps' code */
};

static const struct tp_cause malformed = {
    .name = "r8_malformed_line",
    .severity = TP_WARNING,
    .message = "{#line} of the mapping file could not be read, so some names may stay obfuscated: "
               "{detail}.",
};
static const struct tp_cause poor_fit = {
    .name = "r8_poor_fit",
    .severity = TP_WARNING,
    .message = "the mapping file fits poorly: {detail}. Check that it is from the build that was "
               "traced.",
    .uncounted = true};
static const struct tp_cause other_build = {
    .name = "r8_other_build",
    .severity = TP_WARNING,
    .message = "{#frame} {stays|stay} obfuscated, because the mapping file is from another build: "
               "{detail}. Pass that of the traced build with --r8-map.",
};
static const struct tp_cause ambiguous = {
    .name = "r8_ambiguous_method",
    .severity = TP_NOTE,
    .message = "{#frame} got only {its|their} class name back, because several methods share the "
               "obfuscated name.",
};

const struct tp_option tp_r8_options[] = {
    {.spec = &tp_r8_map_option, TP_FIELD(struct tp_r8_file, path)},
    {0},
};

bool tp_r8_load(struct tp_r8_file *file, struct tp_losses *losses, struct tp_error *err)
{
    if (file->path == NULL)
        return true;

    struct tp_source *source = tp_source_open(file->path, err);

    if (source == NULL)
        return false;

    bool good = tp_r8_map_read(&file->map, source, err) && tp_source_finish(source, NULL, err);
    if (good && file->map.classes.count == 0)
        good = tp_fail_in(err, file->path, "the mapping file is empty: it lists no class");
    tp_source_close(source);
    tp_lose_because(losses, &malformed, file->map.malformed_lines, "%s, first at line %" PRIu64,
                    file->path, file->map.first_malformed_line);
    return good;
}

/* A frame's name is `CLASS.NAME`, or in older simpleperf recordings a whole declaration. */
struct frame_name {
    struct tp_r8_declaration parts;
    bool has_types;
    const char *suffix;
};

static struct frame_name split_frame_name(const char *name)
{
    struct frame_name split = {.suffix = ""};
    struct tp_r8_text text = tp_r8_text_of(name);

    if (tp_ends_with(name, SHARED_CODE_SUFFIX)) {
        split.suffix = SHARED_CODE_SUFFIX;
        text.size -= strlen(SHARED_CODE_SUFFIX);
    }
    split.has_types = tp_r8_parse_declaration(text, &split.parts);
    if (!split.has_types)
        tp_r8_split_name(text, &split.parts.class_name, &split.parts.name);
    return split;
}

/* Returns what has gathered in `text`, as a string that lasts until the next frame. */
static const char *take_text(struct tp_r8_restorer *restorer)
{
    const char *text = tp_arena_strdup(&restorer->arena, tp_buffer_string(&restorer->text));

    restorer->text.size = 0;
    return text;
}

/* The declaration in the source, as far as the answer tells it. Unless the answer `is_sole`, its
 * types are still the frame's. */
static struct tp_r8_declaration restored_parts(const struct frame_name *name,
                                               const struct tp_r8_answer *answer)
{
    struct tp_r8_declaration parts = name->parts;

    if (answer->is_sole)
        return answer->function->declaration;
    if (answer->function != NULL) {
        parts.class_name = answer->function->declaration.class_name;
        parts.name = answer->function->declaration.name;
    } else if (answer->owner != NULL) {
        parts.class_name = answer->owner->original;
    }
    return parts;
}

static const char *restored_name(struct tp_r8_restorer *restorer, const struct frame_name *name,
                                 const struct tp_r8_declaration *parts, bool has_original_types)
{
    if (name->has_types)
        tp_r8_append_declaration(&restorer->text, parts,
                                 has_original_types ? NULL : &restorer->file->map);
    else
        tp_r8_append_full_name(&restorer->text, parts);
    tp_append_string(&restorer->text, name->suffix);
    return take_text(restorer);
}

static const char *restored_signature(struct tp_r8_restorer *restorer, const char *signature,
                                      const struct tp_r8_answer *answer)
{
    if (answer->is_sole)
        tp_r8_append_descriptor(&restorer->text, &answer->function->declaration, NULL);
    else
        tp_r8_append_restored_descriptor(&restorer->text, signature, &restorer->file->map);
    return take_text(restorer);
}

/* Lists the calls that were inlined at the frame's line, outermost first. */
static void add_inlined_calls(struct tp_r8_restorer *restorer, const struct tp_r8_answer *answer,
                              struct tp_frame *frame)
{
    size_t count = (size_t)(answer->function - answer->chain->functions);
    const char **names = tp_arena_alloc(&restorer->arena, count * sizeof *names);
    const char **files = tp_arena_alloc(&restorer->arena, count * sizeof *files);
    uint64_t *lines = tp_arena_alloc(&restorer->arena, count * sizeof *lines);

    for (size_t i = 0; i < count; i++) {
        const struct tp_r8_function *inlined = answer->function - 1 - i;
        const char *file = tp_r8_source_file(&restorer->file->map, inlined->declaration.class_name);

        tp_r8_append_full_name(&restorer->text, &inlined->declaration);
        names[i] = take_text(restorer);
        files[i] = file == NULL ? "" : file;
        lines[i] = tp_r8_source_line(answer->chain, inlined, frame->line);
    }
    frame->inline_names = (struct tp_texts){names, count};
    frame->inline_files = (struct tp_texts){files, count};
    frame->inline_lines = (struct tp_numbers){lines, count};
}

static bool is_short_word(struct tp_r8_text name)
{
    return name.size <= LONGEST_OBFUSCATED_NAME && name.size > 0 &&
           isalpha((unsigned char)name.start[0]);
}

/* A map leaves out what was not renamed, so only a name that looks obfuscated counts as missing. */
static bool looks_obfuscated(const struct tp_r8_declaration *parts, bool is_class_listed)
{
    struct tp_r8_text package;
    struct tp_r8_text simple_name;

    if (is_class_listed)
        return is_short_word(parts->name);
    tp_r8_split_name(parts->class_name, &package, &simple_name);
    return is_short_word(simple_name);
}

static void count_fit(struct tp_r8_restorer *restorer, const struct frame_name *name,
                      const struct tp_r8_answer *answer, bool is_renamed)
{
    restorer->listed += answer->owner != NULL;
    if (answer->has_method) {
        restorer->fitting += is_renamed;
        restorer->ambiguous += answer->function == NULL;
    } else if (looks_obfuscated(&name->parts, answer->owner != NULL) &&
               restorer->unfitting++ == 0) {
        tp_r8_append_full_name(&restorer->first_unfitting, &name->parts);
    }
}

static void restore_place(struct tp_r8_restorer *restorer, const struct tp_r8_answer *answer,
                          struct tp_r8_text class_name, struct tp_frame *frame)
{
    const char *file = tp_r8_source_file(&restorer->file->map, class_name);

    if (file != NULL)
        frame->file = file;
    if (answer->chain == NULL)
        return;

    /* A frame with a signature is a whole traced method, and its line merely where that starts. */
    if (frame->signature[0] == '\0' && answer->function > answer->chain->functions)
        add_inlined_calls(restorer, answer, frame);
    frame->line = tp_r8_source_line(answer->chain, answer->function, frame->line);
}

/* Some versions of R8 write only the id's first digits in the map. */
static bool names_other_map(const struct tp_r8_restorer *restorer, const struct tp_frame *frame)
{
    const char *mark = restorer->file->map.id != NULL ? strstr(frame->file, MAP_ID_PREFIX) : NULL;

    return mark != NULL && !tp_starts_with(mark + strlen(MAP_ID_PREFIX), restorer->file->map.id);
}

void tp_r8_restore_frame(struct tp_r8_restorer *restorer, struct tp_frame *frame)
{
    const char *obfuscated = frame->name;

    if (restorer->file->path == NULL)
        return;
    if (names_other_map(restorer, frame)) {
        restorer->foreign++;
        return;
    }
    restorer->frames++;

    struct frame_name name = split_frame_name(obfuscated);

    /* A frame with an original name is demangled, or was restored by an earlier run. */
    if (frame->type == TP_FRAME_KERNEL || frame->original_name[0] != '\0' ||
        name.parts.class_name.size == 0)
        return;

    tp_arena_reset(&restorer->arena);
    if (name.has_types)
        tp_r8_append_descriptor(&restorer->text, &name.parts, NULL);

    const char *descriptor = name.has_types ? take_text(restorer) : frame->signature;
    struct tp_r8_answer answer =
        tp_r8_look_up(&restorer->file->map, &name.parts, descriptor, frame->line);

    if (answer.owner != NULL) {
        struct tp_r8_declaration parts = restored_parts(&name, &answer);

        restore_place(restorer, &answer, parts.class_name, frame);
        frame->name = restored_name(restorer, &name, &parts, answer.is_sole);
        frame->original_name = obfuscated;
    }
    if (frame->signature[0] != '\0')
        frame->signature = restored_signature(restorer, frame->signature, &answer);
    count_fit(restorer, &name, &answer, !tp_equal(frame->name, obfuscated));
}

void tp_r8_report(struct tp_r8_restorer *restorer, struct tp_losses *losses)
{
    uint64_t obfuscated = restorer->fitting + restorer->unfitting;

    tp_lose(losses, &ambiguous, restorer->ambiguous);
    if (restorer->foreign > 0)
        tp_lose_because(losses, &other_build, restorer->foreign, "%s has pg_map_id %s",
                        restorer->file->path, restorer->file->map.id);
    tp_loss_out_of(losses, &other_build, restorer->foreign + restorer->frames);
    if (restorer->unfitting * 100 > obfuscated * POOR_FIT_PERCENT)
        tp_lose_because(losses, &poor_fit, 1,
                        "%s lacks %" PRIu64 " of %" PRIu64 " obfuscated methods, such as %s",
                        restorer->file->path, restorer->unfitting, obfuscated,
                        tp_buffer_string(&restorer->first_unfitting));
    else if (restorer->frames > 0 && restorer->listed == 0)
        tp_lose_because(losses, &poor_fit, 1, "%s lists no class of the trace",
                        restorer->file->path);
}

void tp_r8_restorer_deinit(struct tp_r8_restorer *restorer)
{
    tp_buffer_deinit(&restorer->first_unfitting);
    tp_buffer_deinit(&restorer->text);
    tp_arena_deinit(&restorer->arena);
}
