/* Frees what exited processes and replaced code held. A forked process shares its parent's code, so
 * only a look at every process can tell that some code is gone. */
#ifndef TP_FILTERS_JIT_SWEEP_H
#define TP_FILTERS_JIT_SWEEP_H

#include "filters/jit/state.h"

/* Does nothing until enough has changed to pay for a sweep. Call it before handling the rows from
 * `ts` on, when all earlier ones have been written. It writes the `jit_release` rows. */
void tp_jit_sweep(struct tp_jit_processes *processes, int64_t ts);

#endif
