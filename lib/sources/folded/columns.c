#include "sources/folded/columns.h"

#include "base/intern.h"
#include "base/limits.h"
#include "profile/plain_name.h"
#include "sources/folded/line.h"

#define SAMPLE_SIZE (256 * TP_KIB)

/* This many different leaves are unlikely to all end in a number by chance. */
enum { CONVINCING_LINES = 3 };

static const struct tp_cause two_columns = {
    .name = "folded_two_columns",
    .severity = TP_WARNING,
    .message = "each line has two weights, and only the second was read. Give --columns 2 to "
               "confirm that, or --columns 1 if the first is part of a name.",
    .uncounted = true,
};

struct survey {
    struct tp_interner stacks;  /* without either number */
    struct tp_interner leaves;  /* with the first number */
    struct tp_interner callers; /* the other frames */
    struct tp_buffer leaf;
    bool has_zero; /* a weight is 0, which only a comparison would write */
};

static bool is_zero(struct tp_folded_weight weight)
{
    return weight.whole == 0 && weight.fraction == 0;
}

/* Returns false if the line shows that there is only one weight. That is so if it has only one
 * number, or if its first number is also in a caller's name, is a known kind of id, or is its only
 * difference from another line. */
static bool may_have_two(struct survey *survey, char *text)
{
    struct tp_folded_line last = tp_split_folded_line(text);
    const char *frame = last.stack;

    if (last.type != TP_LINE_STACK)
        return true;
    for (const char *end; (end = strchr(frame, ';')) != NULL; frame = end + 1) {
        tp_intern(&survey->callers, frame, (size_t)(end - frame));
        if (tp_intern_find(&survey->leaves, frame, (size_t)(end - frame)) != 0)
            return false;
    }
    survey->leaf.size = 0;
    tp_append_string(&survey->leaf, frame);
    tp_intern(&survey->leaves, frame, strlen(frame));
    if (tp_intern_find(&survey->callers, frame, strlen(frame)) != 0)
        return false;

    struct tp_folded_line first = tp_split_folded_line(text);
    size_t known = survey->stacks.keys.count;

    survey->has_zero |= is_zero(last.weight);
    return first.type == TP_LINE_STACK && !tp_strip_slice_ids(&survey->leaf) &&
           tp_intern(&survey->stacks, first.stack, strlen(first.stack)) > known;
}

/* Returns how many stacks the sample has, if all of them may have two weights; else 0. */
static size_t survey_lines(struct survey *survey, struct tp_cursor sample, bool is_cut)
{
    struct tp_lines lines = {.source = tp_source_from_memory(sample.next, sample.left, sample.left),
                             .keeps_returns = true};
    struct tp_error ignored = {0}; /* the main pass reports this error */
    bool all_may = true;

    for (char *text; all_may && (text = tp_next_line(&lines, &ignored)) != NULL;)
        all_may = (is_cut && !lines.terminated) || may_have_two(survey, text);
    all_may &= !lines.failed;
    tp_source_close(lines.source);
    tp_lines_deinit(&lines);
    return all_may ? survey->stacks.keys.count : 0;
}

bool tp_count_folded_columns(struct tp_input *input, int *columns, struct tp_error *err)
{
    struct tp_cursor sample = tp_source_peek(input->source, SAMPLE_SIZE);
    struct survey survey = {0};

    sample.left = TP_MIN(sample.left, SAMPLE_SIZE);

    size_t count = survey_lines(&survey, sample, sample.left == SAMPLE_SIZE);

    tp_interner_deinit(&survey.stacks);
    tp_interner_deinit(&survey.leaves);
    tp_interner_deinit(&survey.callers);
    tp_buffer_deinit(&survey.leaf);

    *columns = count == 0 ? 1 : 2;
    if (count > 0 && count < CONVINCING_LINES && !survey.has_zero)
        return tp_fail(err, "each line ends in two numbers; give --columns 1 if the first is part "
                            "of a name, or --columns 2 if both are weights");
    if (count > 0)
        tp_lose(&input->losses, &two_columns, 1);
    return true;
}
