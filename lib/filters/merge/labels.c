#include "filters/merge/labels.h"

#include "base/text.h"
#include "model/names.h"

/* Where a label comes from. For each key, only the labels from the highest of these are kept. */
enum level { FROM_INPUT_NAME, FROM_HEADER, FROM_THREAD, FROM_OPTION };

struct tp_ranked_label {
    const char *text;
    enum level level;
    size_t position; /* sinks that want one value for a key take the last */
};

static int compare_label_keys(const char *a, const char *b)
{
    size_t a_size = strcspn(a, "=");
    size_t b_size = strcspn(b, "=");
    int order = memcmp(a, b, TP_MIN(a_size, b_size));

    return order != 0 ? order : TP_COMPARE(a_size, b_size);
}

static int compare_labels(const void *left, const void *right)
{
    const struct tp_ranked_label *a = left;
    const struct tp_ranked_label *b = right;
    int order = compare_label_keys(a->text, b->text);

    if (order != 0)
        return order;
    return a->level != b->level ? TP_COMPARE(b->level, a->level)
                                : TP_COMPARE(a->position, b->position);
}

static void add_labels(struct tp_label_set *set, struct tp_texts labels, enum level level,
                       bool keeps_inputs)
{
    for (size_t i = 0; i < labels.count; i++) {
        if (keeps_inputs || !tp_starts_with(labels.items[i], TP_INPUT_LABEL))
            TP_PUSH(&set->ranked, (struct tp_ranked_label){labels.items[i], level, i});
    }
}

struct tp_texts tp_gather_labels(struct tp_label_set *set, const struct tp_stream *stream,
                                 const struct tp_thread *thread,
                                 const struct tp_merge_options *options)
{
    set->input_label.size = 0;
    tp_append_format(&set->input_label, TP_INPUT_LABEL "%s", stream->header.input);

    const char *input_label = tp_buffer_string(&set->input_label);

    set->ranked.count = 0;
    add_labels(set, (struct tp_texts){&input_label, 1}, FROM_INPUT_NAME, options->keeps_inputs);
    add_labels(set, stream->header.labels, FROM_HEADER, options->keeps_inputs);
    add_labels(set, thread->labels, FROM_THREAD, options->keeps_inputs);
    add_labels(set, options->labels, FROM_OPTION, true);
    TP_SORT(&set->ranked, compare_labels);

    set->labels.count = 0;
    for (size_t i = 0, first_of_key = 0; i < set->ranked.count; i++) {
        const struct tp_ranked_label *ranked = set->ranked.items;

        if (compare_label_keys(ranked[i].text, ranked[first_of_key].text) != 0)
            first_of_key = i;
        if (ranked[i].level == ranked[first_of_key].level)
            TP_PUSH(&set->labels, ranked[i].text);
    }
    return (struct tp_texts){set->labels.items, set->labels.count};
}

void tp_label_set_deinit(struct tp_label_set *set)
{
    free(set->ranked.items);
    free(set->labels.items);
    tp_buffer_deinit(&set->input_label);
}
