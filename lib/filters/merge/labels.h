/* The labels that a thread takes through a merge. */
#ifndef TP_FILTERS_MERGE_LABELS_H
#define TP_FILTERS_MERGE_LABELS_H

#include "stream/records.h"

struct tp_merge_options {
    struct tp_texts labels; /* for every input */
    bool keeps_inputs;      /* label each thread with its input's name */
};

/* Zeroed is empty. */
struct tp_label_set {
    TP_VEC(struct tp_ranked_label) ranked;
    TP_VEC(const char *) labels;
    struct tp_buffer input_label;
};

/* Returns a thread's labels, sorted by key and good until the set is used again. For each key, the
 * options outrank the thread, which outranks its stream's header. */
struct tp_texts tp_gather_labels(struct tp_label_set *set, const struct tp_stream *stream,
                                 const struct tp_thread *thread,
                                 const struct tp_merge_options *options);
void tp_label_set_deinit(struct tp_label_set *set);

#endif
