/* From a perf.data file to a stream of samples. */
#ifndef TP_SOURCES_PERF_TOKENIZE_H
#define TP_SOURCES_PERF_TOKENIZE_H

#include "stream/input.h"

TP_MUST_USE bool tp_perf_tokenize(struct tp_input *input, struct tp_error *err);

#endif
