/* Tells the two kinds of perf.data apart, since each has a tokenizer of its own. */
#ifndef TP_SOURCES_PERF_RECOGNISE_H
#define TP_SOURCES_PERF_RECOGNISE_H

#include "base/source.h"

/* Tells whether a perf.data file is an Arm ETM recording. It consumes the source, but only as far
 * as the recorder's opening records. */
bool tp_perf_holds_etm(struct tp_source *source);

#endif
