#include "base/buffer.h"

#include <stdio.h>

void tp_append_vformat(struct tp_buffer *buffer, const char *format, va_list arguments)
{
    va_list measured;

    va_copy(measured, arguments);
    int size = vsnprintf(NULL, 0, format, measured);
    va_end(measured);
    if (size < 0)
        tp_out_of_memory();

    /* A buffer always has one spare byte, which takes the NUL. */
    vsnprintf((char *)tp_buffer_extend(buffer, (size_t)size), (size_t)size + 1, format, arguments);
}

void tp_append_format(struct tp_buffer *buffer, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    tp_append_vformat(buffer, format, arguments);
    va_end(arguments);
}

char *tp_buffer_string(struct tp_buffer *buffer)
{
    *tp_buffer_extend(buffer, 0) = '\0';
    return (char *)buffer->bytes;
}

void tp_buffer_deinit(struct tp_buffer *buffer)
{
    free(buffer->bytes);
    *buffer = (struct tp_buffer){0};
}

char *tp_format(const char *format, ...)
{
    struct tp_buffer text = {0};
    va_list arguments;

    va_start(arguments, format);
    tp_append_vformat(&text, format, arguments);
    va_end(arguments);
    return tp_buffer_string(&text);
}
