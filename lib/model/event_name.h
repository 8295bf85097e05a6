/* What an event's name says, and which events a user means by a name.
 *
 * perf spells an event NAME:MODIFIERS, NAME/TERMS/MODIFIERS or PMU/NAME,TERMS/MODIFIERS. NAME is
 * its plain name. Our perf reader adds #N to a name that it has seen before. */
#ifndef TP_MODEL_EVENT_NAME_H
#define TP_MODEL_EVENT_NAME_H

#include "stream/stream.h"

/* Returns the name under which an event is summed, for the caller to free. That is its own, except
 * that the PMU of any kind of core becomes `cpu`. Cores stay apart if `wanted`, which may be NULL,
 * names one kind. */
char *tp_summed_event_name(const char *name, const char *wanted);

/* Tells whether the event fires when threads switch or move, and so does not measure work. */
bool tp_is_scheduler_event(const char *name);

/* Finds what the argument of --event means among the names of some events. A full name outranks a
 * shorter spelling. Set `wanted` and zero the rest. */
struct tp_event_search {
    const char *wanted;
    struct tp_interner names;
    int best_match;
};

void tp_event_search_add(struct tp_event_search *search, const char *name);

/* Picks the best match among the names so far. Fails if `wanted` fits several events equally well,
 * or if a new name fits better than one that was accepted before. More names may be added
 * afterwards. */
TP_MUST_USE bool tp_event_search_settle(struct tp_event_search *search, struct tp_error *err);

/* Adds every event of a stream that keeps them, and settles. */
TP_MUST_USE bool tp_event_search_stream(struct tp_event_search *search,
                                        const struct tp_stream *stream, struct tp_error *err);

bool tp_event_search_accepts(const struct tp_event_search *search, const char *name);

/* Fails, listing the names, if none was accepted. */
TP_MUST_USE bool tp_event_search_check_found(const struct tp_event_search *search,
                                             struct tp_error *err);

void tp_event_search_deinit(struct tp_event_search *search);

/* Tells whether an event's samples fall evenly over the time that threads run. */
bool tp_is_cpu_time_event(const char *name);

#endif
