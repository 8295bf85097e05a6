#include "stream/text_format.h"

#include <ctype.h>

#include "base/lines.h"

/* Other profilers' text has many lines that end in a number, so it is told by lines of its own. */
static const struct {
    const char *start;
    enum tp_format format;
} telltales[] = {
    {"# callgrind format", TP_FORMAT_CALLGRIND},
    {"creator: callgrind", TP_FORMAT_CALLGRIND},
    {"fl=", TP_FORMAT_CALLGRIND},
    {"fn=", TP_FORMAT_CALLGRIND},
    {"# tracer: ", TP_FORMAT_SYSTRACE},
    {"heap profile: ", TP_FORMAT_PPROF_TEXT},
    {"goroutine profile: ", TP_FORMAT_PPROF_TEXT},
    {"threadcreate profile: ", TP_FORMAT_PPROF_TEXT},
    {"--- contention:", TP_FORMAT_PPROF_TEXT},
    {"--- mutex:", TP_FORMAT_PPROF_TEXT},
    {"PeriodType: ", TP_FORMAT_PPROF_REPORT},
    {"Showing nodes accounting for ", TP_FORMAT_PPROF_REPORT},
    {"-----------+-----", TP_FORMAT_PPROF_REPORT},
};

struct census {
    size_t nested;    /* stacks of several frames */
    size_t flat;      /* a name and a number, as much other text is too */
    size_t frameless; /* a weight alone */
    size_t json_rows;
    size_t odd; /* JSON rows are among these */
    size_t first_odd;
    enum tp_format told; /* by a telltale line */
};

bool tp_is_folded_comment(const char *line, size_t size)
{
    return size > 0 && line[0] == '#' &&
           (memchr(line, ';', size) == NULL || isspace((unsigned char)line[1]) || line[1] == '#');
}

static bool is_one_of(uint8_t byte, const char *bytes)
{
    return byte != '\0' && strchr(bytes, byte) != NULL;
}

static struct tp_cursor without_trailing(struct tp_cursor text, const char *bytes)
{
    while (text.left > 0 && is_one_of(text.next[text.left - 1], bytes))
        text.left--;
    return text;
}

#define BLANKS " \t\r\n\v\f"

/* Folded stacks end each line in a number, after white space. This takes both off. */
static bool take_weight(struct tp_cursor *line)
{
    struct tp_cursor rest = without_trailing(*line, "0123456789+-.,eE");

    if (rest.left == 0 || !isdigit(line->next[line->left - 1]) ||
        !isspace(rest.next[rest.left - 1]))
        return false;
    *line = without_trailing(rest, BLANKS);
    return true;
}

/* A row of numbers or addresses is no name, and neither is the key of `key: 12`. */
static bool can_be_function(struct tp_cursor name)
{
    bool has_addresses = memchr(name.next, '@', name.left) != NULL;
    const char *numeric = has_addresses ? "0123456789abcdefx@:[] " : "0123456789+-*:.%" BLANKS;

    return without_trailing(name, numeric).left > 0 && name.next[name.left - 1] != ':';
}

static void count_line(struct census *census, struct tp_cursor line, size_t number)
{
    for (size_t i = 0; i < TP_COUNT_OF(telltales) && census->told == TP_FORMAT_UNKNOWN; i++) {
        if (tp_next_is(&line, telltales[i].start))
            census->told = telltales[i].format;
    }
    if (line.left == 0 || tp_is_folded_comment((const char *)line.next, line.left))
        return;

    bool has_weight = take_weight(&line);

    if (has_weight && line.left == 0)
        census->frameless++;
    else if (has_weight && memchr(line.next, ';', line.left) != NULL)
        census->nested++;
    else if (has_weight && can_be_function(line))
        census->flat++;
    else if (census->odd++ == 0)
        census->first_odd = number;
}

static size_t stack_count(const struct census *census)
{
    return census->nested + census->flat + census->frameless;
}

/* A title or a torn line does not spoil a file. Lines with no `;` prove little, so it takes more
 * of them to outweigh an odd one. */
static enum tp_format format_by(const struct census *census)
{
    if (census->told != TP_FORMAT_UNKNOWN && census->nested <= census->odd)
        return census->told;
    if (2 * census->json_rows >= census->odd && census->json_rows > stack_count(census))
        return TP_FORMAT_JSON_LINES; /* its reader names the line that is not */

    bool is_folded = census->nested > 0
                         ? census->odd <= census->nested + stack_count(census)
                         : stack_count(census) > 0 && 2 * census->odd <= census->flat;

    return is_folded ? TP_FORMAT_FOLDED : TP_FORMAT_UNKNOWN;
}

static bool is_json_object(struct tp_cursor line)
{
    while (line.left > 0 && isspace(line.next[0]))
        tp_skip(&line, 1);
    return (tp_next_is(&line, "{\"") || tp_next_is(&line, "{ ") || tp_next_is(&line, "{\t")) &&
           !take_weight(&line);
}

struct tp_text_verdict tp_judge_text(struct tp_cursor sample, bool is_cut)
{
    size_t size_of_sample = sample.left;
    struct census census = {0};

    for (size_t number = 1; sample.left > 0; number++) {
        const uint8_t *newline = memchr(sample.next, '\n', sample.left);
        size_t size = newline == NULL ? sample.left : (size_t)(newline - sample.next) + 1;
        struct tp_cursor line = tp_take_cursor(&sample, size);
        bool is_first = stack_count(&census) + census.odd == 0;

        tp_skip_byte_order_mark(&line);
        line = without_trailing(line, BLANKS);
        census.json_rows += is_json_object(line);
        if (is_first && census.json_rows > 0)
            return (struct tp_text_verdict){TP_FORMAT_JSON_LINES, number};

        /* A stack can be deeper than the sample is long. Other cut lines tell nothing. */
        if (newline != NULL || !is_cut)
            count_line(&census, line, number);
        else if (line.left > size_of_sample / 2 && memchr(line.next, ';', line.left) != NULL)
            census.nested++;
    }
    return (struct tp_text_verdict){format_by(&census), census.first_odd};
}
