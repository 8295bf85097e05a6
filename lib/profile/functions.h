/* Turns one stream's frames and call sites into a profile's functions and nodes. They go in as they
 * come, while the earlier stages are still at work, and those that get no weight are dropped when
 * the profile is finished. */
#ifndef TP_PROFILE_FUNCTIONS_H
#define TP_PROFILE_FUNCTIONS_H

#include "profile/profile.h"

struct tp_function_tree {
    struct tp_profile *profile;
    const struct tp_stream *stream; /* it keeps mappings */
    struct tp_map names;            /* from a string of the stream to its id in the profile */
    TP_VEC(struct tp_frame_functions) frames; /* by id */
    TP_VEC(uint32_t) inlined;
    TP_VEC(uint32_t) nodes; /* by call site */
};

void tp_function_tree_init(struct tp_function_tree *tree, struct tp_profile *profile,
                           const struct tp_stream *stream);
void tp_function_tree_deinit(struct tp_function_tree *tree);

/* Takes a batch of `frame` or `callsite` rows. */
void tp_function_tree_add(struct tp_function_tree *tree, const struct tp_batch *batch);

/* At the stream's end, returns each call site's node. The caller frees that. */
uint32_t *tp_function_tree_take_nodes(struct tp_function_tree *tree);

#endif
