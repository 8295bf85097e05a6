/* What the user asks of jit-resolve and frame-unwind. */
#ifndef TP_FILTERS_JIT_OPTIONS_H
#define TP_FILTERS_JIT_OPTIONS_H

#include "cli/options.h"

struct tp_jit_options {
    struct tp_strings jitdumps;
    struct tp_strings perf_maps; /* each is [PID=]FILE */
    struct tp_strings symfs;
    bool tiers;
    bool keep_code;
    bool for_unwinding; /* frame-unwind wants only call frame information, and reports nothing */
};

#endif
