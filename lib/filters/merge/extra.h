/* The columns of a row that this build does not know, as a run of bytes that can be part of a key.
 * Equal cells give equal bytes, whatever other columns a stream declares and in whichever order. */
#ifndef TP_FILTERS_MERGE_EXTRA_H
#define TP_FILTERS_MERGE_EXTRA_H

#include "stream/records.h"

/* Replaces the content of *cells. References are left out: their ids are the stream's own. */
void tp_pack_extra_cells(struct tp_buffer *cells, const struct tp_batch *batch, size_t row);

/* Adds them to the row of `kind` that was just put. The columns of all rows must fit one schema. */
void tp_put_extra_cells(struct tp_writer *out, enum tp_kind kind, struct tp_cursor cells,
                        struct tp_arena *scratch);

#endif
