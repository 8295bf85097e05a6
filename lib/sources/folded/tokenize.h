/* Reads folded stacks into a resolved stream with no threads. folded/line.h has the format. */
#ifndef TP_SOURCES_FOLDED_TOKENIZE_H
#define TP_SOURCES_FOLDED_TOKENIZE_H

#include "stream/input.h"

/* A field that is 0 is detected from the input. */
struct tp_folded_options {
    uint64_t scale; /* multiplies the weights before they are rounded */
    int columns;    /* how many weights end a line; the last is read */
};

TP_MUST_USE bool tp_folded_tokenize(struct tp_input *input, struct tp_folded_options options,
                                    struct tp_error *err);

#endif
