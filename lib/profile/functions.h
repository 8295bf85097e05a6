/* Turns one stream's frames and call sites into a profile's functions and nodes. It does so as they
 * arrive, while the earlier stages are still at work, so some nodes never get any weight. */
#ifndef TP_PROFILE_FUNCTIONS_H
#define TP_PROFILE_FUNCTIONS_H

#include "profile/profile.h"

struct tp_function_tree {
    struct tp_profile *profile;
    const struct tp_stream *stream;           /* it keeps mappings */
    struct tp_map name_numbers;               /* by the address of one of the stream's strings */
    TP_VEC(const char *) names;               /* by that number - 1: the profile's copy */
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
