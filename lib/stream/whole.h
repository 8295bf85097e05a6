/* Holds each stream back from a stage until it has ended well. */
#ifndef TP_STREAM_WHOLE_H
#define TP_STREAM_WHOLE_H

#include "stream/stream.h"

/* Returns a stage that sets each stream aside in $TMPDIR, and gives it to `inner` at its end. So
 * `inner` sees nothing of a stream that fails. It borrows `inner`. */
struct tp_stage tp_whole_streams_stage(struct tp_stage *inner);

#endif
