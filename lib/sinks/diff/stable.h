/* Names without the parts that change from one build or run to the next. Each such part becomes
 * `*`. */
#ifndef TP_SINKS_DIFF_STABLE_H
#define TP_SINKS_DIFF_STABLE_H

#include "base/buffer.h"

/* Without the hashes and numbers that compilers give to lambdas and proxies. */
void tp_append_stable_function(struct tp_buffer *text, const char *name);

/* Without its numbers. */
void tp_append_stable_thread(struct tp_buffer *text, const char *name);

#endif
