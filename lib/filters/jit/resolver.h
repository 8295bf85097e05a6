/* The stage of jit-resolve: tells, for each pc of each raw sample, which JIT code lived there. */
#ifndef TP_FILTERS_JIT_RESOLVER_H
#define TP_FILTERS_JIT_RESOLVER_H

#include "filters/jit/options.h"
#include "stream/stream.h"

struct tp_stage tp_jit_stage(struct tp_jit_options *options);

#endif
