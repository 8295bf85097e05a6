#include "symbols/kernel.h"

#include <sys/utsname.h>

#include "base/file.h"
#include "base/text.h"
#include "symbols/kallsyms.h"

#define RUNNING_NOTES "/sys/kernel/notes"

static const char *given_path;
static struct tp_kallsyms given;

static struct tp_interner paths;
static TP_VEC(struct tp_kallsyms *) files; /* by path; NULL for one that is of no use */

const struct tp_option tp_kallsyms_options[] = {
    {"kallsyms", "FILE", "a copy of the recorded kernel's /proc/kallsyms, or its System.map",
     .text = &given_path},
    {0},
};

bool tp_read_given_kallsyms(struct tp_error *err)
{
    if (given_path == NULL)
        return true;

    struct tp_source *source = tp_source_open(given_path, err);

    if (source == NULL)
        return false;

    bool ok = tp_kallsyms_read(&given, source, err);

    tp_source_close(source);
    return ok;
}

static void destroy_kallsyms(struct tp_kallsyms *kallsyms)
{
    if (kallsyms != NULL)
        tp_kallsyms_deinit(kallsyms);
    free(kallsyms);
}

void tp_release_kernels(void)
{
    for (size_t i = 0; i < files.count; i++)
        destroy_kallsyms(files.items[i]);
    free(files.items);
    memset(&files, 0, sizeof files);
    tp_interner_deinit(&paths);
    tp_kallsyms_deinit(&given);
}

static struct tp_kallsyms *read_kallsyms(const char *path)
{
    int fd = tp_open_regular(path);

    if (fd < 0)
        return NULL;

    struct tp_source *source = tp_source_from_fd(fd, path);
    struct tp_kallsyms *kallsyms = TP_NEW(struct tp_kallsyms);
    struct tp_error ignored = {0};
    bool ok = tp_kallsyms_read(kallsyms, source, &ignored);

    tp_source_close(source);
    if (ok)
        return kallsyms;
    destroy_kallsyms(kallsyms);
    return NULL;
}

static struct tp_symbol_table *kallsyms_at(const char *path)
{
    uint32_t id = tp_intern(&paths, path, strlen(path));

    if (id > files.count)
        TP_PUSH(&files, read_kallsyms(path));
    return files.items[id - 1] != NULL ? &files.items[id - 1]->table : NULL;
}

void tp_kernel_init(struct tp_kernel *kernel, const struct tp_stream *stream,
                    const struct tp_mapping *mapping)
{
    *kernel = (struct tp_kernel){
        .stream = stream,
        .mapping = {.name = TP_KERNEL_NAME, .type = TP_MAPPING_KERNEL, .build_id = ""},
        .finding = TP_NOT_FOUND,
    };
    if (mapping != NULL)
        kernel->mapping = *mapping;
}

/* The recording gives the address of one symbol. Returns false if the two cannot be compared. */
static bool measure_shift(const struct tp_kernel *kernel, const struct tp_symbol_table *table,
                          uint64_t *shift)
{
    const char *name = tp_fact(kernel->stream, "kernel_symbol");
    const struct tp_table_symbol *symbol = name[0] != '\0' ? tp_symbol_named(table, name) : NULL;
    uint64_t recorded = 0;

    if (symbol == NULL ||
        !tp_parse_u64(tp_fact(kernel->stream, "kernel_symbol_address"), 16, &recorded) ||
        recorded == 0)
        return false;
    *shift = symbol->start - recorded;
    return true;
}

static bool running_kernel_has_id(const char *build_id)
{
    int fd = tp_open_regular(RUNNING_NOTES);

    if (fd < 0)
        return false;

    struct tp_source *source = tp_source_from_fd(fd, RUNNING_NOTES);
    char *running = tp_build_id_in_notes(tp_source_peek(source, 4 * TP_KIB));
    bool matches = tp_build_id_matches(build_id, running);

    free(running);
    tp_source_close(source);
    return matches;
}

/* Returns the running kernel's symbols if it is the recorded one, by the best evidence there is:
 * the build id, else the release, else a symbol at the very same address. */
static struct tp_symbol_table *running_kallsyms(const struct tp_kernel *kernel)
{
    const char *release = tp_fact(kernel->stream, "kernel_release");
    struct utsname system;
    uint64_t shift;

    if (tp_is_build_id(kernel->mapping.build_id))
        return running_kernel_has_id(kernel->mapping.build_id) ? kallsyms_at(TP_RUNNING_KALLSYMS)
                                                               : NULL;
    if (release[0] != '\0')
        return uname(&system) == 0 && tp_equal(release, system.release)
                   ? kallsyms_at(TP_RUNNING_KALLSYMS)
                   : NULL;
    if (tp_fact(kernel->stream, "kernel_symbol")[0] == '\0')
        return NULL;

    struct tp_symbol_table *table = kallsyms_at(TP_RUNNING_KALLSYMS);

    return table != NULL && measure_shift(kernel, table, &shift) && shift == 0 ? table : NULL;
}

static void seek_kallsyms(struct tp_kernel *kernel)
{
    struct tp_places places = {0};

    if (kernel->kallsyms_sought)
        return;
    kernel->kallsyms_sought = true;
    if (given_path != NULL)
        kernel->kallsyms = &given.table;
    tp_add_kallsyms_places(&places, kernel->mapping.build_id);
    for (size_t i = 0; i < places.count && kernel->kallsyms == NULL; i++)
        kernel->kallsyms = kallsyms_at(places.items[i].path);
    tp_places_deinit(&places);
    if (kernel->kallsyms == NULL)
        kernel->kallsyms = running_kallsyms(kernel);
    if (kernel->kallsyms == NULL)
        return;
    measure_shift(kernel, kernel->kallsyms, &kernel->kallsyms_shift);
    if (kernel->finding == TP_NOT_FOUND)
        kernel->finding = given_path != NULL || tp_is_build_id(kernel->mapping.build_id)
                              ? TP_FOUND
                              : TP_FOUND_UNCHECKED;
}

static void seek_vmlinux(struct tp_kernel *kernel)
{
    enum tp_finding finding;

    if (kernel->vmlinux_sought)
        return;
    kernel->vmlinux_sought = true;
    kernel->vmlinux = tp_find_image(&kernel->mapping, tp_fact(kernel->stream, "arch"), &finding);
    if (kernel->vmlinux != NULL)
        measure_shift(kernel, tp_image_symbols(kernel->vmlinux), &kernel->vmlinux_shift);
    if (kernel->finding == TP_NOT_FOUND)
        kernel->finding = finding;
}

static const char *name_in(struct tp_symbol_table *table, uint64_t address)
{
    const struct tp_table_symbol *symbol =
        table != NULL ? tp_symbol_covering(table, address) : NULL;

    return symbol != NULL ? symbol->name : NULL;
}

const char *tp_kernel_symbol(struct tp_kernel *kernel, uint64_t address)
{
    /* An image that the user gave outranks a list that we find. One that we would have to find
     * comes last, since that can mean a download of a gigabyte. */
    if (tp_vmlinux != NULL && given_path == NULL) {
        seek_vmlinux(kernel);
        if (kernel->vmlinux != NULL)
            return name_in(tp_image_symbols(kernel->vmlinux), address + kernel->vmlinux_shift);
    }
    seek_kallsyms(kernel);
    if (kernel->kallsyms != NULL)
        return name_in(kernel->kallsyms, address + kernel->kallsyms_shift);
    seek_vmlinux(kernel);
    if (kernel->vmlinux == NULL)
        return NULL;
    return name_in(tp_image_symbols(kernel->vmlinux), address + kernel->vmlinux_shift);
}

const char *tp_kernel_module_symbol(struct tp_kernel *kernel, const struct tp_mapping *module,
                                    uint64_t address)
{
    seek_kallsyms(kernel);

    /* A list from another boot has the modules elsewhere, each by a shift of its own. */
    if (kernel->kallsyms == NULL || kernel->kallsyms_shift != 0)
        return NULL;

    const struct tp_table_symbol *symbol = tp_symbol_covering(kernel->kallsyms, address);

    return symbol != NULL && symbol->start >= module->start ? symbol->name : NULL;
}

void tp_kernel_source(struct tp_kernel *kernel, uint64_t address, struct tp_source_places *places)
{
    seek_vmlinux(kernel);
    places->count = 0;
    if (kernel->vmlinux != NULL)
        tp_image_source(kernel->vmlinux, address + kernel->vmlinux_shift, places);
}
