/* Adds the events in ftrace's text to the kit. */
#ifndef TP_SOURCES_SYSTRACE_EVENTS_H
#define TP_SOURCES_SYSTRACE_EVENTS_H

#include "sources/common/kit.h"

/* Call tp_kit_init() on `kit`, and zero the rest. */
struct tp_systrace_events {
    struct tp_kit kit;
    uint64_t count;
    struct tp_tally unread;
    struct tp_map last_times; /* by CPU */
    bool follows_gap;         /* the next event is its CPU's first after lost ones */
    bool starts_buffer;       /* the next is the oldest that its CPU's buffer still had */
};

/* Returns false if the line is neither an event nor a message from ftrace. Overwrites `text`. */
bool tp_read_ftrace_line(struct tp_systrace_events *events, char *text);

/* Names the processes and counts what was not read. Call it after tp_kit_end_input(). */
void tp_finish_systrace_events(struct tp_systrace_events *events);

void tp_systrace_events_deinit(struct tp_systrace_events *events);

#endif
