#include "model/mapping_name.h"

#include "base/text.h"

#define DELETED " (deleted)"

enum backing {
    FILE_BACKED,
    NAMELESS, /* memory that a runtime may generate code in */
    NAMED,    /* the same, with a name that tells something */
    SYSTEM,   /* the kernel's own regions and devices */
};

static enum backing backing_of(const char *name)
{
    /* The first entry that matches is used. */
    static const struct {
        const char *prefix;
        enum backing backing;
    } prefixes[] = {
        {"//anon", NAMELESS},    {"/anon_hugepage", NAMELESS},
        {"/dev/zero", NAMELESS}, {"/memfd:", NAMED},
        {"/SYSV", NAMED},        {"[anon", NAMED},
        {"[heap]", NAMED},       {"[stack", NAMED},
        {"[", SYSTEM},           {"/dev/ashmem", SYSTEM},
        {"anon_inode:", SYSTEM},
    };

    for (size_t i = 0; i < TP_COUNT_OF(prefixes); i++) {
        if (tp_starts_with(name, prefixes[i].prefix))
            return prefixes[i].backing;
    }
    return name[0] != '\0' ? FILE_BACKED : NAMED;
}

bool tp_names_vdso(const char *name)
{
    return tp_starts_with(name, "[vdso");
}

bool tp_names_archive(const char *path)
{
    return tp_ends_with(path, ".apk") || tp_ends_with(path, ".jar") || tp_ends_with(path, ".zip");
}

bool tp_holds_managed_code(const char *path)
{
    static const char *const endings[] = {".dex", ".vdex", ".jar", ".odex", ".oat"};

    for (size_t i = 0; i < TP_COUNT_OF(endings); i++) {
        if (tp_ends_with(path, endings[i]))
            return true;
    }
    return tp_starts_with(path, "[anon:dalvik-classes"); /* a dex file that ART has unzipped */
}

bool tp_names_no_file(const char *name)
{
    return backing_of(name) != FILE_BACKED;
}

bool tp_maps_a_file(const struct tp_mmap *mmap)
{
    enum backing backing = backing_of(mmap->name);

    return (backing == FILE_BACKED || backing == SYSTEM) && mmap->type != TP_MMAP_JIT;
}

const char *tp_shown_binary(const char *name)
{
    return backing_of(name) == NAMELESS ? "[JIT]" : name;
}

size_t tp_mapped_path_size(const char *name)
{
    return strlen(name) - (tp_ends_with(name, DELETED) ? strlen(DELETED) : 0);
}

char *tp_split_mapping_name(const char *name, const char **member)
{
    char *path = tp_strdup(name);

    *member = NULL;
    path[tp_mapped_path_size(name)] = '\0';
    for (char *mark = strchr(path, '!'); mark != NULL; mark = strchr(mark + 1, '!')) {
        *mark = '\0';
        if (tp_names_archive(path)) {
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

    return tp_names_no_file(name) ? NULL : tp_split_mapping_name(name, &member);
}
