/* Reads the simpleperf recordings that Android Studio saves as .trace, into raw samples.
 *
 *   "SIMPLEPERF"   u16 version, 1   records   u32 0
 *
 * A record is a u32 size and a Record message (schemas/simpleperf_report.proto). Integers are
 * little-endian. The files and threads that samples refer to come after the samples. */
#ifndef TP_SOURCES_SIMPLEPERF_TOKENIZE_H
#define TP_SOURCES_SIMPLEPERF_TOKENIZE_H

#include "stream/input.h"

/* For a source whose format is tp_studio_format. */
TP_MUST_USE bool tp_studio_tokenize(struct tp_input *input, struct tp_error *err);

#endif
