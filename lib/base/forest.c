/* A tree is a treap of boundaries: each node says which value holds from its address up to the next
 * node's. A copy gives both trees new owner numbers, so each copies the path to a node before it
 * changes it. */
#include "base/forest.h"

#include "base/map.h"

enum { NONE = 0 };

struct tp_forest_node {
    uint64_t address;
    uint32_t value;
    uint32_t lower; /* also links the free list */
    uint32_t higher;
    uint32_t owner;
};

struct halves {
    uint32_t lower;
    uint32_t higher;
};

/* A node stands above those of lower priority. */
static uint64_t priority_of(uint64_t address)
{
    return tp_hash_u64(address);
}

static uint32_t add_node(struct tp_forest *forest, struct tp_forest_node node)
{
    uint32_t index = forest->free_list;

    if (index != NONE) {
        forest->free_list = forest->nodes.items[index].lower;
    } else {
        index = (uint32_t)TP_MAX(forest->nodes.count, 1);
        TP_EXTEND(&forest->nodes, (size_t)index + 1);
    }
    forest->nodes.items[index] = node;
    return index;
}

/* Frees the part of a tree that no other tree can reach. */
static void release(struct tp_forest *forest, uint32_t owner, uint32_t tree)
{
    while (tree != NONE && forest->nodes.items[tree].owner == owner) {
        struct tp_forest_node *node = &forest->nodes.items[tree];

        release(forest, owner, node->lower);
        node->lower = forest->free_list;
        forest->free_list = tree;
        tree = node->higher;
    }
}

/* Returns the node with these children: itself if it is the owner's, or else a copy. */
static uint32_t relink(struct tp_forest *forest, uint32_t owner, uint32_t index, uint32_t lower,
                       uint32_t higher)
{
    struct tp_forest_node node = forest->nodes.items[index];

    if (node.lower == lower && node.higher == higher)
        return index;
    node.lower = lower;
    node.higher = higher;
    if (node.owner == owner) {
        forest->nodes.items[index] = node;
        return index;
    }
    node.owner = owner;
    return add_node(forest, node);
}

/* Splits into the nodes up to `last`, and those above it. */
static struct halves split(struct tp_forest *forest, uint32_t owner, uint32_t tree, uint64_t last)
{
    if (tree == NONE)
        return (struct halves){NONE, NONE};

    struct tp_forest_node node = forest->nodes.items[tree];
    struct halves halves;

    if (node.address <= last) {
        halves = split(forest, owner, node.higher, last);
        halves.lower = relink(forest, owner, tree, node.lower, halves.lower);
    } else {
        halves = split(forest, owner, node.lower, last);
        halves.higher = relink(forest, owner, tree, halves.higher, node.higher);
    }
    return halves;
}

static uint32_t join(struct tp_forest *forest, uint32_t owner, uint32_t lower, uint32_t higher)
{
    if (lower == NONE || higher == NONE)
        return lower == NONE ? higher : lower;

    struct tp_forest_node low = forest->nodes.items[lower];
    struct tp_forest_node high = forest->nodes.items[higher];

    if (priority_of(low.address) > priority_of(high.address))
        return relink(forest, owner, lower, low.lower, join(forest, owner, low.higher, higher));
    return relink(forest, owner, higher, join(forest, owner, lower, high.lower), high.higher);
}

struct tp_interval tp_forest_span(const struct tp_forest *forest, const struct tp_tree *tree,
                                  uint64_t address)
{
    struct tp_interval span = {.end = UINT64_MAX};

    for (uint32_t index = tree->root; index != NONE;) {
        const struct tp_forest_node *node = &forest->nodes.items[index];

        if (node->address <= address) {
            span.start = node->address;
            span.value = node->value;
            index = node->higher;
        } else {
            span.end = node->address;
            index = node->lower;
        }
    }
    return span;
}

static uint32_t append_boundary(struct tp_forest *forest, uint32_t owner, uint32_t tree,
                                uint64_t address, uint32_t value)
{
    struct tp_forest_node node = {.address = address, .value = value, .owner = owner};

    return join(forest, owner, tree, add_node(forest, node));
}

/* A change to the boundaries from `start` to `end`, both included. */
struct stroke {
    uint64_t start;
    uint64_t end;
    uint32_t value;
    uint32_t before;   /* the value just below `start` */
    uint32_t after;    /* the value at `end` */
    uint64_t priority; /* the higher one of its two ends */
};

static uint32_t replace_boundaries(struct tp_forest *forest, uint32_t owner, uint32_t tree,
                                   const struct stroke *stroke)
{
    struct halves at_end = split(forest, owner, tree, stroke->end);
    struct halves at_start = {NONE, at_end.lower};

    if (stroke->start > 0)
        at_start = split(forest, owner, at_end.lower, stroke->start - 1);
    release(forest, owner, at_start.higher);

    uint32_t root = at_start.lower;

    if (stroke->value != stroke->before)
        root = append_boundary(forest, owner, root, stroke->start, stroke->value);
    if (stroke->value != stroke->after)
        root = append_boundary(forest, owner, root, stroke->end, stroke->after);
    return join(forest, owner, root, at_end.higher);
}

/* Goes down to the smallest subtree that holds all of the change. Most have only a few nodes. */
static uint32_t paint(struct tp_forest *forest, uint32_t owner, uint32_t tree,
                      const struct stroke *stroke)
{
    if (tree != NONE && priority_of(forest->nodes.items[tree].address) > stroke->priority) {
        struct tp_forest_node node = forest->nodes.items[tree];

        if (node.address < stroke->start)
            return relink(forest, owner, tree, node.lower,
                          paint(forest, owner, node.higher, stroke));
        if (node.address > stroke->end)
            return relink(forest, owner, tree, paint(forest, owner, node.lower, stroke),
                          node.higher);
    }
    return replace_boundaries(forest, owner, tree, stroke);
}

void tp_forest_paint(struct tp_forest *forest, struct tp_tree *tree, uint64_t start, uint64_t end,
                     uint32_t value)
{
    if (start >= end)
        return;

    struct tp_interval first = tp_forest_span(forest, tree, start > 0 ? start - 1 : 0);
    struct stroke stroke = {
        .start = start,
        .end = end,
        .value = value,
        .before = start > 0 ? (uint32_t)first.value : 0,
        .after = end < first.end ? (uint32_t)first.value : tp_forest_at(forest, tree, end),
        .priority = TP_MAX(priority_of(start), priority_of(end)),
    };

    tree->root = paint(forest, tree->owner, tree->root, &stroke);
    tree->generation = ++forest->generation;
}

void tp_forest_copy(struct tp_forest *forest, struct tp_tree *to, struct tp_tree *from)
{
    if (to == from)
        return;
    tp_forest_clear(forest, to);
    *to = *from;
    to->owner = ++forest->owners;
    from->owner = ++forest->owners;
}

void tp_forest_clear(struct tp_forest *forest, struct tp_tree *tree)
{
    release(forest, tree->owner, tree->root);
    *tree = (struct tp_tree){0};
}

void tp_forest_keep(struct tp_forest *forest, struct tp_forest_marks *marks,
                    const struct tp_tree *tree, tp_value_keeper *keep_value, void *context)
{
    TP_EXTEND(&marks->is_kept, forest->nodes.count);
    for (uint32_t index = tree->root; index != NONE && !marks->is_kept.items[index];) {
        struct tp_forest_node *node = &forest->nodes.items[index];

        marks->is_kept.items[index] = true;
        if (keep_value != NULL && node->value != 0)
            node->value = keep_value(context, node->value);
        tp_forest_keep(forest, marks, &(struct tp_tree){.root = node->lower}, keep_value, context);
        index = node->higher;
    }
}

size_t tp_forest_sweep(struct tp_forest *forest, struct tp_forest_marks *marks)
{
    size_t kept = 0;

    TP_EXTEND(&marks->is_kept, forest->nodes.count);
    forest->free_list = NONE;
    for (size_t index = forest->nodes.count; index-- > 1;) {
        if (marks->is_kept.items[index]) {
            kept++;
        } else {
            forest->nodes.items[index].lower = forest->free_list;
            forest->free_list = (uint32_t)index;
        }
    }
    free(marks->is_kept.items);
    *marks = (struct tp_forest_marks){0};
    return kept;
}

void tp_forest_deinit(struct tp_forest *forest)
{
    free(forest->nodes.items);
    *forest = (struct tp_forest){0};
}
