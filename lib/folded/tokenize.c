#include "folded/tokenize.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>

#include "base/lines.h"
#include "base/text.h"
#include "profile/callsites.h"
#include "stream/format.h"

static const struct tp_cause rounded_weight = {
    .name = "folded_rounded_weight",
    .severity = TP_WARNING,
    .message = "fractional weights rounded",
};

static const struct tp_cause bad_line = {
    .name = "folded_bad_line",
    .severity = TP_WARNING,
    .message = "lines skipped for not ending in a weight",
};

struct reader {
    struct tp_input *input;
    struct tp_lines lines;
    uint64_t scale;
    struct tp_writer *out; /* NULL until the first stack */
    uint32_t event;
    struct tp_interner names; /* a name's id is that of its frame */
    struct tp_callsites callsites;
};

/* The marks stay in the names, so that folding gives back the lines that were read. */
static enum tp_frame_type type_of(const char *name)
{
    static const struct {
        const char *mark;
        enum tp_frame_type type;
    } marks[] = {
        {"_[k]", TP_FRAME_KERNEL}, {"_[j]", TP_FRAME_JIT},     {"_[i]", TP_FRAME_JIT},
        {"_[1]", TP_FRAME_JIT},    {"_[0]", TP_FRAME_MANAGED},
    };

    for (size_t i = 0; i < TP_COUNT_OF(marks); i++)
        if (tp_ends_with(name, marks[i].mark))
            return marks[i].type;
    return TP_FRAME_NATIVE;
}

static uint32_t frame_named(struct reader *reader, const char *name, size_t size)
{
    size_t known = reader->names.keys.count;
    uint32_t id = tp_intern(&reader->names, name, size);

    if (id > known) {
        const char *whole = tp_interned(&reader->names, id);

        tp_define_frame(reader->out, &(struct tp_frame){.name = whole, .type = type_of(whole)});
    }
    return id;
}

static bool write_stack(struct reader *reader, const char *stack, int64_t weight,
                        struct tp_error *err)
{
    struct tp_total total = {.event_id = reader->event, .count = weight, .weight = weight};

    for (size_t depth = 0; *stack != '\0'; depth++) {
        size_t size = strcspn(stack, ";");

        if (depth == TP_MAX_STACK_DEPTH)
            return tp_fail_on_line(&reader->lines, err, TP_DEEP_STACK_TEXT);
        if (size > TP_MAX_NAME_BYTES)
            return tp_fail_on_line(&reader->lines, err, TP_LONG_NAME_TEXT);
        total.callsite = tp_callsite_child(&reader->callsites, reader->out, total.callsite,
                                           frame_named(reader, stack, size));
        stack += size + (stack[size] == ';');
    }
    tp_put_total(reader->out, &total);
    return true;
}

static bool parse_fraction(struct reader *reader, const char *word, int64_t *weight)
{
    const double slack = 1e-12; /* 0.07 * 100 is not quite 7 */
    char *end;
    double exact = strtod(word, &end) * (double)reader->scale;

    if (*end != '\0' || fabs(exact) >= (double)INT64_MAX)
        return false;
    *weight = llround(exact);
    if (fabs(exact - (double)*weight) > fabs(exact) * slack)
        tp_lose_because(&reader->input->losses, &rounded_weight, 1,
                        "first on line %" PRIu64 "; --scale 1000 keeps three more digits",
                        reader->lines.number);
    return true;
}

/* Whole numbers do not go through a double, which would round the large ones. */
static bool parse_weight(struct reader *reader, const char *word, int64_t *weight)
{
    if (word[0] == '\0' || word[strspn(word, "0123456789+-.eE")] != '\0')
        return false;

    char *end;
    errno = 0;
    long long whole = strtoll(word, &end, 10);
    if (*end != '\0')
        return parse_fraction(reader, word, weight);
    return errno == 0 && !__builtin_mul_overflow(whole, reader->scale, weight);
}

/* Returns the end of text[0..size) without its trailing white space. */
static size_t trimmed_size(const char *text, size_t size)
{
    while (size > 0 && isspace((unsigned char)text[size - 1]))
        size--;
    return size;
}

static void begin(struct reader *reader)
{
    reader->out = tp_input_begin(reader->input, (struct tp_header){.source = "folded"});
    reader->event = tp_define_event(
        reader->out, &(struct tp_event){.name = "samples", .type = TP_EVENT_SAMPLES});
}

/* A CR may be part of a name, but after a weight or a comment it may as well end a line. */
static bool may_hide_a_line(const char *line)
{
    for (const char *at = strchr(line, '\r'); at != NULL; at = strchr(at + 1, '\r')) {
        size_t end = trimmed_size(line, (size_t)(at - line));

        if (line[0] == '#' || (end > 0 && isdigit((unsigned char)line[end - 1])))
            return true;
        at += strspn(at + 1, " \t\r\v\f"); /* so that no blank is walked back over twice */
    }
    return false;
}

static size_t start_of_last_word(const char *text, size_t size)
{
    while (size > 0 && !isspace((unsigned char)text[size - 1]))
        size--;
    return size;
}

static bool read_line(struct reader *reader, char *line, struct tp_error *err)
{
    size_t size = trimmed_size(line, strlen(line));
    size_t word = start_of_last_word(line, size);
    int64_t weight;

    line[size] = '\0';
    if (may_hide_a_line(line))
        return tp_fail_on_line(&reader->lines, err, "it ends in CR alone; save it with LF or CRLF");

    /* A number alone is more likely the rest of a torn line than a sample with no frames. */
    if (word == 0 || !parse_weight(reader, line + word, &weight)) {
        if (line[0] != '\0' && line[0] != '#')
            tp_lose_because(&reader->input->losses, &bad_line, 1, "first on line %" PRIu64,
                            reader->lines.number);
        return true;
    }
    if (reader->out == NULL)
        begin(reader);
    line[trimmed_size(line, word)] = '\0';
    return write_stack(reader, line, weight, err);
}

static bool read_lines(struct reader *reader, struct tp_error *err)
{
    for (char *line; (line = tp_next_line(&reader->lines, err)) != NULL;)
        if (!read_line(reader, line, err))
            return false;
    if (reader->lines.failed)
        return false;
    if (reader->out == NULL)
        return tp_fail(err, "not folded stacks: no line is of the form `main;work 12`");
    return true;
}

bool tp_folded_tokenize(struct tp_input *input, uint64_t scale, struct tp_error *err)
{
    enum tp_format format = tp_format_of(input->source);

    if (format != TP_FORMAT_FOLDED && format != TP_FORMAT_UNKNOWN)
        return tp_fail_format(input->source, "folded stacks", err);

    struct reader reader = {
        .input = input, .lines = {.source = input->source, .keeps_returns = true}, .scale = scale};
    bool ok = read_lines(&reader, err);

    tp_lines_deinit(&reader.lines);
    tp_interner_deinit(&reader.names);
    tp_callsites_deinit(&reader.callsites);
    return ok;
}
