/* An ART method trace as a stream of `thread`, `method` and `call` rows. */
#ifndef TP_ART_TOKENIZE_H
#define TP_ART_TOKENIZE_H

#include "stream/input.h"

TP_MUST_USE bool tp_art_tokenize(struct tp_input *input, struct tp_error *err);

#endif
