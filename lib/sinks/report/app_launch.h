/* Sums what main threads did within one launch. Names are final only at a stream's end, so it
 * follows every main thread until then, and only then picks the app's. */
#ifndef TP_SINKS_REPORT_APP_LAUNCH_H
#define TP_SINKS_REPORT_APP_LAUNCH_H

#include "sinks/report/app.h"

/* A stream's call sites, by id. */
struct tp_app_site {
    uint32_t parent;
    const char *name;
};

/* Set the first five and zero the rest. Strings belong to the profile. */
struct tp_launch_sums {
    struct tp_profile *profile;
    const char *package;
    const char *type;
    int64_t start;
    int64_t end;

    struct tp_map cell_indexes; /* by thread and call site, from 1 */
    TP_VEC(struct tp_launch_cell) cells;
    struct tp_map thread_indexes; /* by thread, from 1 */
    TP_VEC(struct tp_launch_thread) threads;
};

/* These take the rows of any main thread, at any time. */
void tp_launch_add_slice(struct tp_launch_sums *launch, const struct tp_slice *slice);
void tp_launch_add_state(struct tp_launch_sums *launch, const struct tp_thread_state *state);
void tp_launch_add_running_part(struct tp_launch_sums *launch, const struct tp_running_part *part);

/* Fills all of the window but its input. Returns false if the stream has nothing of the app's main
 * thread within the launch. `sites` must hold every call site that the rows named. */
bool tp_launch_finish(const struct tp_launch_sums *launch, const struct tp_stream *stream,
                      const struct tp_app_site *sites, struct tp_app_window *window);
void tp_launch_deinit(struct tp_launch_sums *launch);

#endif
