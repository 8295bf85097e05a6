/* Reads a Perfetto trace into a stream of slices, samples and JIT code, in time order.
 *
 * First the packets are read in file order, on which interned ids and deltas depend, and their
 * events go into a timeline. Then the timeline is written in time order, which slices, counters and
 * JIT code need. By then all names and symbols are known. */
#ifndef TP_SOURCES_PERFETTO_TOKENIZE_H
#define TP_SOURCES_PERFETTO_TOKENIZE_H

#include "stream/input.h"

/* With `followers`, a sample is written once more for each other counter that it holds. */
TP_MUST_USE bool tp_perfetto_tokenize(struct tp_input *input, bool followers, struct tp_error *err);

#endif
