/* Turns the begins and ends of slices, in time order, into well-nested `call` rows.
 *
 * A thread's slice or an atrace slice that never ends may be a hang. So it lasts until the
 * recording ends, its thread exits or its events are lost. On other tracks such slices are common,
 * and frame-intern closes them at their track's last event. */
#ifndef TP_SOURCES_COMMON_SLICES_H
#define TP_SOURCES_COMMON_SLICES_H

#include "base/cursor.h"
#include "sources/common/threads.h"
#include "sources/common/timeline.h"

/* A writer is a producer whose events are lost together, such as one buffer. The source numbers its
 * writers from 1. All atrace markers have this number. */
#define TP_ATRACE_WRITER UINT32_MAX

enum tp_slice_action {
    TP_SLICE_BEGIN,
    TP_SLICE_END,
    TP_SLICE_INSTANT,
    TP_SLICE_COMPLETE,     /* begins a slice whose duration is known */
    TP_SLICE_COMPLETE_END, /* the kit adds this when that duration is over */
};

/* An item of the timeline. Set `action`, `track` and `method`. An end with no method closes the
 * innermost slice, and one with a method closes the innermost of that name. */
struct tp_slice_event {
    uint8_t item;
    uint8_t action;
    bool has_cpu_time;
    uint32_t track;
    uint32_t method;  /* from tp_slice_method() */
    int64_t cpu_time; /* 0 if unknown */

    /* Most slices do not use the fields below, so their items are stored without them. */

    /* The cookie is not 0 for asynchronous slices, which may overlap. Slices with the same cookie
     * nest, on a track with the same name and parent as `track`. */
    uint64_t cookie;
    int64_t duration;
    int64_t cpu_duration;
};

/* tp_kit_init() sets it up. */
struct tp_slices {
    struct tp_threads *threads;
    struct tp_source_timeline *timeline;
    struct tp_losses *losses;

    /* Set this if a complete slice can come before its parent, as in Chrome's JSON. Those that
     * start together then nest by duration, and those that cannot nest go to other tracks. */
    bool children_come_first;
    int64_t parent_votes;  /* negative if the input mostly puts children first */
    uint64_t moved_slices; /* to other tracks */

    uint64_t count; /* of slices, not of their ends */
    struct tp_interner names;
    TP_VEC(struct tp_slice_method) methods; /* by the id of their row, minus 1 */
    struct tp_map method_ids;               /* by name and category */
    TP_VEC(struct tp_slice_stack) stacks;   /* by track */
    struct tp_map cookies;                  /* to the track that each open cookie is on */

    /* For complete_slices.c. */
    TP_VEC(struct tp_slice_end) ends;  /* a heap, earliest first */
    TP_VEC(struct tp_tied_slice) tied; /* they start at `tied_start`, and wait to be sorted */
    int64_t tied_start;

    bool has_losses;
    struct tp_map never_closed; /* see tp_find_open_slices() */
};

/* A slice's method is its name and category, each an id from tp_slice_name(). The category may be
 * 0. */
uint32_t tp_slice_name(struct tp_slices *slices, const char *name);
uint32_t tp_slice_method(struct tp_slices *slices, uint32_t name, uint32_t category);

/* Returns a cookie for the bytes that identify an asynchronous slice. */
uint64_t tp_slice_cookie(const void *key, size_t size);

/* These add to the timeline, in any order of time. The first sets `slice->item`. */
void tp_add_slice(struct tp_slices *slices, struct tp_time time, uint32_t writer,
                  struct tp_slice_event *slice);
void tp_add_lost_events(struct tp_slices *slices, struct tp_time time, uint32_t writer);
void tp_add_thread_exit(struct tp_slices *slices, struct tp_time time, int32_t tid);

/* The kit calls the rest. */

/* Fills `never_closed` with the stacks of slices that are still open when the trace ends, each with
 * the time at which it opened, plus 1. Where events were lost, such a stack has probably lost an
 * end event, and must stop there. One that closes later is left alone. */
TP_MUST_USE bool tp_find_open_slices(struct tp_slices *slices, struct tp_error *err);

void tp_define_slices(struct tp_slices *slices, struct tp_writer *out);

/* Writes the timeline's next item of type TP_ITEM_SLICE, whatever its action. */
void tp_write_slice(struct tp_slices *slices, int64_t ts, const struct tp_sorted *item,
                    struct tp_writer *out);

/* Writes the starts and ends of complete slices that are due before an item at `ts`. */
void tp_advance_slices(struct tp_slices *slices, int64_t ts, struct tp_writer *out);

void tp_write_stop(struct tp_slices *slices, int64_t ts, struct tp_cursor item,
                   struct tp_writer *out);
void tp_write_thread_exit(struct tp_slices *slices, int64_t ts, int32_t tid, struct tp_writer *out);
void tp_finish_slices(struct tp_slices *slices, struct tp_writer *out);

void tp_slices_deinit(struct tp_slices *slices);

/* complete_slices.c calls these. The second makes a complete slice that is about to start nest on
 * its thread, or else moves it to another track. */
void tp_apply_slice(struct tp_slices *slices, int64_t ts, const struct tp_slice_event *slice,
                    struct tp_writer *out);
void tp_fit_slice(struct tp_slices *slices, int64_t ts, struct tp_slice_event *slice);

#endif
