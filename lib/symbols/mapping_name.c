#include "symbols/mapping_name.h"

#include "base/text.h"

bool tp_names_vdso(const char *name)
{
    return tp_starts_with(name, "[vdso");
}

bool tp_names_archive(const char *path)
{
    return tp_ends_with(path, ".apk") || tp_ends_with(path, ".jar") || tp_ends_with(path, ".zip");
}

bool tp_names_no_file(const char *name)
{
    static const char *const prefixes[] = {"[",     "//anon",      "/anon_hugepage", "/dev/zero",
                                           "/SYSV", "/dev/ashmem", "/memfd:",        "anon_inode:"};

    for (size_t i = 0; i < TP_COUNT_OF(prefixes); i++) {
        if (tp_starts_with(name, prefixes[i]))
            return true;
    }
    return name[0] == '\0';
}

char *tp_split_mapping_name(const char *name, const char **member)
{
    static const char deleted[] = " (deleted)";
    char *path = tp_strdup(name);

    *member = NULL;
    if (tp_ends_with(path, deleted))
        path[strlen(path) - strlen(deleted)] = '\0';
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
