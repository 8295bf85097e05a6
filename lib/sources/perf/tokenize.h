/* From a perf.data file to a stream of samples. */
#ifndef TP_SOURCES_PERF_TOKENIZE_H
#define TP_SOURCES_PERF_TOKENIZE_H

#include "stream/input.h"

struct tp_perf_options {
    bool pools;       /* see sources/common/thread_pool.h and sources/perf/wait_totals.h */
    bool totals_only; /* it implies `pools`; see also sources/perf/repeats.h */
};

TP_MUST_USE bool tp_perf_tokenize(struct tp_input *input, struct tp_perf_options options,
                                  struct tp_error *err);

#endif
