/* What makes a frame or a thread the same in different runs. */
#ifndef TP_MERGE_COMMON_H
#define TP_MERGE_COMMON_H

#include "stream/records.h"

#define TP_MERGED "merged" /* the source and the input of a merged stream */

struct tp_merge_options {
    struct tp_texts labels; /* for every input */
    bool keeps_inputs;      /* label each thread with its input's name */
};

struct tp_placed_frame {
    struct tp_frame frame;     /* its references are still those of the stream */
    struct tp_mapping mapping; /* meaningful if frame.mapping is not 0 */
};

/* Takes out of a frame and its mapping the process and the addresses that chance gave them. The
 * stream keeps mappings. */
struct tp_placed_frame tp_without_randomisation(const struct tp_stream *stream,
                                                struct tp_frame frame);

/* Zeroed is empty. */
struct tp_label_set {
    TP_VEC(const char *) labels;
    struct tp_buffer input_label;
};

/* Returns all the labels of a thread, sorted and distinct, until the set is used again. */
struct tp_texts tp_gather_labels(struct tp_label_set *set, const struct tp_stream *stream,
                                 const struct tp_thread *thread,
                                 const struct tp_merge_options *options);
void tp_label_set_deinit(struct tp_label_set *set);

#endif
