/* From a perf.data file to a stream of samples. */
#ifndef TP_SOURCES_PERF_TOKENIZE_H
#define TP_SOURCES_PERF_TOKENIZE_H

#include "stream/input.h"

struct tp_perf_options {
    bool pools_threads; /* those with equal names share a row, unless they have states */
    bool sums_repeats;  /* see sources/perf/repeats.h */
};

TP_MUST_USE bool tp_perf_tokenize(struct tp_input *input, struct tp_perf_options options,
                                  struct tp_error *err);

#endif
