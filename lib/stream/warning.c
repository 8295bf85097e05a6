#include "stream/warning.h"

#include <inttypes.h>

#include "base/text.h"

#define COUNT_MARK "{#"
#define DETAIL_MARK "{detail}"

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

static void append_amount(struct tp_buffer *text, const char *noun,
                          const struct tp_loss_counter *counter)
{
    bool has_total = counter->total >= counter->count && counter->total > 1;

    tp_append_number(text, counter->count);
    if (has_total) {
        tp_append_string(text, " of ");
        tp_append_number(text, counter->total);
    }
    tp_append_byte(text, ' ');
    append_form(text, noun, has_total ? counter->total : counter->count);
    if (has_total && counter->count < counter->total)
        append_share(text, counter->count, counter->total);
}

static void append_placeholder(struct tp_buffer *text, const char *inside,
                               const struct tp_loss_counter *counter)
{
    if (inside[0] == '#')
        append_amount(text, inside + 1, counter);
    else if (tp_equal(inside, "detail"))
        tp_append_string(text, counter->detail);
    else if (strchr(inside, '|') != NULL)
        append_form(text, inside, counter->count);
    else
        tp_append_format(text, "{%s}", inside);
}

char *tp_warning_message(const struct tp_loss_counter *counter)
{
    enum { MOST_PLACEHOLDERS = 16 }; /* a stream's message could repeat a long detail without end */
    struct tp_buffer text = {0};
    char *copy = tp_strdup(counter->cause.message);
    char *rest = copy;

    for (int i = 0; i < MOST_PLACEHOLDERS; i++) {
        char *open = strchr(rest, '{');
        char *close = open != NULL ? strchr(open, '}') : NULL;

        if (close == NULL)
            break;
        *close = '\0';
        tp_append(&text, rest, (size_t)(open - rest));
        append_placeholder(&text, open + 1, counter);
        rest = close + 1;
    }
    tp_append_string(&text, rest);
    free(copy);
    return tp_buffer_string(&text);
}

void tp_append_warning(struct tp_buffer *text, const struct tp_loss_counter *counter)
{
    char *message = tp_warning_message(counter);

    if (counter->cause.uncounted && counter->count > 1) {
        tp_append_string(text, "in ");
        tp_append_number(text, counter->count);
        tp_append_string(text, " inputs, ");
    }
    tp_append_printable(text, message);
    if (!counter->cause.uncounted && strstr(counter->cause.message, COUNT_MARK) == NULL)
        tp_append_format(text, ": %" PRIu64, counter->count);
    if (counter->detail[0] != '\0' && strstr(counter->cause.message, DETAIL_MARK) == NULL) {
        tp_append_string(text, " (");
        tp_append_printable(text, counter->detail);
        tp_append_string(text, ")");
    }
    free(message);
}
