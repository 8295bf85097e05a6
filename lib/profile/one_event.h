/* --event for the sinks that write each call and sample. Which event a name means is known only at
 * a stream's end, so with that option each stream waits in $TMPDIR until then. */
#ifndef TP_PROFILE_ONE_EVENT_H
#define TP_PROFILE_ONE_EVENT_H

#include "cli/options.h"
#include "model/event_name.h"
#include "stream/stream.h"

struct tp_one_event {
    struct tp_event_search search;
    struct tp_stage sink;
};

extern const struct tp_option tp_one_event_options[]; /* --event, into a struct tp_one_event */

/* Returns a stage that gives `sink` the slices, samples and totals of that event only, or `sink`
 * itself if the option was not given. */
struct tp_stage tp_one_event_stage(struct tp_one_event *one_event, struct tp_stage sink);

/* Fails if no input had the event. */
TP_MUST_USE bool tp_check_one_event(struct tp_one_event *one_event, struct tp_error *err);

void tp_one_event_deinit(struct tp_one_event *one_event);

#endif
