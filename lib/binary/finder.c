#include "binary/finder.h"

#include <sys/stat.h>
#include <sys/utsname.h>
#include <zlib.h>

#include "base/platform.h"
#include "base/text.h"
#include "binary/identity.h"

struct tp_finder_answer {
    struct tp_found found;
    bool lone_debug_file_sought;
    struct tp_binary *lone_debug_file;
};

/* A 64-bit kernel runs 32-bit programs, so only the family of processors has to agree. */
static bool fits_arch(const struct tp_binary *binary, const char *arch)
{
    if (tp_starts_with(arch, "arm") || tp_starts_with(arch, "aarch64"))
        return binary->machine == EM_ARM || binary->machine == EM_AARCH64;
    if (tp_starts_with(arch, "x86") || tp_ends_with(arch, "86"))
        return binary->machine == EM_386 || binary->machine == EM_X86_64;
    return true;
}

/* Separate debug files */

enum debug_level { HAS_NOTHING, HAS_SYMBOLS, HAS_DWARF };

static enum debug_level debug_level_of(const struct tp_binary *binary)
{
    if (binary == NULL)
        return HAS_NOTHING;
    /* A file that dwz shares between binaries may hold only strings. */
    if (tp_binary_has_section(binary, ".debug_info") ||
        tp_binary_has_section(binary, ".debug_str") ||
        tp_binary_has_section(binary, ".zdebug_info"))
        return HAS_DWARF;
    return tp_binary_has_section(binary, ".symtab") ? HAS_SYMBOLS : HAS_NOTHING;
}

/* A file is checked by the first of `build_id`, `arch` and `checksum` that is set. */
struct debug_search {
    const char *build_id;
    const char *arch;
    uint32_t checksum;      /* from .gnu_debuglink */
    enum debug_level level; /* of the best so far, which may be the binary itself */
    struct tp_binary *best;
};

static bool is_wanted(const struct debug_search *search, const struct tp_binary *file)
{
    if (search->build_id[0] != '\0')
        return tp_build_id_matches(search->build_id, file->build_id);
    if (search->arch != NULL)
        return fits_arch(file, search->arch);
    return crc32_z(0, file->image.next, file->image.left) == search->checksum;
}

/* Takes over `candidate`, which may be NULL. */
static void consider_debug_file(struct debug_search *search, struct tp_binary *candidate)
{
    enum debug_level level = debug_level_of(candidate);

    /* Unchecked files may be of different builds, so the first --symfs folder that has one wins. */
    if (candidate != NULL && search->build_id[0] == '\0' && search->arch != NULL)
        level = HAS_DWARF;
    if (level > search->level && is_wanted(search, candidate)) {
        tp_binary_close(search->best);
        search->best = candidate;
        search->level = level;
    } else {
        tp_binary_close(candidate);
    }
}

/* Releases the places. */
static struct tp_binary *search_debug_places(struct tp_finder *finder, struct debug_search search,
                                             struct tp_places *places)
{
    for (size_t i = 0; i < places->count && search.level < HAS_DWARF; i++)
        consider_debug_file(&search, tp_binary_open(places->items[i].path, (struct tp_member){0}));
    if (search.level < HAS_DWARF)
        consider_debug_file(
            &search, tp_open_served(&finder->debuginfod, TP_SERVED_DEBUG_FILE, search.build_id));
    tp_places_deinit(places);
    return search.best;
}

struct tp_binary *tp_find_debug_file(struct tp_finder *finder, struct tp_binary *binary)
{
    if (binary->debug_file_sought)
        return binary->debug_file;

    /* The section is a name, padding, and a checksum in its last bytes. libdw could read it, but
     * the tools that need no DWARF do not load that. */
    struct tp_cursor link = tp_binary_section_bytes(binary, ".gnu_debuglink");
    const char *link_name = tp_take_string(&link);
    struct debug_search search = {.build_id = binary->build_id, .level = debug_level_of(binary)};
    struct tp_places places = {.given = &finder->given};

    tp_skip(&link, link.left % sizeof search.checksum);
    search.checksum = tp_u32(&link);
    tp_add_debug_places(&places, binary->path, link_name, binary->build_id);
    binary->debug_file = search_debug_places(finder, search, &places);
    binary->debug_file_sought = true;
    return binary->debug_file;
}

struct tp_binary *tp_find_shared_debug_file(struct tp_finder *finder, struct tp_binary *debug_file)
{
    /* The section is a path and a build id. */
    struct tp_cursor link = tp_binary_section_bytes(debug_file, ".gnu_debugaltlink");
    const char *link_name = tp_take_string(&link);
    struct tp_buffer build_id = {0};
    struct tp_places places = {.given = &finder->given};

    if (debug_file->shared_debug_file != NULL || link.overrun || link.left == 0)
        return debug_file->shared_debug_file;
    tp_append_hex(&build_id, link.next, link.left);

    const char *hex = tp_buffer_string(&build_id);

    tp_add_shared_debug_places(&places, debug_file->path, link_name, hex);
    debug_file->shared_debug_file =
        search_debug_places(finder, (struct debug_search){.build_id = hex}, &places);
    tp_buffer_deinit(&build_id);
    return debug_file->shared_debug_file;
}

/* Binaries */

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
                               const char *path, struct tp_member member)
{
    if (mapping->type == TP_MAPPING_MODULE)
        tp_add_module_places(places, path);
    if (mapping->type == TP_MAPPING_KERNEL)
        tp_add_kernel_places(places, mapping->build_id);
    else
        tp_add_binary_places(places, path, member, mapping->build_id);
}

static struct tp_found search_for(struct tp_finder *finder, const struct tp_mapping *mapping,
                                  const char *arch, bool try_own_vdso)
{
    struct search search = {
        .build_id = mapping->build_id, .arch = arch, .found.finding = TP_NOT_FOUND};
    struct tp_member member = {.offset = TP_MAX(mapping->start_offset, mapping->exact_offset)};
    char *path = tp_split_mapping_name(mapping->name, &member.name);
    struct tp_places places = {.given = &finder->given};

    member.in_archive = tp_names_archive(path);
    list_binary_places(&places, mapping, path, member);
    for (size_t i = 0; i < places.count && search.found.binary == NULL; i++) {
        const struct tp_place *place = &places.items[i];

        if (place->is_recorded_path && mapping->contested)
            search.found.finding = TP_OTHER_BUILD;
        else
            consider(&search, tp_binary_open(place->path, place->member));
    }
    if (search.found.binary == NULL && try_own_vdso) {
        consider(&search, copy_own_vdso());
        if (search.found.binary == NULL)
            search.found.finding = TP_NOT_FOUND; /* the user cannot replace our own vdso */
    }
    if (search.found.binary == NULL && tp_stands_alone(member))
        consider(&search,
                 tp_open_served(&finder->debuginfod, TP_SERVED_EXECUTABLE, search.build_id));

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
    return mapping->type != TP_MAPPING_USER || tp_names_vdso(mapping->name) ||
           !tp_names_no_file(mapping->name);
}

/* Every kernel has a vdso of its own, so with no build id to check, the release decides. */
static bool may_be_own_vdso(const struct tp_mapping *mapping, const struct tp_stream *stream)
{
    if (!tp_names_vdso(mapping->name) || mapping->start <= UINT32_MAX)
        return false;

    const char *release = tp_fact(stream, "kernel_release");

    return tp_is_build_id(mapping->build_id) || release[0] == '\0' || tp_is_own_release(release);
}

/* The pointer is good until the next call. */
static struct tp_finder_answer *answer_for(struct tp_finder *finder,
                                           const struct tp_mapping *mapping,
                                           const struct tp_stream *stream)
{
    const char *arch = tp_fact(stream, "arch");
    bool try_own_vdso = may_be_own_vdso(mapping, stream);
    uint64_t details[] = {mapping->type, mapping->start_offset,
                          tp_names_archive(mapping->name) ? mapping->exact_offset : 0,
                          mapping->contested, try_own_vdso};
    struct tp_buffer question = {0};

    tp_append(&question, details, sizeof details);
    tp_append(&question, mapping->name, strlen(mapping->name) + 1);
    tp_append(&question, mapping->build_id, strlen(mapping->build_id) + 1);
    tp_append_string(&question, arch);

    uint32_t id = tp_intern(&finder->questions, question.bytes, question.size);

    tp_buffer_deinit(&question);
    if (id > finder->answers.count) {
        struct tp_finder_answer answer = {.found.finding = TP_NOT_A_FILE};

        if (can_have_binary(mapping))
            answer.found = search_for(finder, mapping, arch, try_own_vdso);
        TP_PUSH(&finder->answers, answer);
    }
    return &finder->answers.items[id - 1];
}

/* Callers may leave strings NULL. In the result, `build_id` is one to
 * trust, and `contested` says that the file at the recorded path is not the one. */
static struct tp_mapping identified(const struct tp_mapping *mapping,
                                    const struct tp_stream *stream)
{
    struct tp_mapping copy = *mapping;

    copy.name = copy.name != NULL ? copy.name : "";
    copy.build_id = copy.build_id != NULL ? copy.build_id : "";

    struct tp_identity identity = tp_identify(&copy, stream);

    copy.build_id = identity.build_id;
    copy.contested = identity.has_changed;
    return copy;
}

struct tp_found tp_find_binary(struct tp_finder *finder, const struct tp_mapping *mapping,
                               const struct tp_stream *stream)
{
    struct tp_mapping wanted = identified(mapping, stream);

    return answer_for(finder, &wanted, stream)->found;
}

/* With no build id to check it by, a debug file is trusted only under --symfs. */
static struct tp_binary *open_lone_debug_file(struct tp_finder *finder,
                                              const struct tp_mapping *mapping, const char *arch)
{
    const char *member;
    char *path = tp_split_mapping_name(mapping->name, &member);
    const char *library = member != NULL ? member : path;
    struct tp_places places = {.given = &finder->given};

    if (mapping->build_id[0] == '\0') {
        tp_add_given_debug_places(&places, library);
    } else {
        list_binary_places(&places, mapping, library, (struct tp_member){0});
        tp_add_debug_places(&places, library, "", mapping->build_id);
    }
    free(path);
    return search_debug_places(
        finder, (struct debug_search){.build_id = mapping->build_id, .arch = arch}, &places);
}

struct tp_found tp_find_binary_or_debug_file(struct tp_finder *finder,
                                             const struct tp_mapping *mapping,
                                             const struct tp_stream *stream)
{
    struct tp_mapping wanted = identified(mapping, stream);
    struct tp_finder_answer *answer = answer_for(finder, &wanted, stream);
    bool is_missing = answer->found.binary == NULL && answer->found.finding != TP_NOT_A_FILE;

    if (is_missing && !answer->lone_debug_file_sought)
        answer->lone_debug_file = open_lone_debug_file(finder, &wanted, tp_fact(stream, "arch"));
    answer->lone_debug_file_sought = true;
    if (answer->lone_debug_file == NULL)
        return answer->found;
    return (struct tp_found){tp_is_build_id(mapping->build_id) ? TP_FOUND : TP_FOUND_UNCHECKED,
                             answer->lone_debug_file};
}

void tp_finder_deinit(struct tp_finder *finder)
{
    for (size_t i = 0; i < finder->answers.count; i++) {
        tp_binary_close(finder->answers.items[i].found.binary);
        tp_binary_close(finder->answers.items[i].lone_debug_file);
    }
    free(finder->answers.items);
    tp_interner_deinit(&finder->questions);
    tp_debuginfod_deinit(&finder->debuginfod);
}

bool tp_check_given_places(const struct tp_given_places *given, struct tp_error *err)
{
    struct stat status;

    for (size_t i = 0; i < given->symfs.count; i++) {
        if (stat(given->symfs.items[i], &status) != 0)
            return tp_fail_errno(err, given->symfs.items[i], "cannot search");
        if (!S_ISDIR(status.st_mode))
            return tp_fail_in(err, given->symfs.items[i], "--symfs takes a folder");
    }
    if (given->vmlinux == NULL)
        return true;
    if (stat(given->vmlinux, &status) != 0)
        return tp_fail_errno(err, given->vmlinux, "cannot open");

    struct tp_binary *vmlinux = tp_binary_open(given->vmlinux, (struct tp_member){0});

    if (vmlinux == NULL)
        return tp_fail_in(err, given->vmlinux,
                          "not an ELF file; a vmlinuz is compressed and has no symbols");
    tp_binary_close(vmlinux);
    return true;
}
