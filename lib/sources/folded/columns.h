/* difffolded.pl and similar tools end each line in two weights, before and after. But in plain
 * folded stacks a leaf's name can end in a number too, so a single line cannot tell the two
 * apart. */
#ifndef TP_SOURCES_FOLDED_COLUMNS_H
#define TP_SOURCES_FOLDED_COLUMNS_H

#include "stream/input.h"

/* Sets *columns to 1 or 2 from a sample of the lines, without moving. Fails if they cannot tell. */
TP_MUST_USE bool tp_count_folded_columns(struct tp_input *input, int *columns,
                                         struct tp_error *err);

#endif
