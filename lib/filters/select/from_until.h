/* Finds the window between --from and --until.
 *
 * A slice arrives when its call ends, and threads keep no order between them, so only the end of a
 * stream tells which matching call began first. Each option takes one pass over the spool.
 *
 * The same function often runs in many processes, so a match in the chosen process beats an earlier
 * one elsewhere. */
#ifndef TP_FILTERS_SELECT_FROM_UNTIL_H
#define TP_FILTERS_SELECT_FROM_UNTIL_H

#include "filters/select/window.h"
#include "stream/spool.h"

/* Narrows *window. `original` is the stream that was spooled, and must keep threads. Fails if
 * nothing matches --from, and warns if nothing matches --until. */
TP_MUST_USE bool tp_find_from_and_until(struct tp_spool *spool, struct tp_stream *original,
                                        struct tp_criteria *criteria, struct tp_window *window,
                                        struct tp_error *err);

#endif
