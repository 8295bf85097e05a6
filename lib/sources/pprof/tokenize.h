/* Reads a pprof profile into a resolved stream: events, threads, frames, call sites and totals. */
#ifndef TP_SOURCES_PPROF_TOKENIZE_H
#define TP_SOURCES_PPROF_TOKENIZE_H

#include "stream/input.h"

TP_MUST_USE bool tp_pprof_tokenize(struct tp_input *input, struct tp_error *err);

#endif
