#include "base/lines.h"

#include <inttypes.h>

#include "base/limits.h"

#define UTF8_MARK "\xef\xbb\xbf"

enum { SUBSTITUTE = 0x1a }; /* ASCII's mark for a damaged character */

bool tp_fail_on_line(const struct tp_lines *lines, struct tp_error *err, const char *format, ...)
{
    struct tp_buffer cause = {0};
    va_list arguments;

    va_start(arguments, format);
    tp_append_vformat(&cause, format, arguments);
    va_end(arguments);
    tp_error_set(err, "line %" PRIu64 ": %s", lines->number, tp_buffer_string(&cause));
    tp_error_in(err, tp_source_name(lines->source));
    tp_buffer_deinit(&cause);
    return false;
}

/* Returns the size of the next line with its newline, reading until it is all in the buffer. */
static size_t measure_line(struct tp_source *source)
{
    size_t searched = 0;

    while (searched <= TP_MAX_LINE_BYTES) {
        struct tp_cursor bytes = tp_source_peek(source, searched + 1);

        if (bytes.left <= searched)
            break;

        const uint8_t *newline = memchr(bytes.next + searched, '\n', bytes.left - searched);
        if (newline != NULL)
            return (size_t)(newline - bytes.next) + 1;
        searched = bytes.left;
    }
    return searched;
}

/* Text whose lines end in CR alone would pass for one long line. */
static bool has_only_returns(struct tp_cursor first_line)
{
    return first_line.next[first_line.left - 1] != '\n' &&
           memchr(first_line.next, '\r', first_line.left - 1) != NULL;
}

static bool check_line(const struct tp_lines *lines, struct tp_cursor line, struct tp_error *err)
{
    if (line.left > TP_MAX_LINE_BYTES)
        return tp_fail_on_line(lines, err, "longer than the limit of %zu MiB",
                               TP_MAX_LINE_BYTES / TP_MIB);
    if (lines->number == 1 && (tp_next_is(&line, "\xff\xfe") || tp_next_is(&line, "\xfe\xff")))
        return tp_fail_on_line(lines, err, "the text is UTF-16; save it as UTF-8");
    if (lines->number == 1 && has_only_returns(line))
        return tp_fail_on_line(lines, err, "the lines end in CR alone; save them with LF or CRLF");
    return true;
}

char *tp_next_line(struct tp_lines *lines, struct tp_error *err)
{
    struct tp_cursor line = tp_source_take(lines->source, measure_line(lines->source));

    if (line.left == 0)
        return NULL;
    lines->number++;
    lines->failed = !check_line(lines, line, err);
    if (lines->failed)
        return NULL;

    lines->terminated = line.next[line.left - 1] == '\n';
    if (tp_next_is(&line, UTF8_MARK)) /* on any line, since files get concatenated */
        tp_skip(&line, strlen(UTF8_MARK));
    while (line.left > 0 && (line.next[line.left - 1] == '\n' || line.next[line.left - 1] == '\r'))
        line.left--;

    lines->text.size = 0;
    tp_append(&lines->text, line.next, line.left);

    char *text = tp_buffer_string(&lines->text);
    for (char *zero = strchr(text, '\0'); zero < text + line.left; zero = strchr(zero, '\0'))
        *zero = SUBSTITUTE;
    return text;
}

void tp_lines_deinit(struct tp_lines *lines)
{
    tp_buffer_deinit(&lines->text);
}
