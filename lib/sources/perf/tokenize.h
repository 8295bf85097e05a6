/* From a perf.data file to a stream of samples. */
#ifndef TP_SOURCES_PERF_TOKENIZE_H
#define TP_SOURCES_PERF_TOKENIZE_H

#include "stream/input.h"

/* With `pools_threads`, threads with equal names share a row, unless they have states. */
TP_MUST_USE bool tp_perf_tokenize(struct tp_input *input, bool pools_threads, struct tp_error *err);

#endif
