#include "filters/r8/syntax.h"

#include <string.h>

#define ARROW "->"

struct tp_r8_text tp_r8_text_of(const char *string)
{
    return (struct tp_r8_text){string, strlen(string)};
}

bool tp_r8_texts_equal(struct tp_r8_text a, struct tp_r8_text b)
{
    return a.size == b.size && memcmp(a.start, b.start, a.size) == 0;
}

static const char *end_of(struct tp_r8_text text)
{
    return text.start + text.size;
}

static bool is_blank(char character)
{
    return character == ' ' || character == '\t';
}

/* The text from `start` up to `end`, without the blanks around it. */
static struct tp_r8_text between(const char *start, const char *end)
{
    while (start < end && is_blank(*start))
        start++;
    while (start < end && is_blank(end[-1]))
        end--;
    return (struct tp_r8_text){start, (size_t)(end - start)};
}

static const char *find_last(struct tp_r8_text text, char wanted)
{
    for (size_t i = text.size; i > 0; i--) {
        if (text.start[i - 1] == wanted)
            return &text.start[i - 1];
    }
    return NULL;
}

void tp_r8_split_name(struct tp_r8_text text, struct tp_r8_text *class_name,
                      struct tp_r8_text *name)
{
    const char *dot = find_last(text, '.');

    *class_name = between(text.start, dot != NULL ? dot : text.start);
    *name = between(dot != NULL ? dot + 1 : text.start, end_of(text));
}

struct tp_r8_text tp_r8_next_type(struct tp_r8_text *list)
{
    const char *end = end_of(*list);
    const char *comma = memchr(list->start, ',', list->size);
    struct tp_r8_text type = between(list->start, comma != NULL ? comma : end);

    *list = between(comma != NULL ? comma + 1 : end, end);
    return type;
}

bool tp_r8_parse_declaration(struct tp_r8_text text, struct tp_r8_declaration *declaration)
{
    const char *open = memchr(text.start, '(', text.size);
    const char *blank = text.start;

    /* A colon here comes from a malformed line number, or from a C++ name. */
    if (open == NULL || end_of(text)[-1] != ')' || memchr(text.start, ':', text.size) != NULL)
        return false;
    while (blank < open && !is_blank(*blank))
        blank++;
    declaration->return_type = between(text.start, blank);
    declaration->parameters = between(open + 1, end_of(text) - 1);
    tp_r8_split_name(between(blank, open), &declaration->class_name, &declaration->name);
    return declaration->return_type.size > 0 && declaration->name.size > 0;
}

static bool take_colon(struct tp_r8_text *text)
{
    if (text->size == 0 || text->start[0] != ':')
        return false;
    *text = between(text->start + 1, end_of(*text));
    return true;
}

static bool take_number(struct tp_r8_text *text, uint32_t *number)
{
    const char *next = text->start;
    uint64_t value = 0;

    for (; next < end_of(*text) && *next >= '0' && *next <= '9' && value <= UINT32_MAX; next++)
        value = value * 10 + (uint64_t)(*next - '0');
    if (next == text->start || value > UINT32_MAX)
        return false;
    *number = (uint32_t)value;
    *text = between(next, end_of(*text));
    return true;
}

/* `FIRST:LAST:` or `FIRST:`, if the text starts with a number. */
static bool take_obfuscated_lines(struct tp_r8_text *text, struct tp_r8_range *range)
{
    range->present = take_number(text, &range->first);
    range->last = range->first;
    if (!range->present)
        return true;
    return take_colon(text) && (!take_number(text, &range->last) || take_colon(text));
}

/* All of the text is `:FIRST:LAST`, `:FIRST` or nothing. */
static bool parse_source_lines(struct tp_r8_text text, struct tp_r8_range *range)
{
    range->present = take_colon(&text);
    if (range->present && !take_number(&text, &range->first))
        return false;
    range->last = range->first;
    if (take_colon(&text) && !take_number(&text, &range->last))
        return false;
    return text.size == 0;
}

static bool parse_method(struct tp_r8_text text, const char *close, struct tp_r8_line *line)
{
    struct tp_r8_text declaration = between(text.start, close + 1);

    return take_obfuscated_lines(&declaration, &line->obfuscated_lines) &&
           tp_r8_parse_declaration(declaration, &line->method) &&
           parse_source_lines(between(close + 1, end_of(text)), &line->source_lines);
}

/* Both sides of the arrow are set. */
static enum tp_r8_line_kind parse_entry(struct tp_r8_line *line)
{
    struct tp_r8_text original = line->original;
    const char *close = find_last(original, ')');

    if (original.size == 0 || line->obfuscated.size == 0)
        return TP_R8_MALFORMED;
    if (end_of(line->obfuscated)[-1] == ':') {
        line->obfuscated = between(line->obfuscated.start, end_of(line->obfuscated) - 1);
        return line->obfuscated.size > 0 ? TP_R8_CLASS : TP_R8_MALFORMED;
    }
    if (close != NULL)
        return parse_method(original, close, line) ? TP_R8_METHOD : TP_R8_MALFORMED;

    /* A field has a type and a name. One word is a class that has lost its colon. */
    return find_last(original, ' ') || find_last(original, '\t') ? TP_R8_FIELD : TP_R8_MALFORMED;
}

struct tp_r8_line tp_r8_parse_line(const char *text)
{
    struct tp_r8_text whole = between(text, text + strlen(text));
    const char *arrow = strstr(whole.start, ARROW);
    struct tp_r8_line line = {.kind = whole.size == 0 ? TP_R8_COMMENT : TP_R8_MALFORMED};

    if (whole.start[0] == '#') {
        line.kind = TP_R8_COMMENT;
        line.original = between(whole.start + 1, end_of(whole));
    } else if (arrow != NULL) {
        line.original = between(whole.start, arrow);
        line.obfuscated = between(arrow + strlen(ARROW), end_of(whole));
        line.kind = parse_entry(&line);
    }
    return line;
}
