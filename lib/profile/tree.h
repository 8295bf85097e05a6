/* Call trees: growing one, putting it in depth-first order, and projecting one onto another. */
#ifndef TP_PROFILE_TREE_H
#define TP_PROFILE_TREE_H

#include "base/children.h"

struct tp_node {
    uint32_t parent;
    union {
        uint32_t function;
        uint32_t location; /* in a profile that has `locations` */
        uint32_t label;    /* in a projection */
    };
};

_Static_assert(sizeof(struct tp_node) == sizeof(struct tp_edge), "the index reads nodes as edges");

/* A parent comes before its children. Start it zeroed, and extend it by one node: that is the root,
 * which stands for no code. */
struct tp_nodes {
    struct tp_node *items;
    size_t count;
    size_t capacity;
    struct tp_child_index index;
};

/* Returns the child of `parent` that has the label, adding it if it is new. */
static inline uint32_t tp_add_node(struct tp_nodes *nodes, uint32_t parent, uint32_t label)
{
    uint32_t node =
        tp_child_among(&nodes->index, nodes->items, nodes->count, (struct tp_edge){parent, label});

    if (node == nodes->count)
        TP_PUSH(nodes, (struct tp_node){.parent = parent, .label = label});
    return node;
}

void tp_nodes_deinit(struct tp_nodes *nodes);

/* Copies stacks from one tree to another, with a label in the place of each function. Stacks that
 * have the same labels become one. Set `from`, `to`, and `label_of` or all `labels`. */
struct tp_projection {
    const struct tp_nodes *from;
    struct tp_nodes *to;
    uint32_t (*label_of)(void *context, uint32_t function); /* called once for each; never 0 */
    void *context;

    /* Set this if no two stacks can become one, and if those of each root are projected in a row.
     * Copies then need no lookup, which is most of the work in a large tree. */
    bool is_one_to_one;

    TP_VEC(uint32_t) labels;             /* by function */
    struct tp_projected_node *projected; /* by node of `from` */
    TP_VEC(uint32_t) path;
};

/* Copies the stack that ends at `leaf` to below the node `root`. Returns the copy of the leaf. */
uint32_t tp_project(struct tp_projection *projection, uint32_t root, uint32_t leaf);
void tp_projection_deinit(struct tp_projection *projection);

/* On entry, `sizes` is 1 for each wanted node and 0 for the others. Afterwards it has the size of
 * each node's subtree, in which only the wanted nodes and their callers count. */
void tp_measure_subtrees(const struct tp_nodes *nodes, uint32_t *sizes);

/* Returns the depth-first position of each node that has a size, for the caller to free. Siblings
 * come as they do in `order`, which lists all nodes, or by index if that is NULL. */
uint32_t *tp_depth_first_ranks(const struct tp_nodes *nodes, const uint32_t *sizes,
                               const uint32_t *order);

/* A stable sort of the indexes in `order`, or of all indexes if that is NULL, by a small key. The
 * keys lie `stride` bytes apart. It frees `order`, and returns the sorted list. */
uint32_t *tp_order_by_key(uint32_t *order, size_t count, const uint32_t *keys, size_t stride);

#define TP_ORDER_BY(order, vec, field)                                                             \
    tp_order_by_key(order, (vec)->count, (vec)->count > 0 ? &(vec)->items->field : NULL,           \
                    sizeof *(vec)->items)

#endif
