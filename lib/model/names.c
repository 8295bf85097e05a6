#include "model/names.h"

#include <inttypes.h>

#include "base/text.h"

void tp_append_method_name(struct tp_buffer *text, const struct tp_method *method)
{
    if (method->class[0] != '\0') {
        tp_append_string(text, method->class);
        tp_append_byte(text, '.');
    }
    tp_append_string(text, method->name);
}

void tp_append_frame_name(struct tp_buffer *text, const struct tp_stream *stream,
                          const struct tp_frame *frame)
{
    const char *binary = tp_base_name(tp_mapping_of(stream, frame->mapping)->name);

    if (frame->name[0] != '\0')
        tp_append_string(text, frame->name);
    else if (binary[0] != '\0')
        tp_append_format(text, "%s+0x%" PRIx64, binary, frame->rel_pc - frame->function_offset);
    else
        tp_append_string(text, TP_UNKNOWN_NAME);
}

/* Where an input had no threads, a merge adds a nameless thread to carry its labels. */
static bool stands_for_none(const struct tp_thread *thread)
{
    return thread->id == 0 ||
           (thread->tid == 0 && thread->name[0] == '\0' && thread->labels.count > 0);
}

void tp_append_thread_name(struct tp_buffer *text, const struct tp_thread *thread)
{
    if (thread->name[0] != '\0')
        tp_append_string(text, thread->name);
    else if (!stands_for_none(thread))
        tp_append_format(text, "%" PRId32, thread->tid);
}

void tp_append_process_name(struct tp_buffer *text, const struct tp_thread *thread)
{
    if (thread->process[0] != '\0')
        tp_append_string(text, thread->process);
    else if (thread->pid != 0)
        tp_append_format(text, "%" PRId32, thread->pid);
    else if (!stands_for_none(thread))
        tp_append_string(text, TP_UNKNOWN_NAME);
}

int32_t tp_exported_tid(const struct tp_thread *thread)
{
    if (!thread->numbered)
        return thread->tid;
    if (thread->is_main && thread->pid != 0)
        return thread->pid;
    return TP_FIRST_SPARE_ID + (uint16_t)thread->tid;
}

bool tp_is_async_track(const struct tp_thread *thread)
{
    for (size_t i = 0; i < thread->labels.count; i++) {
        if (strcmp(thread->labels.items[i], TP_ASYNC_LABEL) == 0)
            return true;
    }
    return false;
}
