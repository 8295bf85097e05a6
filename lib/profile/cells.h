/* A table of self weights, with one cell for each event, thread, node and time bucket. */
#ifndef TP_PROFILE_CELLS_H
#define TP_PROFILE_CELLS_H

#include "base/memory.h"
#include "base/sum.h"
#include "profile/time_axis.h"

struct tp_amounts {
    int64_t count;    /* samples or calls */
    int64_t weight;   /* period, wall time or instructions */
    int64_t cpu_time; /* of calls */
};

struct tp_cell {
    uint32_t event;
    uint32_t thread;
    uint32_t node;
    uint32_t bucket; /* TP_NO_BUCKET, or else see tp_bucket_key() and tp_cells_finish() */
    struct tp_amounts self;
};

/* Zeroed is empty. */
struct tp_cells {
    struct tp_cell *items;
    size_t count;
    size_t capacity;
    struct tp_time_axis axis;

    /* Most nodes have one cell, so only the later ones are hashed. Both hold an index + 1. */
    TP_VEC(uint32_t) firsts; /* by node */
    uint32_t *slots;
    size_t slot_count;
    size_t hashed_count;
    TP_VEC(uint32_t) latest; /* by node: the hashed cell that it used last, which often repeats */
};

static inline void tp_add_amounts(struct tp_amounts *sum, const struct tp_amounts *more)
{
    sum->count = tp_sum(sum->count, more->count);
    sum->weight = tp_sum(sum->weight, more->weight);
    sum->cpu_time = tp_sum(sum->cpu_time, more->cpu_time);
}

static inline bool tp_is_nothing(const struct tp_amounts *amounts)
{
    return amounts->count == 0 && amounts->weight == 0 && amounts->cpu_time == 0;
}

/* While a table grows, a cell has this key for its bucket. Unlike the bucket's index, the key stays
 * the same when the axis grows to the left. */
static inline uint32_t tp_bucket_key(const struct tp_time_axis *axis, uint32_t index)
{
    return ((uint32_t)axis->first + index) % TP_NO_BUCKET;
}

/* Adds to the cell that has the same keys, or appends a new one. Returns that cell's index. */
uint32_t tp_cells_add(struct tp_cells *cells, const struct tp_cell *cell);

/* Joins equal cells, after the caller has changed their keys. */
void tp_cells_sum_again(struct tp_cells *cells);

/* Moves the cells to an axis that covers their own, and whose buckets are no narrower. */
void tp_cells_set_axis(struct tp_cells *cells, struct tp_time_axis axis);

/* Adds all of `from`, which has the same axis, and releases it. Its keys may have been changed. */
void tp_cells_take(struct tp_cells *cells, struct tp_cells *from);

/* Releases the lookup tables, and turns each bucket's key into its index on the axis. */
void tp_cells_finish(struct tp_cells *cells);

/* Sorts finished cells by event, thread, node and bucket. With `by_stack`, the event follows the
 * node. */
void tp_order_cells(struct tp_cells *cells, bool by_stack);

void tp_cells_deinit(struct tp_cells *cells);

#endif
