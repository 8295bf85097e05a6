/* An ART method trace as a stream of `thread`, `method` and `call` rows. */
#ifndef TP_ART_TOKENIZE_H
#define TP_ART_TOKENIZE_H

#include "stream/input.h"

/* With `totals_only`, writes what frame-intern --totals would make of those rows. */
TP_MUST_USE bool tp_art_tokenize(struct tp_input *input, bool totals_only, struct tp_error *err);

#endif
