/* An app's own view of a system trace: its launch, what its main thread did during that, and its
 * janky frames. app_stage.c gathers it while the profile is summed, and app_text.c prints it. */
#ifndef TP_SINKS_REPORT_APP_H
#define TP_SINKS_REPORT_APP_H

#include "profile/summing.h"
#include "sinks/report/report.h"

enum { TP_LONGEST_WAITS = 3, TP_WORST_FRAMES = 5 };

/* Nanoseconds. Strings in these structs belong to the profile, and are never NULL. */
struct tp_app_times {
    int64_t wall;
    int64_t states[TP_STATE_COUNT];
};

/* The slices of one name, with those inside them. */
struct tp_app_slice {
    const char *name;
    struct tp_app_times times;
};

struct tp_app_wait {
    int64_t start;
    int64_t duration;
    int state;
    uint32_t callsite; /* these two ids are the stream's, and give the next two names */
    uint32_t waker_id;
    const char *slice;
    const char *waker;
    const char *blocked_function;
};

/* A main thread within a launch, or over a whole trace. */
struct tp_app_window {
    const char *input;
    const char *process;
    int32_t pid;
    bool is_launch;
    const char *type; /* of the launch */
    int64_t start;
    struct tp_app_times times;
    TP_VEC(struct tp_app_slice) slices;         /* longest first; these two only for a launch */
    struct tp_app_wait waits[TP_LONGEST_WAITS]; /* likewise; one that is not there has duration 0 */
};

struct tp_janky_frame {
    int64_t start;
    int64_t duration;
    const char *cause;
};

/* The frames that one process drew. */
struct tp_app_frames {
    const char *input;
    const char *process;
    int32_t pid;
    int64_t count;
    int64_t janky_count;
    struct tp_janky_frame worst[TP_WORST_FRAMES]; /* longest first; a NULL cause ends them */
};

/* The threads that were still waiting when the recording ended; see hangs.c. Zeroed is empty. */
struct tp_hangs {
    TP_VEC(struct tp_hang) list;
    TP_VEC(const char *) frames; /* the stacks of them all, each from its innermost frame */
    struct tp_map by_stack;      /* by node and state: an index in `list`, plus 1 */
};

/* Call this after tp_summing_end(). */
void tp_hangs_add(struct tp_hangs *hangs, const struct tp_summing *summing);

/* Call this once, after the last stream. It prints nothing if every wait ended. */
void tp_print_hangs(const struct tp_report *report, struct tp_hangs *hangs, FILE *file);

void tp_hangs_deinit(struct tp_hangs *hangs);

/* Set `profile` and zero the rest. */
struct tp_app_view {
    struct tp_profile *profile;
    TP_VEC(struct tp_app_window) windows;
    TP_VEC(struct tp_app_frames) frames;
    struct tp_hangs hangs; /* of any kind of input */
};

/* Takes the place of tp_profile_stage(), and fills the view as well as its profile. */
struct tp_stage tp_app_stage(struct tp_app_view *view);

/* Prints nothing if the inputs show no app. */
void tp_print_app_view(const struct tp_report *report, struct tp_app_view *view, FILE *file);

void tp_app_view_deinit(struct tp_app_view *view);

#endif
