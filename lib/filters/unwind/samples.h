/* The filter that gives each `raw_sample` its user frames, in place of its registers and stack. */
#ifndef TP_FILTERS_UNWIND_SAMPLES_H
#define TP_FILTERS_UNWIND_SAMPLES_H

#include "filters/jit/options.h"
#include "stream/stream.h"

/* The options say where jitdumps are, and must have `for_unwinding` set. */
struct tp_stage tp_unwind_stage(struct tp_jit_options *options);

#endif
