/* The filter that gives each `raw_sample` its user frames, in place of its registers and stack. */
#ifndef TP_FILTERS_UNWIND_SAMPLES_H
#define TP_FILTERS_UNWIND_SAMPLES_H

#include "filters/unwind/cfi.h"

struct tp_unwinding {
    struct tp_strings jitdumps;
    struct tp_cfi_cache cache;
};

struct tp_stage tp_unwind_stage(struct tp_unwinding *unwinding);

#endif
