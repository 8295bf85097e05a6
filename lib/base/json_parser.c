#include "base/json_parser.h"

#include <string.h>

#include "base/memory.h"

static void *resize(void *context TP_UNUSED, void *bytes, size_t size)
{
    return tp_resize(bytes, size, 1);
}

static void *allocate(void *context, size_t size)
{
    return resize(context, NULL, size);
}

static void release(void *context TP_UNUSED, void *bytes)
{
    free(bytes);
}

yajl_handle tp_json_parser(const yajl_callbacks *callbacks, void *context)
{
    /* yajl never checks what malloc() returns. */
    yajl_alloc_funcs memory = {.malloc = allocate, .realloc = resize, .free = release};

    return yajl_alloc(callbacks, &memory, context);
}

void tp_json_parser_fault(yajl_handle parser, struct tp_error *err)
{
    unsigned char *message = yajl_get_error(parser, false, NULL, 0);
    const char *text = (const char *)message; /* such as "lexical error: the cause.\n" */
    const char *colon = strstr(text, ": ");
    const char *cause = colon != NULL ? colon + 2 : text;
    size_t size = strlen(cause);

    while (size > 0 && strchr(".\n", cause[size - 1]) != NULL)
        size--;
    tp_error_set(err, "%.*s", (int)size, cause);
    yajl_free_error(parser, message);
}
