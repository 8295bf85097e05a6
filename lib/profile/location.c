#include "profile/location.h"

#include "base/text.h"
#include "model/functions.h"

static struct tp_location_line line_of(struct tp_profile *profile, const struct tp_frame *frame,
                                       const char *name, size_t level)
{
    struct tp_source_line place = tp_frame_level(frame, name, level);
    struct tp_location_function function = {
        .name = tp_profile_shown_name(profile, tp_profile_name(profile, place.function)),
        .original_name = tp_profile_name(profile, level == 0 ? frame->original_name : ""),
        .file = tp_profile_name(profile, place.file),
        .start_line = place.start_line,
    };

    /* pprof would take a name that equals the original for a mangled one, and shorten it. */
    if (function.original_name == function.name)
        function.original_name = profile->no_name;
    return (struct tp_location_line){function, place.line};
}

static void make_location(void *context, struct tp_buffer *key, const struct tp_stream *stream,
                          uint32_t frame_id)
{
    struct tp_profile *profile = context;
    const struct tp_frame *frame = tp_frame_of(stream, frame_id);
    const struct tp_mapping *mapping = tp_mapping_of(stream, frame->mapping);
    struct tp_location location = {
        .mapping = {.file = tp_profile_name(profile, mapping->name),
                    .build_id = tp_profile_name(profile, mapping->build_id),
                    .start = mapping->start,
                    .limit = mapping->end,
                    .offset = mapping->exact_offset},
        .address = frame->rel_pc + mapping->start - mapping->exact_offset - mapping->load_bias,
        .line_count = tp_frame_levels(frame),
    };

    tp_append_frame_name(&profile->text, stream, frame);
    if (profile->signatures)
        tp_append_string(&profile->text, frame->signature);

    const char *name = tp_profile_take_name(profile);

    tp_append(key, &location, sizeof location);
    for (size_t level = location.line_count; level-- > 0;) {
        struct tp_location_line line = line_of(profile, frame, name, level);

        tp_append(key, &line, sizeof line);
    }
}

uint32_t tp_add_named_location(struct tp_profile *profile, const char *name)
{
    const char *no_name = profile->no_name;
    struct tp_buffer *key = &profile->key;
    struct tp_location location = {.mapping = {.file = no_name, .build_id = no_name},
                                   .line_count = 1};
    struct tp_location_line line = {.function = {.name = tp_profile_name(profile, name),
                                                 .original_name = no_name,
                                                 .file = no_name}};

    key->size = 0;
    tp_append(key, &location, sizeof location);
    tp_append(key, &line, sizeof line);
    return tp_intern(&profile->locations.table, key->bytes, key->size) - 1;
}

enum file_kind { PROGRAM, LIBRARY, NO_FILE };

/* The program must come first, since pprof takes a profile's first mapping for the main binary.
 * Perfetto has mappings called /ERROR, for where unwinding failed, and /kernel. */
static enum file_kind kind_of(const char *file)
{
    static const char *const no_files[] = {"[", "//", "/[", "/memfd:", "/dev/"};
    static const char *const libraries[] = {".apk", ".art",  ".jar", ".ko",
                                            ".oat", ".odex", ".vdex"};

    if (file[0] == '\0' || tp_equal(file, "/ERROR") || tp_equal(file, "/kernel"))
        return NO_FILE;
    for (size_t i = 0; i < TP_COUNT_OF(no_files); i++) {
        if (tp_starts_with(file, no_files[i]))
            return NO_FILE;
    }
    for (size_t i = 0; i < TP_COUNT_OF(libraries); i++) {
        if (tp_ends_with(file, libraries[i]))
            return LIBRARY;
    }
    return strstr(tp_base_name(file), ".so") != NULL ? LIBRARY : PROGRAM;
}

static int compare_mappings(const struct tp_location_mapping *a,
                            const struct tp_location_mapping *b)
{
    if (a->file != b->file) {
        int order = TP_COMPARE(kind_of(a->file), kind_of(b->file));

        return order != 0 ? order : strcmp(a->file, b->file);
    }
    if (a->build_id != b->build_id)
        return strcmp(a->build_id, b->build_id);
    if (a->start != b->start)
        return TP_COMPARE(a->start, b->start);
    if (a->limit != b->limit)
        return TP_COMPARE(a->limit, b->limit);
    return TP_COMPARE(a->offset, b->offset);
}

static int compare_lines(const struct tp_location_line *a, const struct tp_location_line *b)
{
    int order = tp_compare_texts(a->function.name, b->function.name);

    if (order == 0)
        order = tp_compare_texts(a->function.original_name, b->function.original_name);
    if (order == 0)
        order = tp_compare_texts(a->function.file, b->function.file);
    if (order == 0)
        order = TP_COMPARE(a->function.start_line, b->function.start_line);
    return order != 0 ? order : TP_COMPARE(a->number, b->number);
}

static int compare_locations(const void *left, const void *right)
{
    const struct tp_location *a = (*(const struct tp_interned *const *)left)->bytes;
    const struct tp_location *b = (*(const struct tp_interned *const *)right)->bytes;
    int order = compare_mappings(&a->mapping, &b->mapping);

    if (order == 0)
        order = TP_COMPARE(a->address, b->address);
    if (order == 0)
        order = TP_COMPARE(a->line_count, b->line_count);
    for (size_t i = 0; order == 0 && i < a->line_count; i++)
        order = compare_lines(&a->lines[i], &b->lines[i]);
    return order;
}

void tp_keep_locations(struct tp_profile *profile)
{
    profile->locations =
        (struct tp_keys){.make = make_location, .context = profile, .compare = compare_locations};
}
