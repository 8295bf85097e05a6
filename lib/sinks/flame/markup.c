/* Names from a trace as text in HTML and SVG. */
#include "base/text.h"
#include "sinks/flame/flame.h"

#define U_FFFE "\xef\xbf\xbe"
#define U_FFFF "\xef\xbf\xbf"
#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

void tp_write_escaped(FILE *file, const char *text)
{
    struct tp_buffer printable = {0};

    tp_append_printable(&printable, text);
    for (const char *next = tp_buffer_string(&printable); *next != '\0'; next++) {
        /* U+FFFE and U+FFFF are valid UTF-8, but XML has no way to hold them. */
        if (tp_starts_with(next, U_FFFE) || tp_starts_with(next, U_FFFF)) {
            fputs(REPLACEMENT_CHARACTER, file);
            next += strlen(U_FFFE) - 1;
        } else if (strchr("<>&\"'", *next) != NULL) {
            fprintf(file, "&#%d;", *next);
        } else {
            putc(*next, file);
        }
    }
    tp_buffer_deinit(&printable);
}
