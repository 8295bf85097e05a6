/* Numbers the nodes of a growing tree, each known by its parent and a label. Node 0 is the root.
 *
 * A new stack adds its nodes one after another, so in a large call tree most nodes directly follow
 * their parent. Only the others are hashed, which spares most lookups a cache miss. */
#ifndef TP_BASE_CHILDREN_H
#define TP_BASE_CHILDREN_H

#include <string.h>

#include "base/map.h"
#include "base/memory.h"

struct tp_edge {
    uint32_t parent;
    uint32_t label;
};

/* For a caller that has the nodes in an array of its own, whose items are laid out as edges.
 * Zeroed is empty. */
struct tp_child_index {
    uint32_t *slots; /* nodes, with 0 for none: linear probing, at most half full */
    size_t capacity; /* 0 or a power of two */
    size_t count;
};

static inline bool tp_node_is(const void *nodes, uint32_t node, struct tp_edge edge)
{
    return memcmp((const char *)nodes + node * sizeof edge, &edge, sizeof edge) == 0;
}

static inline size_t tp_home_slot(const struct tp_child_index *index, struct tp_edge edge)
{
    return tp_hash_u64(tp_pair(edge.parent, edge.label)) & (index->capacity - 1);
}

void tp_grow_child_index(struct tp_child_index *index, const void *nodes, size_t count);

/* Returns the node of an edge. If that is `count`, it is new, and the caller must append it. */
static inline uint32_t tp_child_among(struct tp_child_index *index, const void *nodes, size_t count,
                                      struct tp_edge edge)
{
    uint32_t next = edge.parent + 1;

    if (next == count || tp_node_is(nodes, next, edge))
        return next;
    if (TP_UNLIKELY(index->count >= index->capacity / 2))
        tp_grow_child_index(index, nodes, count);

    size_t at = tp_home_slot(index, edge);

    for (; index->slots[at] != 0; at = (at + 1) & (index->capacity - 1)) {
        if (tp_node_is(nodes, index->slots[at], edge))
            return index->slots[at];
    }
    index->count++;
    return index->slots[at] = (uint32_t)count;
}

/* For a lookup that will come soon. */
static TP_ALWAYS_INLINE void tp_prefetch_child(const struct tp_child_index *index,
                                               const void *nodes, struct tp_edge edge)
{
    __builtin_prefetch((const char *)nodes + (edge.parent + 1) * sizeof edge);
    if (index->capacity > 0)
        __builtin_prefetch(&index->slots[tp_home_slot(index, edge)]);
}

static inline void tp_child_index_deinit(struct tp_child_index *index)
{
    free(index->slots);
    *index = (struct tp_child_index){0};
}

/* The same with its own array. Zeroed is a tree that has only its root. */
struct tp_children {
    TP_VEC(struct tp_edge) nodes;
    struct tp_child_index index;
    uint32_t newest;
};

/* Returns the child of `parent` that has `label`. A new one gets the next number. */
static inline uint32_t tp_child(struct tp_children *children, uint32_t parent, uint32_t label)
{
    struct tp_edge edge = {parent, label};

    if (TP_UNLIKELY(children->nodes.count == 0))
        TP_EXTEND(&children->nodes, 1);

    uint32_t node =
        tp_child_among(&children->index, children->nodes.items, children->nodes.count, edge);

    if (node > children->newest) {
        children->newest = node;
        TP_PUSH(&children->nodes, edge);
    }
    return node;
}

static inline void tp_children_deinit(struct tp_children *children)
{
    free(children->nodes.items);
    tp_child_index_deinit(&children->index);
    *children = (struct tp_children){0};
}

#endif
