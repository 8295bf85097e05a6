#include "catalog/recognise.h"

#include "base/limits.h"
#include "base/lines.h"

#define MAGIC_SIZE 16
#define EXCERPT_SIZE (64 * TP_KIB)

/* Text gets a second look at this size, because one function name can fill the first. */
#define LONG_EXCERPT_SIZE (2 * TP_MAX_NAME_BYTES)

/* A magic number that is a word, such as SLOW, can also start a function's name in text. */
static bool has_magic(const struct tp_excerpt *start, const char *magic)
{
    bool is_word = magic[strspn(magic, "ABCDEFGHIJKLMNOPQRSTUVWXYZ")] == '\0';

    return tp_next_is(&start->bytes, magic) &&
           (!is_word || start->is_binary || start->bytes.left == strlen(magic));
}

/* In a file of folded stacks, such a line is only a comment or part of a function name. */
static bool has_telltale(const struct tp_excerpt *start, const char *const *telltales)
{
    size_t stacks = 0, other_lines = 0;
    bool found = false;

    for (struct tp_cursor text = start->text, line; tp_take_line(&text, &line);) {
        for (const char *const *telltale = telltales; *telltale != NULL; telltale++)
            found |= tp_next_is(&line, *telltale);
        if (tp_is_blank_or_comment(line))
            continue;
        if (tp_take_last_number(&line))
            stacks += memchr(line.next, ';', line.left) != NULL;
        else
            other_lines++;
    }
    return found && stacks <= other_lines;
}

static enum tp_confidence confidence_of(const struct tp_format *format,
                                        const struct tp_excerpt *start)
{
    for (const char *const *magic = format->magics; magic != NULL && *magic != NULL; magic++) {
        if (start->bytes.left <= MAGIC_SIZE && has_magic(start, *magic))
            return TP_CERTAIN;
    }

    enum tp_confidence own = format->recognise != NULL ? format->recognise(start) : TP_NOT_THIS;

    if (own < TP_LIKELY && format->telltales != NULL && has_telltale(start, format->telltales))
        return TP_LIKELY;
    return own;
}

static const struct tp_format *surest(struct tp_excerpt start, enum tp_confidence least)
{
    const struct tp_format *best = NULL;

    for (const struct tp_format *const *format = tp_formats; *format != NULL; format++) {
        enum tp_confidence confidence = confidence_of(*format, &start);
        bool wins_tie = best == NULL || (tp_is_readable(*format) && !tp_is_readable(best));

        if (confidence > least || (confidence == least && wins_tie)) {
            best = *format;
            least = confidence;
        }
    }
    return best;
}

const struct tp_format *tp_format_of(struct tp_source *source)
{
    const struct tp_format *format = surest(tp_excerpt_of(source, MAGIC_SIZE), TP_CERTAIN);

    if (format != NULL)
        return format;

    struct tp_excerpt start = tp_excerpt_of(source, EXCERPT_SIZE);

    if (tp_wide_encoding_of(start.bytes) != NULL)
        return NULL;
    format = surest(start, TP_LOOSE);
    if (format == NULL && start.is_cut)
        format = surest(tp_excerpt_of(source, LONG_EXCERPT_SIZE), TP_LOOSE);
    return format;
}

/* Returns the number of the first line that could not be a folded stack, or 0. */
static size_t first_odd_line(struct tp_excerpt start)
{
    struct tp_cursor line;

    for (size_t number = 1; !start.is_binary && tp_take_line(&start.text, &line); number++) {
        if (!tp_is_blank_or_comment(line) && !tp_take_last_number(&line))
            return number;
    }
    return 0;
}

/* A file whose lines end in CR alone reads as one line, so no format recognises it. */
static bool ends_lines_in_returns(struct tp_excerpt start)
{
    return !start.is_binary && memchr(start.text.next, '\r', start.text.left) != NULL &&
           memchr(start.text.next, '\n', start.text.left) == NULL;
}

/* Finds the first binary byte of what is otherwise text. A run of them counts as one, since a crash
 * or a rotated log leaves many zeros in a row. */
static bool find_stray_byte(struct tp_cursor bytes, size_t *line, uint8_t *stray)
{
    enum { TEXT_FOR_EACH_STRAY = 64 };
    size_t strays = 0, text_size = 0, newlines = 0;

    for (size_t i = 0; i < bytes.left; i++) {
        if (!tp_is_binary_byte(bytes.next[i])) {
            text_size += bytes.next[i] <= '~';
            newlines += bytes.next[i] == '\n';
        } else if (strays == 0) {
            strays = 1;
            *line = newlines + 1;
            *stray = bytes.next[i];
        } else {
            strays += bytes.next[i] != bytes.next[i - 1];
        }
    }
    return strays > 0 && newlines > 0 && text_size >= strays * TEXT_FOR_EACH_STRAY;
}

bool tp_fail_format(struct tp_source *source, const char *wanted, struct tp_error *err)
{
    const struct tp_format *format = tp_format_of(source);
    const char *file = tp_source_name(source);
    const char *wide_encoding = tp_wide_encoding_of(tp_source_peek(source, MAGIC_SIZE));

    if (wide_encoding != NULL)
        return tp_fail_in(err, file, "line 1: " TP_WIDE_TEXT_FORMAT, wide_encoding);
    if (format != NULL && format->advice != NULL)
        return tp_fail_in(err, file, "this is %s, not %s; %s", format->name, wanted,
                          format->advice);
    if (format != NULL)
        return tp_fail_in(err, file, "this is %s, not %s; read it with %s or tracepipe",
                          format->name, wanted, format->tool);

    if (ends_lines_in_returns(tp_excerpt_of(source, EXCERPT_SIZE)))
        return tp_fail_in(err, file,
                          "line 1: the lines end in CR alone; save them with LF or CRLF");

    size_t line = 0;
    uint8_t stray = 0;

    if (find_stray_byte(tp_excerpt_of(source, EXCERPT_SIZE).bytes, &line, &stray))
        return tp_fail_in(err, file, "line %zu: the text holds %s; remove it with `tr -d '\\%03o'`",
                          line, stray == 0 ? "a NUL byte" : "a control character", stray);

    line = first_odd_line(tp_excerpt_of(source, EXCERPT_SIZE));
    if (line != 0)
        return tp_fail_in(err, file, "this is not %s; line %zu is text in an unknown format",
                          wanted, line);
    return tp_fail_in(err, file, "this is not %s", wanted);
}

bool tp_expect_format(struct tp_source *source, const struct tp_format *format,
                      struct tp_error *err)
{
    return tp_format_of(source) == format || tp_fail_format(source, format->name, err);
}
