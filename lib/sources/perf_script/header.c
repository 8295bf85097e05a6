#include "sources/perf_script/header.h"

#include <ctype.h>

#include "base/text.h"
#include "sources/common/trace_text.h"

/* Some numbers can be told apart only by the width of perf's columns. */
enum { ADDRESS_DIGITS = 16, PERIOD_DIGITS = 10 };
enum { FRACTION_DIGITS = 6 }; /* of a time, at least */

struct word {
    const char *blanks; /* those before it */
    const char *start;
    const char *end;
};

static struct word word_after(const char *text)
{
    struct word word = {.blanks = text, .start = text + tp_count_blanks(text)};

    for (word.end = word.start; *word.end != '\0' && !tp_is_blank(*word.end);)
        word.end++;
    return word;
}

static struct word word_before(const char *line, const char *end)
{
    struct word word = {.end = end};

    while (word.end > line && tp_is_blank(word.end[-1]))
        word.end--;
    for (word.start = word.end; word.start > line && !tp_is_blank(word.start[-1]);)
        word.start--;
    for (word.blanks = word.start; word.blanks > line && tp_is_blank(word.blanks[-1]);)
        word.blanks--;
    return word;
}

static size_t size_of(struct word word)
{
    return (size_t)(word.end - word.start);
}

static size_t width_of(struct word word)
{
    return (size_t)(word.end - word.blanks);
}

static bool consists_of(struct word word, const char *characters)
{
    return size_of(word) > 0 && strspn(word.start, characters) >= size_of(word);
}

static bool read_number(struct word word, int64_t *value)
{
    return size_of(word) > 0 && tp_scan_decimal(word.start, value) == size_of(word);
}

size_t tp_scan_script_address(const char *text, uint64_t *address)
{
    size_t size = 0;

    for (*address = 0; size < ADDRESS_DIGITS && isxdigit((unsigned char)text[size]); size++) {
        int digit = tp_is_digit(text[size]) ? text[size] - '0' : tolower(text[size]) - 'a' + 10;

        *address = *address << 4 | (uint64_t)digit;
    }
    return text[size] == '\0' || tp_is_blank(text[size]) ? size : 0;
}

static bool is_address(struct word word)
{
    uint64_t address;

    return width_of(word) > ADDRESS_DIGITS && tp_scan_script_address(word.start, &address) != 0;
}

static bool is_event(struct word word)
{
    return size_of(word) > 1 && word.end[-1] == ':' &&
           (*word.start != 'P' || !tp_starts_with(word.start, "PERF_RECORD_"));
}

static bool is_id_or_cpu(struct word word)
{
    return consists_of(word, "0123456789/-[]");
}

/* Returns the time's word, whose start is NULL if there is none. */
static struct word find_time(const char *line, int64_t *time)
{
    for (const char *colon = strchr(line, ':'); colon != NULL; colon = strchr(colon + 1, ':')) {
        if (colon[1] != '\0' && !tp_is_blank(colon[1]))
            continue;

        struct word word = word_before(line, colon + 1);

        if (size_of(word) > FRACTION_DIGITS + 2 &&
            tp_scan_seconds(word.start, time) == size_of(word) - 1 &&
            memchr(colon - FRACTION_DIGITS, '.', FRACTION_DIGITS) == NULL)
            return word;
    }
    return (struct word){0};
}

/* Reads what comes before `end`, from the right. */
static void read_task(struct tp_script_header *header, const char *line, const char *end)
{
    struct word last = word_before(line, end);

    if (memchr(last.start, '.', size_of(last)) != NULL && consists_of(last, "0123456789:.")) {
        struct word date = word_before(line, last.start);

        if (size_of(date) == strlen("2000-01-01") && consists_of(date, "0123456789-"))
            last = word_before(line, date.start);
    }
    if (isalpha((unsigned char)*last.start) && consists_of(last, "KUHGgMESp") &&
        is_id_or_cpu(word_before(line, last.start)))
        last = word_before(line, last.start);

    int32_t cpu;

    if (size_of(last) >= strlen("[000]") && *last.start == '[' && last.end[-1] == ']' &&
        tp_scan_id(last.start + 1, &cpu) == size_of(last) - 2) {
        header->cpu = TP_MAX(cpu, -1);
        last = word_before(line, last.start);
    }
    header->task = tp_cursor_over(line, (size_t)(last.end - line));
}

static void read_after_time(struct tp_script_header *header, const char *line, const char *next)
{
    struct word word = word_after(next);

    if (read_number(word, &header->period)) {
        struct word following = word_after(word.end);

        header->has_period = is_event(following) || !is_address(word);
        word = header->has_period ? following : word;
    }
    if (is_event(word))
        header->event = tp_cursor_over(word.start, size_of(word) - 1);
    header->rest = (size_t)((is_event(word) ? word.end : word.blanks) - line);
}

/* A word of COMM can end in a colon too. But only a tracepoint, which is named SYSTEM:EVENT, is
 * followed by anything but an address. */
static bool is_sure_event(struct word word)
{
    struct word next = word_after(word.end);

    return is_event(word) && (size_of(next) == 0 || is_address(next) ||
                              memchr(word.start, ':', size_of(word) - 1) != NULL);
}

static struct word find_event_or_address(const char *line)
{
    struct word word = word_after(line);

    while (size_of(word) > 0 && !is_sure_event(word) &&
           !(is_address(word) && !is_sure_event(word_after(word.end))))
        word = word_after(word.end);
    return word;
}

static void read_without_time(struct tp_script_header *header, const char *line)
{
    struct word anchor = find_event_or_address(line);
    struct word number = word_before(line, anchor.start);

    if (is_event(anchor))
        header->event = tp_cursor_over(anchor.start, size_of(anchor) - 1);
    header->rest = (size_t)((is_event(anchor) ? anchor.end : anchor.blanks) - line);
    header->has_period = width_of(number) >= PERIOD_DIGITS && read_number(number, &header->period);
    read_task(header, line, header->has_period ? number.start : anchor.start);
}

struct tp_script_header tp_parse_script_header(const char *line)
{
    struct tp_script_header header = {.cpu = -1};
    int64_t time;
    struct word word = find_time(line, &time);

    if (word.start == NULL) {
        read_without_time(&header, line);
        return header;
    }
    header.has_time = true;
    header.time = time;
    read_task(&header, line, word.start);
    read_after_time(&header, line, word.end);
    return header;
}

bool tp_is_sample_header(const struct tp_script_header *header, const char *line)
{
    struct tp_cursor task = header->task;
    bool has_number = header->has_period || header->cpu >= 0 ||
                      (task.left > 0 && tp_is_digit((char)task.next[task.left - 1]));

    return header->has_time || is_address(word_after(line + header->rest)) ||
           (header->event.left > 0 && has_number);
}

const char *tp_find_script_address(const char *rest)
{
    struct word first = word_after(rest);
    bool has_binary = tp_ends_with(rest, ")");
    uint64_t address;
    const char *found =
        tp_scan_script_address(first.start, &address) != 0 && (has_binary || is_address(first))
            ? first.start
            : NULL;

    /* A payload or a data address comes first, so the last address is the sample's. */
    for (struct word word = word_after(first.end); size_of(word) > 0; word = word_after(word.end)) {
        if (is_address(word) && (found != NULL || has_binary))
            found = word.start;
    }
    return found;
}
