/* Turns the begins and ends of slices, in time order, into well-nested `call` rows.
 *
 * A slice of a thread, or of atrace, that never ends is what a hang looks like. It lasts until the
 * recording ends, its thread exits or its events are lost. On other tracks, slices that never end
 * are routine, and are left for frame-intern to close at their track's last event. */
#ifndef TP_SOURCES_PERFETTO_SLICES_H
#define TP_SOURCES_PERFETTO_SLICES_H

#include "sources/perfetto/owners.h"
#include "sources/perfetto/timeline.h"

enum tp_perfetto_slice_action {
    TP_PERFETTO_BEGIN,
    TP_PERFETTO_END,
    TP_PERFETTO_MOMENT,
    TP_PERFETTO_COMPLETE,  /* begins a slice whose duration is known */
    TP_PERFETTO_COMPLETED, /* that duration is over */
};

/* An item of the timeline. */
struct tp_perfetto_slice {
    uint8_t item;
    uint8_t action;
    bool has_cpu_time;
    uint32_t track;
    uint32_t method;
    int64_t cpu_time; /* 0 if unknown */

    /* Most slices have none of the rest, and their items stop here. */

    /* Not 0 for slices that may overlap: those with one cookie share a stack, on some track that
     * is named and owned like `track`. */
    uint64_t cookie;
    int64_t duration;
    int64_t cpu_duration;
};

/* The slices of one track, or of one cookie, from when the outermost began. */
struct tp_perfetto_open_stack {
    uint32_t track;
    uint64_t cookie;
    int64_t since;
};

/* Set the three pointers and zero the rest. */
struct tp_perfetto_slices {
    struct tp_perfetto_owners *owners;
    struct tp_perfetto_timeline *timeline;
    struct tp_losses *losses;

    struct tp_interner names;
    struct tp_interner methods; /* a name and a category; a method's id is that of its row */
    TP_VEC(struct tp_perfetto_lane) lanes; /* by track */
    struct tp_map cookies;                 /* to the track that each open cookie is on */

    bool has_losses;
    TP_VEC(struct tp_perfetto_open_stack) never_closed; /* known only if there are losses */
};

/* These return ids, for tp_perfetto_method(). */
uint32_t tp_perfetto_slice_name(struct tp_perfetto_slices *slices, const char *name);
uint32_t tp_perfetto_method(struct tp_perfetto_slices *slices, uint32_t name, uint32_t category);

/* Returns a cookie for whatever identifies a slice. */
uint64_t tp_perfetto_cookie(const void *key, size_t size);

/* These add to the timeline. A writer is a sequence's number, or TP_PERFETTO_ATRACE. */
void tp_perfetto_add_slice(struct tp_perfetto_slices *slices, struct tp_perfetto_time time,
                           uint32_t writer, struct tp_perfetto_slice slice);
void tp_perfetto_add_loss(struct tp_perfetto_slices *slices, struct tp_perfetto_time time,
                          uint32_t writer);
void tp_perfetto_add_exit(struct tp_perfetto_slices *slices, struct tp_perfetto_time time,
                          int32_t tid);

/* After the last packet: writes the event and the methods, then each item in turn, and the end. */
void tp_perfetto_define_slices(struct tp_perfetto_slices *slices, struct tp_writer *out);
void tp_perfetto_write_slice(struct tp_perfetto_slices *slices, int64_t ts, struct tp_cursor item,
                             struct tp_writer *out);
void tp_perfetto_write_stop(struct tp_perfetto_slices *slices, int64_t ts, struct tp_cursor item,
                            struct tp_writer *out);
void tp_perfetto_finish_slices(struct tp_perfetto_slices *slices, struct tp_writer *out);

void tp_perfetto_slices_deinit(struct tp_perfetto_slices *slices);

#endif
