#include "catalog/excerpt.h"

#include <ctype.h>

#include "base/lines.h"

#define BLANKS " \t\r\n\v\f"

bool tp_is_binary_byte(uint8_t byte)
{
    return byte < ' ' && !isspace(byte) && byte != '\033';
}

struct tp_excerpt tp_excerpt_of(struct tp_source *source, size_t size)
{
    struct tp_cursor bytes = tp_source_peek(source, size);
    size_t lines_end = 0;

    /* The verdict must not depend on how much more one read happened to bring. */
    bytes.left = TP_MIN(bytes.left, size);
    for (size_t i = 0; i < bytes.left; i++) {
        if (bytes.next[i] == '\n')
            lines_end = i + 1;
        if (tp_is_binary_byte(bytes.next[i]))
            return (struct tp_excerpt){bytes, tp_cursor_over(bytes.next, lines_end),
                                       .is_binary = true};
    }
    return (struct tp_excerpt){bytes, bytes, .is_cut = bytes.left == size};
}

static bool is_one_of(uint8_t byte, const char *bytes)
{
    return byte != '\0' && strchr(bytes, byte) != NULL;
}

struct tp_cursor tp_without_trailing(struct tp_cursor text, const char *bytes)
{
    while (text.left > 0 && is_one_of(text.next[text.left - 1], bytes))
        text.left--;
    return text;
}

bool tp_take_line(struct tp_cursor *text, struct tp_cursor *line)
{
    if (text->left == 0)
        return false;

    const uint8_t *newline = memchr(text->next, '\n', text->left);

    *line = tp_take_cursor(text, newline == NULL ? text->left : (size_t)(newline - text->next) + 1);
    tp_skip_byte_order_mark(line);
    *line = tp_without_trailing(*line, BLANKS);
    return true;
}

bool tp_take_last_number(struct tp_cursor *line)
{
    struct tp_cursor rest = tp_without_trailing(*line, "0123456789+-.,eE");

    if (rest.left == 0 || !isdigit(line->next[line->left - 1]) ||
        !isspace(rest.next[rest.left - 1]))
        return false;
    *line = tp_without_trailing(rest, BLANKS);
    return true;
}

bool tp_is_folded_comment(const char *line, size_t size)
{
    return size > 0 && line[0] == '#' &&
           (memchr(line, ';', size) == NULL || isspace((unsigned char)line[1]) || line[1] == '#');
}
