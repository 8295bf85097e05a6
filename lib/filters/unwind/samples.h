/* The filter that gives each `raw_sample` its user frames, in place of its registers and stack. */
#ifndef TP_FILTERS_UNWIND_SAMPLES_H
#define TP_FILTERS_UNWIND_SAMPLES_H

#include "stream/stream.h"

extern const struct tp_stage tp_unwind_stage;

#endif
