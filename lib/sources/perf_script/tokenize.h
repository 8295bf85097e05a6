/* Reads the text of `perf script`, and of simpleperf's report_sample.py. header.h and frames.h
 * describe its lines. */
#ifndef TP_SOURCES_PERF_SCRIPT_TOKENIZE_H
#define TP_SOURCES_PERF_SCRIPT_TOKENIZE_H

#include "stream/input.h"

TP_MUST_USE bool tp_perf_script_tokenize(struct tp_input *input, struct tp_error *err);

#endif
