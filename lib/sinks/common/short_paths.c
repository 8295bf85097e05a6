#include "sinks/common/short_paths.h"

#include "base/text.h"

enum { MOST_PARTS = 8 }; /* paths that agree in so many are shown whole */

/* Returns the end of the path that has one more folder than `end`, or the whole path. */
static const char *longer_end(const char *path, const char *end)
{
    if (end > path)
        end--;
    while (end > path && end[-1] != '/')
        end--;
    return end;
}

void tp_add_path(struct tp_short_paths *paths, const char *path)
{
    size_t known = paths->paths.keys.count;
    const char *end = tp_base_name(path);

    if (tp_intern(&paths->paths, path, strlen(path)) <= known)
        return;
    for (int parts = 0; parts < MOST_PARTS; parts++, end = longer_end(path, end)) {
        uint32_t id = tp_intern(&paths->ends, end, strlen(end));

        TP_EXTEND(&paths->uses, (size_t)id + 1);
        paths->uses.items[id]++;
        if (end == path)
            break;
    }
}

const char *tp_short_path(const struct tp_short_paths *paths, const char *path)
{
    const char *end = tp_base_name(path);

    for (int parts = 0; parts < MOST_PARTS; parts++, end = longer_end(path, end)) {
        if (paths->uses.items[tp_intern_find(&paths->ends, end, strlen(end))] == 1)
            return end;
    }
    return path;
}

void tp_short_paths_deinit(struct tp_short_paths *paths)
{
    tp_interner_deinit(&paths->paths);
    tp_interner_deinit(&paths->ends);
    free(paths->uses.items);
}
