#include "binary/places.h"

#include "base/text.h"

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"

/* Takes over `path`. */
static void add_member(struct tp_places *places, char *path, struct tp_member member)
{
    TP_PUSH(places, (struct tp_place){.path = path, .member = member});
}

static void add(struct tp_places *places, char *path)
{
    add_member(places, path, (struct tp_member){0});
}

/* Adds FOLDER/.build-id/ab/cdef... with each of the endings, which end with NULL. */
static void add_by_id(struct tp_places *places, const char *folder, const char *build_id,
                      const char *const *endings)
{
    if (!tp_is_hex_id(build_id))
        return;

    const char *rest = build_id + TP_BUILD_ID_FOLDER_DIGITS;
    int unpadded = (int)tp_unpadded_length(build_id) - TP_BUILD_ID_FOLDER_DIGITS;

    for (; *endings != NULL; endings++) {
        add(places, tp_format("%s/.build-id/%.2s/%s%s", folder, build_id, rest, *endings));
        if (rest[unpadded] != '\0')
            add(places,
                tp_format("%s/.build-id/%.2s/%.*s%s", folder, build_id, unpadded, rest, *endings));
    }
}

/* Each --symfs folder may be a build-id cache or a tree of debug packages' files. */
static void add_all_by_id(struct tp_places *places, const char *build_id,
                          const char *const *endings)
{
    const char *home = getenv("HOME");
    const char *chosen_cache = getenv("PERF_BUILDID_DIR");

    for (size_t i = 0; i < places->given->symfs.count; i++) {
        char *debug_folder = tp_format("%s" SYSTEM_DEBUG_FOLDER, places->given->symfs.items[i]);

        add_by_id(places, places->given->symfs.items[i], build_id, endings);
        add_by_id(places, debug_folder, build_id, endings);
        free(debug_folder);
    }
    if (chosen_cache != NULL && chosen_cache[0] != '\0')
        add_by_id(places, chosen_cache, build_id, endings);
    if (home != NULL) {
        char *cache = tp_format("%s/.debug", home);

        add_by_id(places, cache, build_id, endings);
        free(cache);
    }
    add_by_id(places, SYSTEM_DEBUG_FOLDER, build_id, endings);
}

static const char *const binary_endings[] = {"/elf", "/vdso", "", ".debug", NULL};

/* The path and the base name in one --symfs folder. */
static void add_given(struct tp_places *places, const char *folder, const char *path,
                      const char *ending, struct tp_member member)
{
    add_member(places, tp_format("%s/%s%s", folder, path + (path[0] == '/'), ending), member);
    add_member(places, tp_format("%s/%s%s", folder, tp_base_name(path), ending), member);
}

void tp_add_module_places(struct tp_places *places, const char *path)
{
    static const char *const endings[] = {".ko", ".ko.xz", ".ko.zst", ".ko.gz"};

    for (size_t recorded = 0; recorded < TP_COUNT_OF(endings); recorded++) {
        if (!tp_ends_with(path, endings[recorded]))
            continue;

        char *stem = tp_format("%.*s", (int)(strlen(path) - strlen(endings[recorded])), path);

        for (size_t i = 0; i < places->given->symfs.count; i++) {
            for (size_t ending = 0; ending < TP_COUNT_OF(endings); ending++)
                add_given(places, places->given->symfs.items[i], stem, endings[ending],
                          (struct tp_member){0});
        }
        free(stem);
    }
}

void tp_add_given_debug_places(struct tp_places *places, const char *path)
{
    for (size_t i = 0; i < places->given->symfs.count; i++) {
        add_given(places, places->given->symfs.items[i], path, "", (struct tp_member){0});
        add_given(places, places->given->symfs.items[i], path, ".debug", (struct tp_member){0});
    }
}

void tp_add_binary_places(struct tp_places *places, const char *path, struct tp_member member,
                          const char *build_id)
{
    for (size_t i = 0; i < places->given->symfs.count; i++) {
        const char *folder = places->given->symfs.items[i];

        add_given(places, folder, path, "", member);
        if (member.name != NULL) {
            add(places, tp_format("%s/%s!/%s", folder, path + (path[0] == '/'), member.name));
            add(places, tp_format("%s/%s", folder, tp_base_name(member.name)));
        }
    }
    if (path[0] != '[')
        TP_PUSH(places, (struct tp_place){tp_strdup(path), member, .is_recorded_path = true});
    if (tp_stands_alone(member))
        add_all_by_id(places, build_id, binary_endings);
}

void tp_add_kernel_places(struct tp_places *places, const char *build_id)
{
    if (places->given->vmlinux != NULL)
        add(places, tp_strdup(places->given->vmlinux));
    for (size_t i = 0; i < places->given->symfs.count; i++)
        add(places, tp_format("%s/vmlinux", places->given->symfs.items[i]));
    add_all_by_id(places, build_id, binary_endings);
}

void tp_add_copied_kallsyms_places(struct tp_places *places)
{
    for (size_t i = 0; i < places->given->symfs.count; i++) {
        add(places, tp_format("%s" TP_RUNNING_KALLSYMS, places->given->symfs.items[i]));
        add(places, tp_format("%s/kallsyms", places->given->symfs.items[i]));
    }
}

void tp_add_cached_kallsyms_places(struct tp_places *places, const char *build_id)
{
    static const char *const endings[] = {"/kallsyms", NULL};

    add_all_by_id(places, build_id, endings);
}

/* Where gdb looks for the file that .gnu_debuglink names, below `root`. */
static void add_linked(struct tp_places *places, const char *root, const char *binary_path,
                       const char *name)
{
    int folder_size = (int)(tp_base_name(binary_path) - binary_path);

    add(places, tp_format("%s%.*s%s", root, folder_size, binary_path, name));
    add(places, tp_format("%s%.*s.debug/%s", root, folder_size, binary_path, name));
    add(places,
        tp_format("%s" SYSTEM_DEBUG_FOLDER "/%.*s%s", root, folder_size, binary_path, name));
}

void tp_add_debug_places(struct tp_places *places, const char *binary_path, const char *link_name,
                         const char *build_id)
{
    static const char *const endings[] = {".debug", "/debug", "/elf", "", NULL};
    const char *base_name = tp_base_name(binary_path);
    char *name = link_name[0] != '\0' ? tp_strdup(link_name) : tp_format("%s.debug", base_name);

    add_all_by_id(places, build_id, endings);
    for (size_t i = 0; i < places->given->symfs.count; i++) {
        const char *folder = places->given->symfs.items[i];
        const char *path = binary_path;

        if (tp_starts_with(path, folder) && path[strlen(folder)] == '/')
            path += strlen(folder);
        add_linked(places, folder, path, name);
        add(places, tp_format("%s/%s", folder, name));
        add(places, tp_format("%s/%s", folder, path));
        add(places, tp_format("%s/%s", folder, base_name));
    }
    add_linked(places, "", binary_path, name);
    add(places, tp_format(SYSTEM_DEBUG_FOLDER "/%s", binary_path));
    free(name);
}

void tp_add_shared_debug_places(struct tp_places *places, const char *debug_path,
                                const char *link_name, const char *build_id)
{
    int folder_size = link_name[0] == '/' ? 0 : (int)(tp_base_name(debug_path) - debug_path);

    add(places, tp_format("%.*s%s", folder_size, debug_path, link_name));
    tp_add_binary_places(places, link_name, (struct tp_member){0}, build_id);
}

void tp_places_deinit(struct tp_places *places)
{
    for (size_t i = 0; i < places->count; i++)
        free(places->items[i].path);
    free(places->items);
}
