/* Definitions as runs of bytes that hold all of their content, to intern and to sort. */
#ifndef TP_FILTERS_MERGE_KEYS_H
#define TP_FILTERS_MERGE_KEYS_H

#include "filters/merge/common.h"

/* The parts of a key. tp_u64() and tp_take_string() read back the first two. */
void tp_key_add_number(struct tp_buffer *key, uint64_t number);
void tp_key_add_text(struct tp_buffer *key, const char *text);
void tp_key_add_numbers(struct tp_buffer *key, struct tp_numbers numbers);
void tp_key_add_texts(struct tp_buffer *key, struct tp_texts texts);
struct tp_numbers tp_key_take_numbers(struct tp_cursor *key, struct tp_arena *scratch);
struct tp_texts tp_key_take_texts(struct tp_cursor *key, struct tp_arena *scratch);

/* Each replaces the content of *key. A thread keeps only its names, `is_main` and labels. A frame
 * keeps all but `code`, and the cells from tp_pack_extra_cells(). */
void tp_make_event_key(struct tp_buffer *key, const struct tp_event *event);
void tp_make_thread_key(struct tp_buffer *key, const struct tp_thread *thread);
void tp_make_frame_key(struct tp_buffer *key, const struct tp_placed_frame *placed,
                       struct tp_interned extra_cells);

/* Each writes the definition that a key describes, and returns its id. */
typedef uint32_t tp_key_writer(struct tp_writer *out, struct tp_cursor key,
                               struct tp_arena *scratch);

tp_key_writer tp_define_event_from_key;
tp_key_writer tp_define_thread_from_key;
tp_key_writer tp_define_frame_from_key;

#endif
