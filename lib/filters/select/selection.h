/* Applies the criteria to the batches of one stream.
 *
 * Only events are ever dropped. Definitions, notes and state stay, since the events that are kept
 * and later stages depend on them, and so do kinds that this build does not know. */
#ifndef TP_FILTERS_SELECT_SELECTION_H
#define TP_FILTERS_SELECT_SELECTION_H

#include "filters/select/slices.h"
#include "filters/select/threads.h"

/* Set the first four fields and zero the rest. The stream keeps threads, events and mappings. */
struct tp_selection {
    struct tp_criteria *criteria;
    struct tp_stream *stream;
    struct tp_stream *original; /* `stream` or the stream that was spooled; it has the final thread
                                   names, and takes the losses */
    struct tp_window window;

    struct tp_thread_choice threads;
    TP_VEC(bool) events;     /* by id: it is wanted */
    TP_VEC(int64_t) removed; /* by event id: its samples or calls that were not passed on */
    uint32_t calls_event;    /* the one that `call` rows belong to */
    TP_VEC(int32_t) cpus[TP_KIND_COUNT]; /* by id, for the definitions that have a `cpu` */
    bool saw_states;
    bool saw_processor;
    bool saw_sample_without_processor;
    struct tp_rewrite rewrite;
    struct tp_slice_cutter cutter;
};

void tp_selection_start(struct tp_selection *selection);

/* Writes how much of each event was removed, so that sinks still choose the same one. Fails if
 * --cpu had only samples that name no processor to choose from. */
TP_MUST_USE bool tp_selection_finish(const struct tp_selection *selection, struct tp_error *err);
void tp_selection_deinit(struct tp_selection *selection);

TP_MUST_USE bool tp_select(struct tp_selection *selection, const struct tp_batch *batch,
                           struct tp_error *err);

#endif
