#include "filters/select/threads.h"

#include "base/text.h"
#include "model/names.h"

static const struct tp_cause late_name = {
    .name = "filter_thread_named_late",
    .severity = TP_WARNING,
    .message = "{#thread} {is|are} only partly selected: {its name|their names} arrived after some "
               "events had passed. Select by thread id.",
};

static const char *find_label(struct tp_texts labels, const char *key, size_t key_size)
{
    for (size_t i = 0; i < labels.count; i++) {
        if (strncmp(labels.items[i], key, key_size) == 0)
            return labels.items[i];
    }
    return NULL;
}

static bool lists_label(struct tp_texts labels, const char *label)
{
    return find_label(labels, label, strlen(label) + 1) != NULL;
}

/* The label `input=NAME` matches an input's path or its base name. */
static bool has_label(const struct tp_header *header, const struct tp_thread *thread,
                      const char *label)
{
    const size_t prefix_size = strlen(TP_INPUT_LABEL);

    if (lists_label(header->labels, label) || lists_label(thread->labels, label))
        return true;
    if (!tp_starts_with(label, TP_INPUT_LABEL))
        return false;

    const char *own = find_label(thread->labels, TP_INPUT_LABEL, prefix_size);
    const char *input = own != NULL ? own + prefix_size : header->input;

    return tp_equal(label + prefix_size, input) ||
           tp_equal(label + prefix_size, tp_base_name(input));
}

/* Each key must have one of the values that are given for it. */
static bool has_labels(struct tp_wanted_names *wanted, const struct tp_header *header,
                       const struct tp_thread *thread)
{
    const struct tp_strings *labels = &wanted->list;

    for (size_t i = 0; i < labels->count; i++) {
        size_t key_size = strcspn(labels->items[i], "=") + 1;
        bool found = false;

        for (size_t j = 0; !found && j < labels->count; j++)
            found = strncmp(labels->items[i], labels->items[j], key_size) == 0 &&
                    has_label(header, thread, labels->items[j]);
        if (!found)
            return false;
    }
    wanted->matched = true;
    return true;
}

static bool is_named(struct tp_patterns *patterns, const struct tp_thread *thread, int32_t id,
                     void (*append_name)(struct tp_buffer *text, const struct tp_thread *thread))
{
    if (!tp_patterns_given(patterns))
        return true;
    if (thread->id == 0)
        return false;

    struct tp_buffer name = {0};

    append_name(&name, thread);

    /* A row that several threads share has no id of its own, unless they are in one process. */
    bool has_id = !thread->shared || (append_name == tp_append_process_name && id != 0);
    bool matches = (has_id && tp_patterns_match_id(patterns, id)) ||
                   tp_patterns_match(patterns, tp_buffer_string(&name));

    tp_buffer_deinit(&name);
    return matches;
}

bool tp_is_chosen_process(struct tp_criteria *criteria, const struct tp_thread *thread)
{
    return is_named(&criteria->process, thread, thread->pid, tp_append_process_name);
}

/* A method trace calls the main thread `main`, while the kernel gives it its process's name. */
static bool answers_to_main(const struct tp_header *header, const struct tp_thread *thread)
{
    return thread->is_main &&
           (tp_equal(header->source, "perfetto") || tp_equal(header->source, "studio") ||
            tp_equal(header->source, TP_MERGED));
}

static bool is_chosen_thread(struct tp_patterns *patterns, const struct tp_header *header,
                             const struct tp_thread *thread)
{
    return is_named(patterns, thread, thread->tid, tp_append_thread_name) ||
           (thread->numbered && tp_patterns_match_id(patterns, tp_exported_tid(thread))) ||
           (answers_to_main(header, thread) && tp_patterns_match(patterns, "main"));
}

void tp_match_thread(struct tp_thread_choice *choice, struct tp_criteria *criteria,
                     struct tp_stream *stream, uint32_t id)
{
    const struct tp_thread *thread = tp_thread_of(stream, id);
    bool by_process = tp_is_chosen_process(criteria, thread);
    bool by_thread = is_chosen_thread(&criteria->thread, &stream->header, thread);
    bool by_labels = has_labels(&criteria->labels, &stream->header, thread);
    bool wanted = by_process && by_thread && by_labels;

    TP_EXTEND(&choice->matches, (size_t)id + 1);

    struct tp_thread_match *match = &choice->matches.items[id];

    tp_lose(&stream->losses, &late_name, match->applied && match->wanted != wanted);
    match->wanted = wanted;
    tp_map_set(&choice->ids, (uint32_t)thread->tid, id);
}

void tp_thread_choice_deinit(struct tp_thread_choice *choice)
{
    free(choice->matches.items);
    tp_map_deinit(&choice->ids);
}
