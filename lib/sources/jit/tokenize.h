/* A jitdump or perf map on its own, as a stream of `code_change` rows in the order of the file. */
#ifndef TP_SOURCES_JIT_TOKENIZE_H
#define TP_SOURCES_JIT_TOKENIZE_H

#include "stream/input.h"

TP_MUST_USE bool tp_jit_tokenize(struct tp_input *input, bool keep_code, struct tp_error *err);

#endif
