#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void tp_error_set(struct tp_error *err, const char *format, ...)
{
    struct tp_error fresh = {0}; /* the arguments may point into *err */
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(fresh.cause, sizeof fresh.cause, format, arguments);
    va_end(arguments);
    *err = fresh;
}

void tp_error_at(struct tp_error *err, uint64_t offset)
{
    if (err->has_offset)
        return;
    err->has_offset = true;
    err->offset = offset;
}

void tp_error_in(struct tp_error *err, const char *file)
{
    if (err->file[0] == '\0')
        snprintf(err->file, sizeof err->file, "%s", file);
}

void tp_error_set_errno(struct tp_error *err, const char *file, const char *action)
{
    tp_error_set(err, "%s: %s", action, strerror(errno));
    tp_error_in(err, file);
}
