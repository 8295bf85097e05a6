#include "symbols/finder.h"

#include <sys/stat.h>
#include <sys/utsname.h>
#include <zlib.h>

#include "base/platform.h"
#include "base/text.h"
#include "symbols/debuginfod.h"

const struct tp_option tp_symfs_options[] = {
    {"symfs", "DIR",
     "look for the recording's files here first: by recorded path, build id and base name "
     "(repeatable)",
     .list = &tp_symfs},
    {0},
};

const struct tp_option tp_vmlinux_options[] = {
    {"vmlinux", "FILE", "the recorded kernel's ELF image", .text = &tp_vmlinux},
    {0},
};

bool tp_check_given_places(struct tp_error *err)
{
    struct stat status;

    for (size_t i = 0; i < tp_symfs.count; i++) {
        if (stat(tp_symfs.items[i], &status) != 0)
            return tp_fail_errno(err, tp_symfs.items[i], "cannot search");
        if (!S_ISDIR(status.st_mode))
            return tp_fail_in(err, tp_symfs.items[i], "--symfs takes a folder");
    }
    if (tp_vmlinux == NULL)
        return true;
    if (stat(tp_vmlinux, &status) != 0)
        return tp_fail_errno(err, tp_vmlinux, "cannot open");

    struct tp_binary *vmlinux = tp_binary_open(tp_vmlinux, (struct tp_member){0});

    if (vmlinux == NULL)
        return tp_fail_in(err, tp_vmlinux,
                          "not an ELF file; a vmlinuz is packed and has no symbols");
    tp_binary_close(vmlinux);
    return true;
}

struct answer {
    struct tp_found found;
    bool lone_debug_file_sought;
    struct tp_binary *lone_debug_file;
};

static struct tp_interner questions;
static TP_VEC(struct answer) answers;

/* Names of mappings */

static bool is_vdso(const char *name)
{
    return tp_starts_with(name, "[vdso");
}

static bool is_archive(const char *path)
{
    return tp_ends_with(path, ".apk") || tp_ends_with(path, ".jar") || tp_ends_with(path, ".zip");
}

static bool is_anonymous(const char *name)
{
    static const char *const prefixes[] = {"[",     "//anon",      "/anon_hugepage", "/dev/zero",
                                           "/SYSV", "/dev/ashmem", "/memfd:",        "anon_inode:"};

    for (size_t i = 0; i < TP_COUNT_OF(prefixes); i++) {
        if (tp_starts_with(name, prefixes[i]))
            return true;
    }
    return name[0] == '\0';
}

/* Returns a copy of the name, cut after the file's path. *member gets what followed the "!" of
 * `base.apk!/lib/libx.so` or `base.apk!libx.so`, or NULL. */
static char *split_name(const char *name, const char **member)
{
    static const char deleted[] = " (deleted)";
    char *path = tp_strdup(name);

    *member = NULL;
    if (tp_ends_with(path, deleted))
        path[strlen(path) - strlen(deleted)] = '\0';
    for (char *mark = strchr(path, '!'); mark != NULL; mark = strchr(mark + 1, '!')) {
        *mark = '\0';
        if (is_archive(path)) {
            *member = mark + 1 + (mark[1] == '/');
            break;
        }
        *mark = '!';
    }
    return path;
}

char *tp_mapped_path(const char *name)
{
    const char *member;

    return is_anonymous(name) ? NULL : split_name(name, &member);
}

/* Trying places */

/* A 64-bit kernel runs 32-bit programs, so only the family of processors has to agree. */
static bool fits_arch(const struct tp_binary *binary, const char *arch)
{
    if (tp_starts_with(arch, "arm") || tp_starts_with(arch, "aarch64"))
        return binary->machine == EM_ARM || binary->machine == EM_AARCH64;
    if (tp_starts_with(arch, "x86") || tp_ends_with(arch, "86"))
        return binary->machine == EM_386 || binary->machine == EM_X86_64;
    return true;
}

struct search {
    const char *build_id; /* "" if none was recorded */
    const char *arch;
    struct tp_found found;
};

/* Takes over `candidate`, which may be NULL. */
static void consider(struct search *search, struct tp_binary *candidate)
{
    bool checked = search->build_id[0] != '\0';

    if (candidate == NULL)
        return;
    if (checked ? !tp_build_id_matches(search->build_id, candidate->build_id)
                : !fits_arch(candidate, search->arch)) {
        search->found.finding = TP_OTHER_BUILD;
    } else if (candidate->has_code) {
        search->found = (struct tp_found){checked ? TP_FOUND : TP_FOUND_UNCHECKED, candidate};
        return;
    }
    tp_binary_close(candidate);
}

static struct tp_binary *open_served(enum tp_served_file file, const char *build_id)
{
    char *id = tp_format("%.*s", (int)tp_unpadded_length(build_id), build_id);
    char *path = tp_is_hex_id(id) ? tp_debuginfod_fetch(file, id) : NULL;
    struct tp_binary *binary = path != NULL ? tp_binary_open(path, (struct tp_member){0}) : NULL;

    free(path);
    free(id);
    return binary;
}

bool tp_is_own_release(const char *release)
{
    struct utsname system;

    return uname(&system) == 0 && tp_equal(release, system.release);
}

static struct tp_binary *copy_own_vdso(void)
{
    const Elf64_Ehdr *header = tp_own_vdso();

    if (header == NULL || header->e_ident[EI_CLASS] != ELFCLASS64)
        return NULL;

    /* The section headers come last. */
    size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;

    return tp_binary_adopt("[vdso]", memcpy(tp_alloc(size, 1), header, size), size);
}

static void list_binary_places(struct tp_places *places, const struct tp_mapping *mapping,
                               const char *path, struct tp_member member, const char *build_id)
{
    if (mapping->type == TP_MAPPING_KERNEL)
        tp_add_kernel_places(places, build_id);
    else
        tp_add_binary_places(places, path, member, build_id);
}

static struct tp_found search_for(const struct tp_mapping *mapping, const char *arch,
                                  bool try_own_vdso)
{
    struct search search = {.build_id = tp_is_build_id(mapping->build_id) ? mapping->build_id : "",
                            .arch = arch,
                            .found.finding = TP_NOT_FOUND};
    struct tp_member member = {.offset = TP_MAX(mapping->start_offset, mapping->exact_offset)};
    char *path = split_name(mapping->name, &member.name);
    struct tp_places places = {0};

    member.in_archive = is_archive(path);
    list_binary_places(&places, mapping, path, member, search.build_id);
    for (size_t i = 0; i < places.count && search.found.binary == NULL; i++)
        consider(&search, tp_binary_open(places.items[i].path, places.items[i].member));
    if (search.found.binary == NULL && try_own_vdso) {
        consider(&search, copy_own_vdso());
        if (search.found.binary == NULL)
            search.found.finding = TP_NOT_FOUND; /* nobody offered this one */
    }
    if (search.found.binary == NULL && tp_stands_alone(member))
        consider(&search, open_served(TP_SERVED_EXECUTABLE, search.build_id));

    /* simpleperf names the member and counts from it. Perfetto counts from the archive. */
    if (search.found.binary != NULL && (member.name != NULL || mapping->start_offset != 0))
        search.found.binary->start_offset = mapping->start_offset;
    tp_places_deinit(&places);
    free(path);
    return search.found;
}

static bool can_have_binary(const struct tp_mapping *mapping)
{
    if (mapping->type == TP_MAPPING_JIT)
        return false;
    return mapping->type != TP_MAPPING_USER || is_vdso(mapping->name) ||
           !is_anonymous(mapping->name);
}

/* The pointer is good until the next call. */
static struct answer *answer_for(const struct tp_mapping *mapping, const char *arch,
                                 bool try_own_vdso)
{
    uint64_t details[] = {mapping->type, mapping->start_offset,
                          is_archive(mapping->name) ? mapping->exact_offset : 0, try_own_vdso};
    struct tp_buffer question = {0};

    tp_append(&question, details, sizeof details);
    tp_append(&question, mapping->name, strlen(mapping->name) + 1);
    tp_append(&question, mapping->build_id, strlen(mapping->build_id) + 1);
    tp_append_string(&question, arch);

    uint32_t id = tp_intern(&questions, question.bytes, question.size);

    tp_buffer_deinit(&question);
    if (id > answers.count) {
        struct answer answer = {.found.finding = TP_NOT_A_FILE};

        if (can_have_binary(mapping))
            answer.found = search_for(mapping, arch, try_own_vdso);
        TP_PUSH(&answers, answer);
    }
    return &answers.items[id - 1];
}

/* Lets callers leave out the strings that they do not have. */
static struct tp_mapping completed(const struct tp_mapping *mapping)
{
    struct tp_mapping copy = *mapping;

    copy.name = copy.name != NULL ? copy.name : "";
    copy.build_id = copy.build_id != NULL ? copy.build_id : "";
    return copy;
}

/* Every kernel has a vdso of its own, so with no build id to check, the release decides. */
static bool may_be_own_vdso(const struct tp_mapping *mapping, const struct tp_stream *stream)
{
    if (!is_vdso(mapping->name) || mapping->start <= UINT32_MAX)
        return false;

    const char *release = tp_fact(stream, "kernel_release");

    return tp_is_build_id(mapping->build_id) || release[0] == '\0' || tp_is_own_release(release);
}

struct tp_found tp_find_binary(const struct tp_mapping *mapping, const struct tp_stream *stream)
{
    struct tp_mapping wanted = completed(mapping);

    return answer_for(&wanted, tp_fact(stream, "arch"), may_be_own_vdso(&wanted, stream))->found;
}

/* Debug files */

enum richness { HAS_NOTHING, HAS_SYMBOLS, HAS_DWARF };

static enum richness richness_of(const struct tp_binary *binary)
{
    if (binary == NULL)
        return HAS_NOTHING;
    /* What dwz shares may be strings alone. */
    if (tp_binary_has_section(binary, ".debug_info") ||
        tp_binary_has_section(binary, ".debug_str") ||
        tp_binary_has_section(binary, ".zdebug_info"))
        return HAS_DWARF;
    return tp_binary_has_section(binary, ".symtab") ? HAS_SYMBOLS : HAS_NOTHING;
}

static uint32_t checksum_of(const struct tp_binary *binary)
{
    return crc32_z(0, binary->image.next, binary->image.left);
}

struct debug_search {
    const char *build_id;
    uint32_t checksum;      /* from .gnu_debuglink, which decides where there is no build id */
    enum richness richness; /* of the best so far, which may be the binary itself */
    struct tp_binary *best;
};

/* Takes over `candidate`, which may be NULL. */
static void consider_debug_file(struct debug_search *search, struct tp_binary *candidate)
{
    enum richness richness = richness_of(candidate);

    if (richness > search->richness &&
        (search->build_id[0] != '\0' ? tp_build_id_matches(search->build_id, candidate->build_id)
                                     : checksum_of(candidate) == search->checksum)) {
        tp_binary_close(search->best);
        search->best = candidate;
        search->richness = richness;
    } else {
        tp_binary_close(candidate);
    }
}

static struct tp_binary *search_debug_places(struct debug_search search, struct tp_places *places)
{
    for (size_t i = 0; i < places->count && search.richness < HAS_DWARF; i++)
        consider_debug_file(&search, tp_binary_open(places->items[i].path, (struct tp_member){0}));
    if (search.richness < HAS_DWARF)
        consider_debug_file(&search, open_served(TP_SERVED_DEBUG_FILE, search.build_id));
    tp_places_deinit(places);
    return search.best;
}

struct tp_binary *tp_find_debug_file(struct tp_binary *binary)
{
    if (binary->debug_file_sought)
        return binary->debug_file;

    /* The section is a name, padding, and a checksum in its last bytes. libdw could read it, but
     * the tools that need no DWARF do not load that. */
    struct tp_cursor link = tp_binary_section_bytes(binary, ".gnu_debuglink");
    const char *link_name = tp_take_string(&link);
    struct debug_search search = {.build_id = binary->build_id, .richness = richness_of(binary)};
    struct tp_places places = {0};

    tp_skip(&link, link.left % sizeof search.checksum);
    search.checksum = tp_u32(&link);
    tp_add_debug_places(&places, binary->path, link_name, binary->build_id);
    binary->debug_file = search_debug_places(search, &places);
    binary->debug_file_sought = true;
    return binary->debug_file;
}

struct tp_binary *tp_find_lone_debug_file(const struct tp_mapping *mapping)
{
    struct tp_mapping wanted = completed(mapping);
    struct answer *answer = answer_for(&wanted, "", false);

    if (!answer->lone_debug_file_sought && tp_is_build_id(wanted.build_id)) {
        const char *member;
        char *path = split_name(wanted.name, &member);
        struct tp_places places = {0};

        list_binary_places(&places, &wanted, member != NULL ? member : path, (struct tp_member){0},
                           wanted.build_id);
        tp_add_debug_places(&places, member != NULL ? member : path, "", wanted.build_id);
        answer->lone_debug_file =
            search_debug_places((struct debug_search){.build_id = wanted.build_id}, &places);
        free(path);
    }
    answer->lone_debug_file_sought = true;
    return answer->lone_debug_file;
}

struct tp_binary *tp_find_shared_debug_file(struct tp_binary *debug_file)
{
    /* The section is a path and a build id. */
    struct tp_cursor link = tp_binary_section_bytes(debug_file, ".gnu_debugaltlink");
    const char *link_name = tp_take_string(&link);
    struct tp_buffer build_id = {0};
    struct tp_places places = {0};

    if (debug_file->shared_debug_file != NULL || link.overrun || link.left == 0)
        return debug_file->shared_debug_file;
    tp_append_hex(&build_id, link.next, link.left);

    struct debug_search search = {.build_id = tp_buffer_string(&build_id)};

    tp_add_shared_debug_places(&places, debug_file->path, link_name, search.build_id);
    debug_file->shared_debug_file = search_debug_places(search, &places);
    tp_buffer_deinit(&build_id);
    return debug_file->shared_debug_file;
}

void tp_release_binaries(void)
{
    for (size_t i = 0; i < answers.count; i++) {
        tp_binary_close(answers.items[i].found.binary);
        tp_binary_close(answers.items[i].lone_debug_file);
    }
    free(answers.items);
    memset(&answers, 0, sizeof answers);
    tp_interner_deinit(&questions);
    tp_debuginfod_release();
}
