/* Definitions as runs of bytes that hold all of their content, to intern and to sort. */
#ifndef TP_MERGE_KEYS_H
#define TP_MERGE_KEYS_H

#include "merge/common.h"

/* Each replaces the content of *key. A thread keeps only its names, `is_main` and labels. */
void tp_make_event_key(struct tp_buffer *key, const struct tp_event *event);
void tp_make_thread_key(struct tp_buffer *key, const struct tp_thread *thread);
void tp_make_frame_key(struct tp_buffer *key, const struct tp_placed_frame *placed);

/* Each writes the definition that a key describes, and returns its id. */
typedef uint32_t tp_key_writer(struct tp_writer *out, struct tp_cursor key,
                               struct tp_arena *scratch);

tp_key_writer tp_define_event_from_key;
tp_key_writer tp_define_thread_from_key;
tp_key_writer tp_define_frame_from_key;

#endif
