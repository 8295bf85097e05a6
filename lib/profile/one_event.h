/* --event for the sinks that write each call and sample. Which event a name means is known only at
 * a stream's end, so with that option each stream waits in $TMPDIR until then. */
#ifndef TP_PROFILE_ONE_EVENT_H
#define TP_PROFILE_ONE_EVENT_H

#include "cli/options.h"
#include "stream/stream.h"

extern const struct tp_option tp_one_event_options[]; /* --event */

/* Returns a stage that gives `sink` the slices, samples and totals of that event only. It is `sink`
 * itself until tp_configure_one_event() finds the option given. A process has one such stage. */
const struct tp_stage *tp_one_event_stage(const struct tp_stage *sink);
void tp_configure_one_event(void);

/* Fails if no input had the event. */
TP_MUST_USE bool tp_check_one_event(struct tp_error *err);

void tp_release_one_event(void);

#endif
