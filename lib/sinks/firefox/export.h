/* A profile in the Firefox Profiler's processed format.
 *
 * That format has one weight, and keeps each thread's samples and markers as columns in time order.
 * Which weight is wanted is known only at the end, so the work has three steps:
 *
 *     collect.c  sorts every row by time, and sums the profile that decides the weight
 *     columns.c  turns the rows into samples and markers, and sorts those by track and column
 *     write.c    writes the columns, and the tables of tables.c that they point into
 *
 * Both sorts spill to $TMPDIR, so memory does not grow with the number of events. */
#ifndef TP_SINKS_FIREFOX_EXPORT_H
#define TP_SINKS_FIREFOX_EXPORT_H

#include "base/sorter.h"
#include "profile/measure.h"
#include "profile/states.h"
#include "stream/stream.h"

/* One thread of the viewer's. Its strings are the profile's. */
struct tp_firefox_track {
    const char *name;
    const char *process;
    const char *pid; /* both are unique in the profile */
    const char *tid;
    bool is_main;
};

/* What the ids of a stream stand for. It is all zero until the stream has ended well. */
struct tp_firefox_input {
    uint32_t *track_of_thread;
    uint32_t *node_of_callsite;
    struct tp_event *events; /* by id, as the profile names them */
    struct tp_timed_events stand_ins;
    int64_t start; /* the time that becomes 0 */
    int64_t end;
};

enum tp_firefox_row_kind {
    TP_FIREFOX_TOTAL,
    TP_FIREFOX_SAMPLE,
    TP_FIREFOX_SLICE,
    TP_FIREFOX_STATE,      /* only its marker */
    TP_FIREFOX_STATE_TIME, /* the weight of a state, or of a part of one */
    TP_FIREFOX_COUNTER,
};

/* A row of a stream, with that stream's ids. */
struct tp_firefox_row {
    enum tp_firefox_row_kind kind;
    uint32_t input;
    uint32_t thread_id;
    uint32_t event_id;
    uint32_t callsite;
    uint32_t depth;
    bool is_of_states; /* its weight is that of TP_STATES_EVENT */
    bool is_running;
    int64_t ts;
    int64_t dur;
    int64_t cpu_ts;
    int64_t cpu_dur;
    struct tp_amounts self;
    const char *label; /* of a slice, state or counter */
    double value;      /* of a counter */
};

/* Start it zeroed, then set the options and call tp_firefox_stage(). */
struct tp_firefox_export {
    struct tp_view view;
    bool exact_names;

    struct tp_profile profile; /* it stays TP_UNORDERED, so that its nodes keep their numbers */
    struct tp_sorter *rows;    /* by time */
    TP_VEC(struct tp_firefox_input) inputs;
    TP_VEC(struct tp_firefox_track) tracks;
    bool has_totals;
    uint32_t running_node; /* these two stand for no stack in a thread state */
    uint32_t waiting_node;
    struct tp_map pid_uses;
    struct tp_map tid_uses;
};

struct tp_stage tp_firefox_stage(struct tp_firefox_export *exporter);
void tp_firefox_export_deinit(struct tp_firefox_export *exporter);

/* Writes the finished profile, gzipped. The viewer lists `losses` with the profile's facts. */
TP_MUST_USE bool tp_firefox_export_write(struct tp_firefox_export *exporter,
                                         const struct tp_measure *measure,
                                         const struct tp_loss_counters *losses, FILE *file,
                                         struct tp_error *err);

#endif
