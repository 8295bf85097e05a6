/* Streams a JSON document through yajl, and hands the fields of fields.h to their readers.
 *
 * It accepts the invalid JSON that tracers really write: an array of events that is never closed or
 * that ends in a comma, and values such as NaN. At any other damage it stops, and counts the input
 * as cut short. */
#ifndef TP_SOURCES_CHROME_WALK_H
#define TP_SOURCES_CHROME_WALK_H

#include "base/source.h"
#include "sources/chrome/events.h"

/* Fails only past a limit. */
TP_MUST_USE bool tp_chrome_walk(struct tp_source *source, struct tp_chrome_events *events,
                                struct tp_error *err);

#endif
