/* Finds the stacks of slices that are still open when the trace ends.
 *
 * Where events were lost, such a stack has probably lost an end, and must stop there. One that
 * closes later is left alone. Only a reading of the whole timeline tells which is which. */
#ifndef TP_SOURCES_COMMON_OPEN_SLICES_H
#define TP_SOURCES_COMMON_OPEN_SLICES_H

#include "sources/common/slices.h"

/* Fills `slices->never_closed`, and leaves the timeline to be read from its start. */
TP_MUST_USE bool tp_find_open_slices(struct tp_slices *slices, struct tp_error *err);

#endif
