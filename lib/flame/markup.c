#include "flame/markup.h"

#include "base/text.h"

void tp_write_escaped(FILE *file, const char *text)
{
    struct tp_buffer printable = {0};

    tp_append_printable(&printable, text);
    for (const char *next = tp_buffer_string(&printable); *next != '\0'; next++) {
        /* U+FFFE and U+FFFF are valid UTF-8, but XML has no way to hold them. */
        if (tp_starts_with(next, "\xef\xbf\xbe") || tp_starts_with(next, "\xef\xbf\xbf")) {
            fputs("\xef\xbf\xbd", file);
            next += 2;
        } else if (strchr("<>&\"'", *next) != NULL) {
            fprintf(file, "&#%d;", *next);
        } else {
            putc(*next, file);
        }
    }
    tp_buffer_deinit(&printable);
}
