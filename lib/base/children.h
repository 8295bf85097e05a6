/* Numbers the nodes of a growing tree, each known by its parent and a label.
 *
 * In a large call tree nearly every node has one child. So the first child is kept beside its
 * parent and only the others are hashed, which spares most lookups a cache miss. */
#ifndef TP_BASE_CHILDREN_H
#define TP_BASE_CHILDREN_H

#include "base/map.h"
#include "base/memory.h"

enum { TP_CHILDREN_AHEAD = 256 }; /* nodes that get their place together */

struct tp_first_child {
    uint32_t label;
    uint32_t node; /* 0 for a leaf */
};

/* Zeroed is a tree that has only its root, node 0. */
struct tp_children {
    TP_VEC(struct tp_first_child) first; /* by parent */
    struct tp_map others;
    uint32_t newest;
};

/* Returns the child of `parent` that has `label`. A new one gets the next number. */
static inline uint32_t tp_child(struct tp_children *children, uint32_t parent, uint32_t label)
{
    if (parent >= children->first.count)
        TP_EXTEND(&children->first, (size_t)parent + TP_CHILDREN_AHEAD);

    struct tp_first_child *first = &children->first.items[parent];

    if (first->node == 0)
        *first = (struct tp_first_child){label, ++children->newest};
    if (first->label == label)
        return first->node;

    uint32_t node = (uint32_t)tp_map_get(&children->others, tp_pair(parent, label));

    if (node == 0) {
        node = ++children->newest;
        tp_map_set(&children->others, tp_pair(parent, label), node);
    }
    return node;
}

/* For a lookup that will come soon. */
static TP_ALWAYS_INLINE void tp_prefetch_child(const struct tp_children *children, uint32_t parent,
                                               uint32_t label)
{
    if (parent < children->first.count)
        __builtin_prefetch(&children->first.items[parent]);
    tp_map_prefetch(&children->others, tp_pair(parent, label));
}

static inline void tp_children_deinit(struct tp_children *children)
{
    free(children->first.items);
    tp_map_deinit(&children->others);
    *children = (struct tp_children){0};
}

#endif
