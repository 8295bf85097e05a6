#include "base/lines.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/limits.h"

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

void tp_skip_byte_order_mark(struct tp_cursor *text)
{
    static const char mark[] = "\xef\xbb\xbf";

    if (tp_next_is(text, mark))
        tp_skip(text, strlen(mark));
}

/* Tells whether the text starts with two characters of `width` bytes, in either byte order, that
 * are each printable ASCII, a line's end or the byte order mark. */
static bool starts_in_units_of(struct tp_cursor text, size_t width, bool is_big_endian)
{
    enum { CHARACTERS = 2, MARK = 0xfeff };

    for (int i = 0; i < CHARACTERS; i++) {
        uint64_t unit = is_big_endian ? tp_uint_big_endian(&text, width) : tp_uint(&text, width);

        if (unit == MARK && !text.overrun)
            return true;
        if (unit > '~' || (unit < ' ' && !isspace((int)unit)))
            return false;
    }
    return !text.overrun;
}

const char *tp_wide_encoding_of(struct tp_cursor line)
{
    if (starts_in_units_of(line, 4, false) || starts_in_units_of(line, 4, true))
        return "UTF-32";
    if (starts_in_units_of(line, 2, false) || starts_in_units_of(line, 2, true))
        return "UTF-16";
    return NULL;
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

/* A tool that knows only LF can append blanks after a line's CR, so those are dropped too. */
static struct tp_cursor without_ending(struct tp_cursor line)
{
    for (size_t end = line.left; end > 0 && isspace(line.next[end - 1]); end--) {
        if (line.next[end - 1] == '\n' || line.next[end - 1] == '\r')
            line.left = end - 1;
    }
    return line;
}

/* Lines that end in CR alone would pass for one long line. Where a name may hold a CR, that is
 * certain only if the whole text has no LF. */
static bool hides_lines(const struct tp_lines *lines, struct tp_cursor line)
{
    if (lines->keeps_returns && (lines->number > 1 || lines->terminated))
        return false;
    return memchr(line.next, '\r', without_ending(line).left) != NULL;
}

static bool check_line(const struct tp_lines *lines, struct tp_cursor line, struct tp_error *err)
{
    if (line.left > TP_MAX_LINE_BYTES)
        return tp_fail_on_line(lines, err, "longer than the limit of %zu MiB",
                               TP_MAX_LINE_BYTES / TP_MIB);
    if (lines->number == 1 && tp_wide_encoding_of(line) != NULL)
        return tp_fail_on_line(lines, err, TP_WIDE_TEXT_FORMAT, tp_wide_encoding_of(line));
    if (hides_lines(lines, line))
        return tp_fail_on_line(lines, err, "the lines end in CR alone; save them with LF or CRLF");
    return true;
}

char *tp_next_line(struct tp_lines *lines, struct tp_error *err)
{
    struct tp_cursor line = tp_source_take(lines->source, measure_line(lines->source));

    if (line.left == 0)
        return NULL;
    lines->number++;
    lines->terminated = line.next[line.left - 1] == '\n';
    lines->failed = !check_line(lines, line, err);
    if (lines->failed)
        return NULL;

    tp_skip_byte_order_mark(&line); /* on any line, since files get concatenated */
    line = without_ending(line);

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
