#include "merge/common.h"

#include "base/text.h"
#include "profile/names.h"

struct tp_placed_frame tp_without_randomisation(const struct tp_stream *stream,
                                                struct tp_frame frame)
{
    struct tp_mapping mapping = *tp_mapping_of(stream, frame.mapping);
    uint64_t size = mapping.end - mapping.start;
    bool is_kernel = mapping.type == TP_MAPPING_KERNEL || mapping.type == TP_MAPPING_MODULE;

    /* The kernel's rel_pc is a run-time address. Only that can name a frame, so one that has no
     * name yet keeps it. */
    if (is_kernel && frame.name[0] != '\0' &&
        frame.rel_pc >= mapping.exact_offset + mapping.load_bias) {
        frame.rel_pc -= mapping.exact_offset + mapping.load_bias;
        mapping.exact_offset = mapping.load_bias = 0;
        size = mapping.type == TP_MAPPING_KERNEL ? 0 : size; /* it can reach to the top of memory */
    }
    mapping.id = 0;
    mapping.pid = 0;
    mapping.start = mapping.exact_offset + mapping.load_bias; /* so that an address is its rel_pc */
    mapping.end = mapping.start + size;
    return (struct tp_placed_frame){frame, mapping};
}

static int compare_labels(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* Returns whether any of them names an input. */
static bool add_labels(struct tp_label_set *set, struct tp_texts labels, bool keeps_inputs)
{
    bool names_input = false;

    for (size_t i = 0; i < labels.count; i++) {
        bool is_input = tp_starts_with(labels.items[i], TP_INPUT_LABEL);

        if (keeps_inputs || !is_input)
            TP_PUSH(&set->labels, labels.items[i]);
        names_input |= is_input;
    }
    return names_input;
}

struct tp_texts tp_gather_labels(struct tp_label_set *set, const struct tp_stream *stream,
                                 const struct tp_thread *thread,
                                 const struct tp_merge_options *options)
{
    size_t distinct = 0;

    set->labels.count = 0;
    add_labels(set, options->labels, true);
    add_labels(set, stream->header.labels, true);
    if (!add_labels(set, thread->labels, options->keeps_inputs) && options->keeps_inputs) {
        set->input_label.size = 0;
        tp_append_format(&set->input_label, TP_INPUT_LABEL "%s", stream->header.input);
        TP_PUSH(&set->labels, tp_buffer_string(&set->input_label));
    }

    TP_SORT(&set->labels, compare_labels);
    for (size_t i = 0; i < set->labels.count; i++) {
        if (i == 0 || !tp_equal(set->labels.items[i], set->labels.items[distinct - 1]))
            set->labels.items[distinct++] = set->labels.items[i];
    }
    return (struct tp_texts){set->labels.items, distinct};
}

void tp_label_set_deinit(struct tp_label_set *set)
{
    free(set->labels.items);
    tp_buffer_deinit(&set->input_label);
}
