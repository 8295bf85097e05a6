/* Collects the fields of each trace event, which come in any order, and adds the event to the
 * kit. */
#ifndef TP_SOURCES_CHROME_EVENTS_H
#define TP_SOURCES_CHROME_EVENTS_H

#include "base/buffer.h"
#include "sources/chrome/v8_samples.h"

/* Set `kit`, `samples.kit` and `slice_arg`, and zero the rest. */
struct tp_chrome_events {
    struct tp_kit *kit;
    struct tp_v8_samples samples;
    const char *slice_arg; /* the argument that is added to names, or NULL */

    /* The event being read. Each text has a NUL after it. */
    struct tp_buffer texts;
    struct {
        size_t start;
        size_t size;
    } fields[TP_CHROME_INSTANT_SCOPE + 1 - TP_CHROME_PHASE]; /* in `texts` */
    uint32_t present;                                        /* a bit for each of those */
    TP_VEC(struct tp_chrome_arg) args;
    size_t latest_key;

    struct tp_interner odd_ids; /* pids and tids that are not 32-bit numbers */
    struct tp_buffer scratch;
    uint64_t count;
};

void tp_chrome_begin_event(struct tp_chrome_events *events);
void tp_chrome_arg_key(struct tp_chrome_events *events, const char *text, size_t size);
void tp_chrome_event_value(struct tp_chrome_events *events, enum tp_chrome_field field,
                           const char *text, size_t size);
void tp_chrome_end_event(struct tp_chrome_events *events);

/* Call this after the last event. */
void tp_chrome_finish_events(struct tp_chrome_events *events);

void tp_chrome_events_deinit(struct tp_chrome_events *events);

#endif
