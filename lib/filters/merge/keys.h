/* Threads and frames packed into runs of bytes, so that a profile can intern and sort them. */
#ifndef TP_FILTERS_MERGE_KEYS_H
#define TP_FILTERS_MERGE_KEYS_H

#include "filters/merge/common.h"

/* Replaces *cells with a row's custom columns. Equal values give equal bytes, whatever other
 * columns a stream declares. References are left out, since their ids are the stream's own. */
void tp_pack_extra_cells(struct tp_buffer *cells, const struct tp_batch *batch, size_t row);

/* Each appends to *key. A thread keeps only its names, `is_main` and labels. A frame
 * keeps all but `code`, and the cells from tp_pack_extra_cells(). */
void tp_make_thread_key(struct tp_buffer *key, const struct tp_thread *thread);
void tp_make_frame_key(struct tp_buffer *key, const struct tp_placed_frame *placed,
                       struct tp_interned extra_cells);

/* Each writes the definition that a key describes, and returns its id. */
typedef uint32_t tp_key_writer(struct tp_writer *out, struct tp_cursor key,
                               struct tp_arena *scratch);

tp_key_writer tp_define_thread_from_key;
tp_key_writer tp_define_frame_from_key;

#endif
