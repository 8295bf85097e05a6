#include "stream/warning.h"

#include <inttypes.h>

#include "base/text.h"

#define COUNT_MARK "{#"
#define DETAIL_MARK "{detail}"

static void append_number(struct tp_buffer *text, uint64_t number)
{
    uint64_t group = 1;

    while (number / group >= 1000)
        group *= 1000;
    tp_append_format(text, "%" PRIu64, number / group);
    while ((group /= 1000) > 0)
        tp_append_format(text, ",%03" PRIu64, number / group % 1000);
}

/* A part is never rounded to none or to all. */
static void append_share(struct tp_buffer *text, uint64_t count, uint64_t total)
{
    double percent = 100.0 * (double)count / (double)total;

    if (percent < 1)
        tp_append_string(text, " (under 1%)");
    else if (percent > 99)
        tp_append_string(text, " (over 99%)");
    else
        tp_append_format(text, " (%.0f%%)", percent);
}

/* `forms` is "ONE|MANY", or a noun whose plural ends in s. */
static void append_form(struct tp_buffer *text, const char *forms, uint64_t count)
{
    size_t singular_size = strcspn(forms, "|");

    if (count == 1)
        tp_append(text, forms, singular_size);
    else if (forms[singular_size] == '|')
        tp_append_string(text, forms + singular_size + 1);
    else
        tp_append_format(text, "%ss", forms);
}

static void append_amount(struct tp_buffer *text, const char *noun, const struct tp_tally *tally)
{
    bool has_total = tally->total >= tally->count && tally->total > 1;

    append_number(text, tally->count);
    if (has_total) {
        tp_append_string(text, " of ");
        append_number(text, tally->total);
    }
    tp_append_byte(text, ' ');
    append_form(text, noun, has_total ? tally->total : tally->count);
    if (has_total && tally->count < tally->total)
        append_share(text, tally->count, tally->total);
}

static void append_placeholder(struct tp_buffer *text, const char *inside,
                               const struct tp_tally *tally)
{
    if (inside[0] == '#')
        append_amount(text, inside + 1, tally);
    else if (tp_equal(inside, "detail"))
        tp_append_string(text, tally->detail);
    else if (strchr(inside, '|') != NULL)
        append_form(text, inside, tally->count);
    else
        tp_append_format(text, "{%s}", inside);
}

char *tp_tally_message(const struct tp_tally *tally)
{
    enum { MOST_PLACEHOLDERS = 16 }; /* a stream's message could repeat a long detail without end */
    struct tp_buffer text = {0};
    char *copy = tp_strdup(tally->cause.message);
    char *rest = copy;

    for (int i = 0; i < MOST_PLACEHOLDERS; i++) {
        char *open = strchr(rest, '{');
        char *close = open != NULL ? strchr(open, '}') : NULL;

        if (close == NULL)
            break;
        *close = '\0';
        tp_append(&text, rest, (size_t)(open - rest));
        append_placeholder(&text, open + 1, tally);
        rest = close + 1;
    }
    tp_append_string(&text, rest);
    free(copy);
    return tp_buffer_string(&text);
}

void tp_append_tally(struct tp_buffer *text, const struct tp_tally *tally)
{
    char *message = tp_tally_message(tally);

    if (tally->cause.uncounted && tally->count > 1) {
        tp_append_string(text, "in ");
        append_number(text, tally->count);
        tp_append_string(text, " inputs, ");
    }
    tp_append_printable(text, message);
    if (!tally->cause.uncounted && strstr(tally->cause.message, COUNT_MARK) == NULL)
        tp_append_format(text, ": %" PRIu64, tally->count);
    if (tally->detail[0] != '\0' && strstr(tally->cause.message, DETAIL_MARK) == NULL) {
        tp_append_string(text, " (");
        tp_append_printable(text, tally->detail);
        tp_append_string(text, ")");
    }
    free(message);
}
