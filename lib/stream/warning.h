/* Puts a loss counter into words, by filling in its cause's message. base/loss.h has the syntax. */
#ifndef TP_STREAM_WARNING_H
#define TP_STREAM_WARNING_H

#include "stream/header.h"

/* Appends one printable line, without a newline. A message that has no place for its count, as one
 * from a user's own stage, becomes "MESSAGE: COUNT". */
void tp_append_warning(struct tp_buffer *text, const struct tp_loss_counter *counter);

/* Returns the message alone, filled in, for outputs that also have fields for the count and the
 * detail. The caller frees it. */
char *tp_warning_message(const struct tp_loss_counter *counter);

#endif
