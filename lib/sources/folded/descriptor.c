#include "catalog/entries.h"

const struct tp_option_spec tp_scale_option = {
    "scale", "N",
    .help = "multiply the weights of folded input by N and round them; by default 1, or a million "
            "if they have fractions"};

const struct tp_option_spec tp_columns_option = {
    "columns", "1|2",
    .help = "how many weights end each line of folded input, of which the last is used; by default "
            "this is detected"};

struct line_counts {
    size_t nested;    /* stacks of several frames */
    size_t flat;      /* a name and a number, as much other text is too */
    size_t frameless; /* a weight alone */
    size_t odd;       /* anything else */
};

/* A row of numbers or addresses is not a name, and neither is the key of `key: 12`. */
static bool can_be_function(struct tp_cursor name)
{
    bool has_addresses = memchr(name.next, '@', name.left) != NULL;
    const char *numeric = has_addresses ? "0123456789abcdefx@:[] " : "0123456789+-*:.% \t\r\v\f";

    return tp_without_trailing(name, numeric).left > 0 && name.next[name.left - 1] != ':';
}

static void count_line(struct line_counts *counts, struct tp_cursor line)
{
    bool has_weight = tp_take_last_number(&line);

    if (has_weight && line.left == 0)
        counts->frameless++;
    else if (has_weight && memchr(line.next, ';', line.left) != NULL)
        counts->nested++;
    else if (has_weight && can_be_function(line))
        counts->flat++;
    else
        counts->odd++;
}

/* A title or a broken line does not rule out a file. Lines with no `;` are weak evidence, so it
 * takes more of them to outweigh a line that does not fit. */
static enum tp_confidence recognise(const struct tp_excerpt *start)
{
    struct line_counts counts = {0};

    for (struct tp_cursor text = start->text, line; tp_take_line(&text, &line);) {
        bool is_cut = start->is_cut && text.left == 0 && text.next[-1] != '\n';

        /* A stack can be longer than the excerpt. Any other cut line tells nothing. */
        if (is_cut)
            counts.nested +=
                line.left > start->text.left / 2 && memchr(line.next, ';', line.left) != NULL;
        else if (!tp_is_blank_or_comment(line))
            count_line(&counts, line);
    }

    size_t stacks = counts.nested + counts.flat + counts.frameless;
    bool fits = counts.nested > 0 ? counts.odd <= counts.nested + stacks
                                  : stacks > 0 && 2 * counts.odd <= counts.flat;

    return fits ? TP_LOOSE : TP_NOT_THIS;
}

const struct tp_format tp_folded_format = {
    .name = "folded stacks",
    .recognise = recognise,
    .tool = "folded-tokenize",
    .options = TP_OPTIONS(&tp_scale_option, &tp_columns_option),
    .optional = "frame-symbolize",
};
