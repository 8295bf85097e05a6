/* Reads folded stacks into a resolved stream with no threads.
 *
 * A line is frames from root to leaf joined by `;`, white space, and a weight. Names may hold
 * spaces, so the weight is the last word. Some profilers write fractions, and some end a name in
 * _[k], _[j] or the like to mark kernel and JIT code. Blank lines are skipped, and so are lines
 * that start with `#` and are not stacks. */
#ifndef TP_FOLDED_TOKENIZE_H
#define TP_FOLDED_TOKENIZE_H

#include "stream/input.h"

/* Multiplies each weight by `scale`, and then rounds it to a whole number. */
TP_MUST_USE bool tp_folded_tokenize(struct tp_input *input, uint64_t scale, struct tp_error *err);

#endif
