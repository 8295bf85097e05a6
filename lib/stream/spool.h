/* One stream, set aside in an unlinked file in $TMPDIR, to be read again any number of times. */
#ifndef TP_STREAM_SPOOL_H
#define TP_STREAM_SPOOL_H

#include "stream/stream.h"

struct tp_spool *tp_spool_create(const struct tp_header *header, struct tp_error *err);
void tp_spool_destroy(struct tp_spool *spool);

TP_MUST_USE bool tp_spool_add(struct tp_spool *spool, const struct tp_batch *batch,
                              struct tp_error *err);

/* Gives the stream to `stage`. A stage that writes sets stream->out in its
 * `open`. Add nothing after the first call. */
TP_MUST_USE bool tp_spool_read(struct tp_spool *spool, const struct tp_stage *stage,
                               struct tp_error *err);

/* The same, for a stage that should not notice that it reads a copy of `original`: the copy has the
 * original's file number and upstream losses, and the original, which must have no losses yet, gets
 * the copy's. */
TP_MUST_USE bool tp_spool_replay(struct tp_spool *spool, const struct tp_stage *stage,
                                 struct tp_stream *original, struct tp_error *err);

#endif
