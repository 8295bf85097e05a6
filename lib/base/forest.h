/* Maps from every address to a number, for state that a forked process inherits. The trees of one
 * forest share their nodes, so a copy takes constant time, and a change or a lookup logarithmic
 * time. Nodes that two trees have shared are freed only by a sweep. */
#ifndef TP_BASE_FOREST_H
#define TP_BASE_FOREST_H

#include <stdbool.h>
#include <stdint.h>

#include "base/memory.h"

struct tp_interval {
    uint64_t start;
    uint64_t end; /* exclusive */
    uint64_t value;
};

/* The end of a range whose size comes from the input, and so may reach past the last address. */
static inline uint64_t tp_end_of(uint64_t start, uint64_t size)
{
    return start + TP_MIN(size, UINT64_MAX - start);
}

/* Zeroed is empty. */
struct tp_forest {
    TP_VEC(struct tp_forest_node) nodes; /* linked by index; node 0 stands for none */
    uint32_t free_list;
    uint32_t owners;
    uint64_t generation;
};

/* Zeroed gives 0 for every address. Copy it with tp_forest_copy() only. */
struct tp_tree {
    uint32_t root;
    uint32_t owner;      /* nodes with this number are not shared, and can be changed in place */
    uint64_t generation; /* trees of one forest that have the same one have the same content */
};

/* Maps to `value` the addresses from `start` up to `end`. */
void tp_forest_paint(struct tp_forest *forest, struct tp_tree *tree, uint64_t start, uint64_t end,
                     uint32_t value);

/* Returns the whole run of equal values around `address`. The last run ends at UINT64_MAX. */
struct tp_interval tp_forest_span(const struct tp_forest *forest, const struct tp_tree *tree,
                                  uint64_t address);

static inline uint32_t tp_forest_at(const struct tp_forest *forest, const struct tp_tree *tree,
                                    uint64_t address)
{
    return (uint32_t)tp_forest_span(forest, tree, address).value;
}

void tp_forest_copy(struct tp_forest *forest, struct tp_tree *to, struct tp_tree *from);
void tp_forest_clear(struct tp_forest *forest, struct tp_tree *tree);

/* A sweep frees the nodes that no tree has any more. Zero this, call tp_forest_keep() for every
 * tree that is still in use, and then tp_forest_sweep(). */
struct tp_forest_marks {
    TP_VEC(bool) is_kept; /* by node */
};

/* Returns the value to keep in place of `value`, which is not 0. Different values must stay so. */
typedef uint32_t tp_value_keeper(void *context, uint32_t value);

/* Calls `keep_value`, unless it is NULL, for each of the tree's nodes that was not kept before. */
void tp_forest_keep(struct tp_forest *forest, struct tp_forest_marks *marks,
                    const struct tp_tree *tree, tp_value_keeper *keep_value, void *context);

/* Also releases the marks. Returns how many nodes are left. */
size_t tp_forest_sweep(struct tp_forest *forest, struct tp_forest_marks *marks);

void tp_forest_deinit(struct tp_forest *forest);

#endif
