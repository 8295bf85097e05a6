/* The file or pipe that a tool's streams share, with each other and with other processes.
 * It keeps records whole and stream ids distinct, by the locks in docs/stream-format.md. */
#ifndef TP_STREAM_CHANNEL_H
#define TP_STREAM_CHANNEL_H

#include "base/buffer.h"
#include "base/error.h"

/* Borrows `fd`, which may be -1 to keep every record in tp_channel_buffer(). */
struct tp_channel *tp_channel_create(int fd, const char *name);
void tp_channel_destroy(struct tp_channel *channel);

/* Returns the lowest stream id that no writer on this file holds. */
uint32_t tp_channel_claim_id(struct tp_channel *channel);

/* Append one whole record to the buffer that the first returns, then call the second. */
struct tp_buffer *tp_channel_buffer(struct tp_channel *channel);
void tp_channel_commit(struct tp_channel *channel);

/* Commits an end record. It is withheld until another record follows it or the channel finishes,
 * so that a tool which dies between two streams never looks as if it had finished. */
void tp_channel_commit_end(struct tp_channel *channel, uint32_t id);

/* Writes every committed record that is not withheld. */
void tp_channel_flush(struct tp_channel *channel);

/* Writes everything. */
void tp_channel_finish(struct tp_channel *channel);

/* Fails if any write has failed. */
TP_MUST_USE bool tp_channel_check(const struct tp_channel *channel, struct tp_error *err);

#endif
