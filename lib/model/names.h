/* What frames, threads and processes are called, in every sink alike. Each function appends the
 * name as the trace has it; making it safe for its destination is the caller's job. */
#ifndef TP_MODEL_NAMES_H
#define TP_MODEL_NAMES_H

#include "stream/records.h"

#define TP_UNKNOWN_NAME "[unknown]"

/* Starts the thread label that names its input, in a stream merged from several. */
#define TP_INPUT_LABEL "input="

/* The label of a thread row that stands for some other track of slices. Its tid is that of the
 * thread that owns the track, or 0. */
#define TP_ASYNC_LABEL "track=async"

bool tp_is_async_track(const struct tp_thread *thread);

enum { TP_FIRST_SPARE_ID = 10000000 }; /* Linux's ids end at 4194304 */

/* Its tid. For a thread that the recorder only numbered, that is the pid if it is the main thread,
 * and otherwise a spare id, which cannot be taken for that of a real thread. */
int32_t tp_exported_tid(const struct tp_thread *thread);

/* `class.name` */
void tp_append_method_name(struct tp_buffer *text, const struct tp_method *method);

/* Its name, else `basename+0xoffset`, else [unknown]. The offset is that of the function's start,
 * where that is known. The stream keeps frames and mappings. */
void tp_append_frame_name(struct tp_buffer *text, const struct tp_stream *stream,
                          const struct tp_frame *frame);

/* Its name, else its id; nothing for thread 0, which stands for a source with no threads. */
void tp_append_thread_name(struct tp_buffer *text, const struct tp_thread *thread);
void tp_append_process_name(struct tp_buffer *text, const struct tp_thread *thread);

#endif
