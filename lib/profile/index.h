/* Adding to a profile's tables, for translate.c. */
#ifndef TP_PROFILE_INDEX_H
#define TP_PROFILE_INDEX_H

#include "profile/profile.h"

/* Each table finds an item's index + 1 by what makes it distinct. */
struct tp_profile_index {
    struct tp_interner strings;
    const char *no_name; /* their "" */
    struct tp_interner events;
    struct tp_interner threads;
    struct tp_interner functions;
    struct tp_children nodes;     /* labelled by function */
    struct tp_map contexts;       /* event and thread, to a small number */
    struct tp_map cells;          /* that number and node, for all but a node's first cell */
    TP_VEC(uint32_t) first_cells; /* by node */
    struct tp_buffer raw_name;
    struct tp_buffer printable_name;
};

/* Gives a profile its index and its root, unless it has them. */
void tp_profile_prepare(struct tp_profile *profile);

/* These make a name printable and intern it in `strings`. The last takes it out of `raw_name`. */
uint32_t tp_profile_name_id(struct tp_profile_index *index, const char *name);
const char *tp_profile_keep_name(struct tp_profile_index *index, const char *name);
const char *tp_profile_keep_raw_name(struct tp_profile_index *index);

/* These return an item's index, adding it if it is new. A function's names must be kept ones. */
uint32_t tp_profile_add_event(struct tp_profile *profile, const struct tp_event *event);
uint32_t tp_profile_add_thread(struct tp_profile *profile, const struct tp_stream *stream,
                               const struct tp_thread *thread);
uint32_t tp_profile_add_function(struct tp_profile *profile, struct tp_function function);

static inline uint32_t tp_profile_add_node(struct tp_profile *profile, uint32_t parent,
                                           uint32_t function)
{
    uint32_t node = tp_child(&profile->index->nodes, parent, function);

    if (node == profile->nodes.count)
        TP_PUSH(&profile->nodes, (struct tp_node){.parent = parent, .function = function});
    return node;
}

/* Adds to the cell's weight and its event's. `first_cells` must reach to its node. */
void tp_profile_add_cell(struct tp_profile *profile, const struct tp_cell *cell);

#endif
