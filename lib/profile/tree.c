#include "profile/tree.h"

/* The latest copy of a node. Each root has a copy of its own. */
struct tp_projected_node {
    uint32_t root;
    uint32_t copy; /* 0 if there is none yet */
};

void tp_nodes_deinit(struct tp_nodes *nodes)
{
    free(nodes->items);
    tp_child_index_deinit(&nodes->index);
    *nodes = (struct tp_nodes){0};
}

static uint32_t label_of(struct tp_projection *projection, uint32_t function)
{
    if (function >= projection->labels.count)
        TP_EXTEND(&projection->labels, (size_t)function + 1);
    if (projection->labels.items[function] == 0)
        projection->labels.items[function] = projection->label_of(projection->context, function);
    return projection->labels.items[function];
}

static uint32_t add_copy(struct tp_projection *projection, uint32_t parent, uint32_t label)
{
    if (!projection->is_one_to_one)
        return tp_add_node(projection->to, parent, label);
    TP_PUSH(projection->to, (struct tp_node){.parent = parent, .label = label});
    return (uint32_t)projection->to->count - 1;
}

uint32_t tp_project(struct tp_projection *projection, uint32_t root, uint32_t leaf)
{
    if (projection->projected == NULL)
        projection->projected = tp_alloc(projection->from->count, sizeof *projection->projected);

    const struct tp_node *nodes = projection->from->items;
    struct tp_projected_node *projected = projection->projected;
    uint32_t node = leaf;

    while (node != 0 && (projected[node].copy == 0 || projected[node].root != root)) {
        TP_PUSH(&projection->path, node);
        node = nodes[node].parent;
    }

    uint32_t copy = node == 0 ? root : projected[node].copy;

    while (projection->path.count > 0) {
        node = projection->path.items[--projection->path.count];
        copy = add_copy(projection, copy, label_of(projection, nodes[node].function));
        projected[node] = (struct tp_projected_node){root, copy};
    }
    return copy;
}

void tp_projection_deinit(struct tp_projection *projection)
{
    free(projection->labels.items);
    free(projection->projected);
    free(projection->path.items);
}

void tp_measure_subtrees(const struct tp_nodes *nodes, uint32_t *sizes)
{
    sizes[0] = 1;
    for (size_t node = nodes->count - 1; node > 0; node--) {
        uint32_t *above = &sizes[nodes->items[node].parent];

        if (sizes[node] > 0)
            *above = TP_MAX(*above, 1) + sizes[node];
    }
}

uint32_t *tp_depth_first_ranks(const struct tp_nodes *nodes, const uint32_t *sizes,
                               const uint32_t *order)
{
    uint32_t *placed_below = tp_alloc(nodes->count, sizeof *placed_below);
    uint32_t *ranks = tp_alloc(nodes->count, sizeof *ranks);

    /* A node follows its parent and the subtrees of its earlier siblings. */
    for (uint32_t i = 0; i < nodes->count; i++) {
        uint32_t node = order != NULL ? order[i] : i;

        if (node != 0) {
            ranks[node] = placed_below[nodes->items[node].parent] + 1;
            placed_below[nodes->items[node].parent] += sizes[node];
        }
    }
    for (size_t node = 1; node < nodes->count; node++)
        ranks[node] += ranks[nodes->items[node].parent];
    free(placed_below);
    return ranks;
}

uint32_t *tp_order_by_key(uint32_t *order, size_t count, const uint32_t *keys, size_t stride)
{
    size_t step = stride / sizeof *keys;
    uint32_t *sorted = tp_alloc(count, sizeof *sorted);
    TP_VEC(uint32_t) starts = {0}; /* by key: the position of its next index */

    for (size_t i = 0; i < count; i++) {
        size_t next_key = (size_t)keys[i * step] + 1;

        if (next_key >= starts.count)
            TP_EXTEND(&starts, next_key + 1);
        starts.items[next_key]++;
    }
    for (size_t key = 1; key < starts.count; key++)
        starts.items[key] += starts.items[key - 1];
    for (uint32_t i = 0; i < count; i++) {
        uint32_t index = order != NULL ? order[i] : i;

        sorted[starts.items[keys[index * step]]++] = index;
    }
    free(starts.items);
    free(order);
    return sorted;
}
