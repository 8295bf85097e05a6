/* An ART method trace as a stream of `thread`, `method` and `call` rows. */
#ifndef TP_SOURCES_ART_TOKENIZE_H
#define TP_SOURCES_ART_TOKENIZE_H

#include "stream/input.h"

struct tp_art_options {
    bool totals_only; /* writes what frame-intern --totals would make of those rows */
    bool pid_first;   /* every thread row has the pid, even if that takes a second reading */
};

TP_MUST_USE bool tp_art_tokenize(struct tp_input *input, struct tp_art_options options,
                                 struct tp_error *err);

#endif
