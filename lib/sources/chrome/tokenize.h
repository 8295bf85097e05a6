/* Reads a trace in Chrome's JSON format, or a CPU or heap profile from V8. */
#ifndef TP_SOURCES_CHROME_TOKENIZE_H
#define TP_SOURCES_CHROME_TOKENIZE_H

#include "stream/input.h"

/* `slice_arg` is the argument to add to the names of slices, or NULL. */
TP_MUST_USE bool tp_chrome_tokenize(struct tp_input *input, const char *slice_arg,
                                    struct tp_error *err);

#endif
