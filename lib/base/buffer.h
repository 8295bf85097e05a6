/* A growing run of bytes, for building text and encoded data. */
#ifndef TP_BASE_BUFFER_H
#define TP_BASE_BUFFER_H

#include <stdarg.h>
#include <stdint.h>
#include <string.h>

#include "base/memory.h"

/* Zeroed is empty. Set `size` to 0 to reuse it. */
struct tp_buffer {
    uint8_t *bytes;
    size_t size;
    size_t capacity;
};

/* Adds `size` uninitialised bytes and returns them. */
static inline uint8_t *tp_buffer_extend(struct tp_buffer *buffer, size_t size)
{
    buffer->bytes = tp_reserve(buffer->bytes, &buffer->capacity, buffer->size + size + 1, 1);
    buffer->size += size;
    return buffer->bytes + buffer->size - size;
}

static inline void tp_append(struct tp_buffer *buffer, const void *bytes, size_t size)
{
    if (size > 0)
        memcpy(tp_buffer_extend(buffer, size), bytes, size);
}

static inline void tp_append_byte(struct tp_buffer *buffer, uint8_t byte)
{
    *tp_buffer_extend(buffer, 1) = byte;
}

static inline void tp_append_string(struct tp_buffer *buffer, const char *text)
{
    tp_append(buffer, text, strlen(text));
}

void tp_append_format(struct tp_buffer *buffer, const char *format, ...) TP_PRINTF(2, 3);
void tp_append_vformat(struct tp_buffer *buffer, const char *format, va_list arguments)
    TP_PRINTF(2, 0);

/* Returns the content with a NUL after it, good until the next change. */
char *tp_buffer_string(struct tp_buffer *buffer);

/* Leaves the buffer empty and usable. */
void tp_buffer_deinit(struct tp_buffer *buffer);

/* Returns a formatted string that the caller frees. */
char *tp_format(const char *format, ...) TP_PRINTF(1, 2);

#endif
