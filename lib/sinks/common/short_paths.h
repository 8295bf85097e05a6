/* The shortest ends of paths that still tell them apart. Start it zeroed. */
#ifndef TP_SINKS_COMMON_SHORT_PATHS_H
#define TP_SINKS_COMMON_SHORT_PATHS_H

#include "base/intern.h"

struct tp_short_paths {
    struct tp_interner paths;
    struct tp_interner ends;
    TP_VEC(size_t) uses; /* by an end's id: how many paths have it */
};

void tp_add_path(struct tp_short_paths *paths, const char *path);

/* Returns a place in `path`, once all have been added. */
const char *tp_short_path(const struct tp_short_paths *paths, const char *path);

void tp_short_paths_deinit(struct tp_short_paths *paths);

#endif
