#include "binary/kernel.h"

#include "base/text.h"
#include "binary/kaslr.h"

#define RUNNING_NOTES "/sys/kernel/notes"

/* The kallsyms files, which all streams share */

bool tp_read_given_kallsyms(struct tp_kallsyms_files *files, const char *path, struct tp_error *err)
{
    if (path == NULL)
        return true;
    files->given.source = tp_source_open(path, err);
    return files->given.source != NULL && tp_kallsyms_read(&files->given, files->given.source, err);
}

void tp_kallsyms_files_deinit(struct tp_kallsyms_files *files)
{
    for (size_t i = 0; i < files->list.count; i++) {
        if (files->list.items[i] != NULL)
            tp_kallsyms_deinit(files->list.items[i]);
        free(files->list.items[i]);
    }
    free(files->list.items);
    tp_interner_deinit(&files->paths);
    tp_kallsyms_deinit(&files->given);
}

enum origin { COPIED_BY_USER, CACHED_BY_PERF, RUNNING_KERNEL };

static bool load(struct tp_kallsyms *list, const char *path, enum origin origin)
{
    struct tp_error ignored = {0};

    if (origin == CACHED_BY_PERF) {
        list->file = tp_map_file(path);
        return tp_kallsyms_borrow(list, list->file.bytes);
    }
    list->source = tp_source_open_regular(path);
    if (list->source != NULL && origin == RUNNING_KERNEL)
        return tp_kallsyms_borrow(list, tp_source_peek(list->source, SIZE_MAX));
    return list->source != NULL && tp_kallsyms_read(list, list->source, &ignored);
}

static struct tp_kallsyms *list_at(struct tp_kallsyms_files *files, const char *path,
                                   enum origin origin)
{
    uint32_t id = tp_intern(&files->paths, path, strlen(path));
    struct tp_kallsyms list = {0};

    if (id <= files->list.count)
        return files->list.items[id - 1];
    TP_EXTEND(&files->list, id);
    if (load(&list, path, origin))
        TP_LAST(&files->list) = memcpy(TP_NEW(struct tp_kallsyms), &list, sizeof list);
    else
        tp_kallsyms_deinit(&list);
    return TP_LAST(&files->list);
}

/* Releases the places. */
static struct tp_kallsyms *first_list(struct tp_kallsyms_files *files, struct tp_places *places,
                                      enum origin origin)
{
    struct tp_kallsyms *list = NULL;

    for (size_t i = 0; i < places->count && list == NULL; i++)
        list = list_at(files, places->items[i].path, origin);
    tp_places_deinit(places);
    return list;
}

/* One recording's kernel */

static const struct tp_given_places *given(const struct tp_kernel *kernel)
{
    return &kernel->images->finder.given;
}

void tp_kernel_restart(struct tp_kernel *kernel, const struct tp_mapping *mapping)
{
    *kernel = (struct tp_kernel){
        .images = kernel->images,
        .files = kernel->files,
        .stream = kernel->stream,
        .mapping = {.name = TP_KERNEL_NAME, .type = TP_MAPPING_KERNEL, .build_id = ""},
        .finding = TP_NOT_FOUND,
    };
    if (mapping != NULL)
        kernel->mapping = *mapping;

    /* Merging forgets where each boot put the kernel, so any list would give wrong names. */
    if (tp_equal(kernel->stream->header.source, TP_MERGED))
        kernel->kallsyms_sought = kernel->modules_sought = kernel->vmlinux_sought = true;
}

static uint64_t shift_of(const struct tp_kernel *kernel, const struct tp_kallsyms *list)
{
    const char *name = tp_fact(kernel->stream, TP_KERNEL_SYMBOL_FACT);

    return name[0] != '\0' ? tp_kernel_shift_to(kernel->stream, tp_kallsyms_address_of(list, name))
                           : 0;
}

static bool running_kernel_has_id(const char *build_id)
{
    struct tp_source *notes = tp_source_open_regular(RUNNING_NOTES);

    if (notes == NULL)
        return false;

    char *running = tp_build_id_in_notes(tp_source_peek(notes, SIZE_MAX));
    bool matches = tp_build_id_matches(build_id, running);

    free(running);
    tp_source_close(notes);
    return matches;
}

static bool is_running(const struct tp_kernel *kernel)
{
    if (tp_is_build_id(kernel->mapping.build_id))
        return running_kernel_has_id(kernel->mapping.build_id);
    return tp_is_own_release(tp_fact(kernel->stream, "kernel_release"));
}

static struct tp_kallsyms *user_list(const struct tp_kernel *kernel)
{
    struct tp_places places = {.given = given(kernel)};

    if (kernel->files->given.source != NULL)
        return &kernel->files->given;
    tp_add_copied_kallsyms_places(&places);
    return first_list(kernel->files, &places, COPIED_BY_USER);
}

static struct tp_kallsyms *cached_list(const struct tp_kernel *kernel)
{
    struct tp_places places = {.given = given(kernel)};

    tp_add_cached_kallsyms_places(&places, kernel->mapping.build_id);
    return first_list(kernel->files, &places, CACHED_BY_PERF);
}

/* A killed recorder leaves neither a build id nor a release, but it has mapped the kernel from the
 * reference symbol to the end of the code or, in later versions of perf, of the data. */
static struct tp_kallsyms *running_list_of_same_extent(const struct tp_kernel *kernel)
{
    const char *reference = tp_fact(kernel->stream, TP_KERNEL_SYMBOL_FACT);
    bool has_extent = reference[0] != '\0' && kernel->end != 0;
    struct tp_kallsyms *list =
        has_extent ? list_at(kernel->files, TP_RUNNING_KALLSYMS, RUNNING_KERNEL) : NULL;

    if (list == NULL || shift_of(kernel, list) != 0)
        return NULL;
    if (kernel->end == tp_kallsyms_address_of(list, "_etext") ||
        kernel->end == tp_kallsyms_address_of(list, "_edata"))
        return list;
    return NULL;
}

static struct tp_kallsyms *running_list(const struct tp_kernel *kernel)
{
    if (!tp_is_build_id(kernel->mapping.build_id) &&
        tp_fact(kernel->stream, "kernel_release")[0] == '\0')
        return running_list_of_same_extent(kernel);
    return is_running(kernel) ? list_at(kernel->files, TP_RUNNING_KALLSYMS, RUNNING_KERNEL) : NULL;
}

/* The kernel is slow to write its list, so perf's copy goes first. But perf copies the list only
 * once, and modules come and go, so for those the running kernel goes first. */
static struct tp_kallsyms *find_list(struct tp_kernel *kernel, bool for_modules)
{
    struct tp_kallsyms *(*const finders[])(const struct tp_kernel *) = {
        user_list, for_modules ? running_list : cached_list,
        for_modules ? cached_list : running_list};
    bool is_trusted = given(kernel)->kallsyms != NULL || tp_is_build_id(kernel->mapping.build_id);

    for (size_t i = 0; i < TP_COUNT_OF(finders); i++) {
        struct tp_kallsyms *list = finders[i](kernel);

        /* A list from another boot has the modules elsewhere, each by a shift of its own. */
        if (list == NULL || (for_modules && shift_of(kernel, list) != 0))
            continue;
        if (kernel->finding == TP_NOT_FOUND)
            kernel->finding = is_trusted ? TP_FOUND : TP_FOUND_UNCHECKED;
        return list;
    }
    return NULL;
}

static void seek_vmlinux(struct tp_kernel *kernel)
{
    enum tp_finding finding;

    if (kernel->vmlinux_sought)
        return;
    kernel->vmlinux_sought = true;
    kernel->vmlinux = tp_find_image(kernel->images, &kernel->mapping, kernel->stream, &finding);
    if (kernel->vmlinux != NULL)
        kernel->vmlinux_shift = tp_kernel_shift_to(
            kernel->stream, tp_symbol_address(tp_image_symbols(kernel->vmlinux),
                                              tp_fact(kernel->stream, TP_KERNEL_SYMBOL_FACT)));
    if (kernel->finding == TP_NOT_FOUND)
        kernel->finding = finding;
}

const char *tp_kernel_symbol(struct tp_kernel *kernel, uint64_t address)
{
    /* A vmlinux that the user gave comes before any kallsyms that we find. Otherwise vmlinux comes
     * last, since finding it can mean a download of a gigabyte. */
    bool prefers_vmlinux = given(kernel)->vmlinux != NULL && given(kernel)->kallsyms == NULL;
    struct tp_frame frame = {0};

    if (prefers_vmlinux)
        seek_vmlinux(kernel);
    if (!kernel->kallsyms_sought && (!prefers_vmlinux || kernel->vmlinux == NULL)) {
        kernel->kallsyms_sought = true;
        kernel->kallsyms = find_list(kernel, false);
        kernel->kallsyms_shift = kernel->kallsyms != NULL ? shift_of(kernel, kernel->kallsyms) : 0;
    }
    if (kernel->kallsyms != NULL)
        return tp_kallsyms_covering(kernel->kallsyms, address + kernel->kallsyms_shift).name;
    seek_vmlinux(kernel);
    if (kernel->vmlinux != NULL)
        tp_image_name(kernel->vmlinux, address + kernel->vmlinux_shift, &frame);
    return frame.name;
}

const char *tp_kernel_module_symbol(struct tp_kernel *kernel, const struct tp_mapping *module,
                                    uint64_t address)
{
    if (!kernel->modules_sought)
        kernel->modules = find_list(kernel, true);
    kernel->modules_sought = true;
    if (kernel->modules == NULL)
        return NULL;

    struct tp_table_symbol symbol = tp_kallsyms_covering(kernel->modules, address);

    return symbol.start >= module->start ? symbol.name : NULL;
}

void tp_kernel_source(struct tp_kernel *kernel, uint64_t address, struct tp_source_places *places)
{
    seek_vmlinux(kernel);
    places->count = 0;
    if (kernel->vmlinux != NULL)
        tp_image_source(kernel->vmlinux, address + kernel->vmlinux_shift, places);
}
