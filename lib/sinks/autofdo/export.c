#include "sinks/autofdo/export.h"

#include "base/listing.h"
#include "base/text.h"
#include "binary/binary.h"

bool tp_fdo_selects(struct tp_fdo_export *export, const char *path, const char *build_id)
{
    if (export->pattern == NULL || regexec(&export->regex, path, 0, NULL, 0) == 0 ||
        (tp_is_build_id(build_id) && tp_build_id_matches(build_id, export->pattern)))
        return true;
    tp_intern_string(&export->unselected, path);
    return false;
}

static const char *list_paths(struct tp_listing *list, const struct tp_interner *paths)
{
    for (uint32_t id = 1; id <= paths->keys.count; id++)
        tp_list_name(list, tp_interned(paths, id));
    return tp_end_listing(list);
}

/* Builds at one path are told apart by their ids. */
static const char *list_binaries(struct tp_listing *list, const struct tp_fdo_counts *counts)
{
    const struct tp_fdo_binary *binaries = counts->binaries.items;
    size_t count = counts->binaries.count;

    for (size_t i = 0; i < count; i++) {
        bool shares_path = (i > 0 && tp_equal(binaries[i - 1].path, binaries[i].path)) ||
                           (i + 1 < count && tp_equal(binaries[i + 1].path, binaries[i].path));

        if (tp_list_name(list, binaries[i].path) && shares_path)
            tp_append_format(&list->text, " with build id %s", binaries[i].build_id);
    }
    return tp_end_listing(list);
}

static void explain_emptiness(const struct tp_fdo_export *export, struct tp_listing *list,
                              struct tp_error *err)
{
    if (export->missing.keys.count > 0)
        tp_error_set(err,
                     "the profile is empty, because %s was not found; pass its folder with "
                     "--symfs, or the kernel's image with --vmlinux",
                     list_paths(list, &export->missing));
    else if (export->unselected.keys.count > 0)
        tp_error_set(err, "the profile is empty, because --binary '%s' matches none of %s",
                     export->pattern, list_paths(list, &export->unselected));
    else if (export->saw_flow)
        tp_error_set(err, "the profile is empty, because nothing that was recorded ran in a "
                          "mapped binary");
    else if (export->saw_stacks)
        tp_error_set(err, "the profile is empty, because the input has only call stacks; give the "
                          "output of etm-decode or perf-tokenize, without frame-intern");
    else
        tp_error_set(err, "the profile is empty, because the input has neither ETM trace nor "
                          "branch stacks; record with -e cs_etm// or with -b");
}

bool tp_fdo_conclude(struct tp_fdo_export *export, bool one_binary, struct tp_error *err)
{
    struct tp_fdo_counts *counts = &export->counts;
    struct tp_listing list = {0};

    tp_fdo_finish(counts);

    bool is_empty = counts->binaries.count == 0;
    bool has_too_many = one_binary && counts->binaries.count > 1;

    if (is_empty)
        explain_emptiness(export, &list, err);
    if (has_too_many)
        tp_error_set(err,
                     "a profile holds one binary, and %zu ran; choose one with --binary REGEX, or "
                     "write them all with -o FOLDER/: %s",
                     counts->binaries.count, list_binaries(&list, counts));
    tp_buffer_deinit(&list.text);
    return !is_empty && !has_too_many;
}

void tp_fdo_export_deinit(struct tp_fdo_export *export)
{
    if (export->pattern != NULL)
        regfree(&export->regex);
    tp_fdo_counts_deinit(&export->counts);
    tp_interner_deinit(&export->unselected);
    tp_interner_deinit(&export->missing);
}
