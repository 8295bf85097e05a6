#include "profile/cells.h"

#include <string.h>

#include "profile/tree.h"

static bool has_same_keys(const struct tp_cell *a, const struct tp_cell *b)
{
    return a->bucket == b->bucket && a->node == b->node && a->thread == b->thread &&
           a->event == b->event;
}

/* Returns the slot that holds the cell, or the free one where it belongs. */
static uint32_t *find_slot(const struct tp_cells *cells, const struct tp_cell *cell)
{
    uint64_t hash = tp_hash_u64(tp_hash_u64(tp_pair(cell->event, cell->thread)) +
                                tp_pair(cell->bucket, cell->node));

    for (;; hash++) {
        uint32_t *slot = &cells->slots[hash & (cells->slot_count - 1)];

        if (*slot == 0 || has_same_keys(&cells->items[*slot - 1], cell))
            return slot;
    }
}

static void grow_slots(struct tp_cells *cells)
{
    free(cells->slots);
    cells->slot_count = TP_MAX(2 * cells->slot_count, 16);
    cells->slots = tp_alloc(cells->slot_count, sizeof *cells->slots);
    for (uint32_t i = 0; i < cells->count; i++) {
        if (cells->firsts.items[cells->items[i].node] != i + 1)
            *find_slot(cells, &cells->items[i]) = i + 1;
    }
}

/* Returns the index + 1 of a cell whose node has others, or the next one if it is new. */
static uint32_t find_later_cell(struct tp_cells *cells, const struct tp_cell *cell)
{
    if (cell->node >= cells->latest.count)
        TP_EXTEND(&cells->latest, (size_t)cell->node + 1);

    uint32_t *latest = &cells->latest.items[cell->node];

    if (*latest != 0 && has_same_keys(&cells->items[*latest - 1], cell))
        return *latest;
    if (cells->hashed_count >= cells->slot_count / 2)
        grow_slots(cells);

    uint32_t *slot = find_slot(cells, cell);

    if (*slot == 0) {
        *slot = (uint32_t)cells->count + 1;
        cells->hashed_count++;
    }
    return *latest = *slot;
}

uint32_t tp_cells_add(struct tp_cells *cells, const struct tp_cell *cell)
{
    if (cell->node >= cells->firsts.count)
        TP_EXTEND(&cells->firsts, (size_t)cell->node + 1);

    uint32_t number = cells->firsts.items[cell->node];

    if (number == 0)
        number = cells->firsts.items[cell->node] = (uint32_t)cells->count + 1;
    else if (!has_same_keys(&cells->items[number - 1], cell))
        number = find_later_cell(cells, cell);

    if (number > cells->count)
        TP_PUSH(cells, *cell);
    else
        tp_add_amounts(&cells->items[number - 1].self, &cell->self);
    return number - 1;
}

void tp_cells_sum_again(struct tp_cells *cells)
{
    size_t count = cells->count;

    cells->count = cells->firsts.count = cells->latest.count = cells->hashed_count = 0;
    if (cells->slots != NULL)
        memset(cells->slots, 0, cells->slot_count * sizeof *cells->slots);

    /* A cell can only move towards the front, so this works in place. */
    for (size_t i = 0; i < count; i++) {
        struct tp_cell cell = cells->items[i];

        tp_cells_add(cells, &cell);
    }
}

static uint32_t index_of_key(const struct tp_time_axis *axis, uint32_t key)
{
    return key == TP_NO_BUCKET ? key : (key - (uint32_t)axis->first) % TP_NO_BUCKET;
}

void tp_cells_set_axis(struct tp_cells *cells, struct tp_time_axis axis)
{
    struct tp_time_axis old = cells->axis;

    cells->axis = axis;
    if (old.count == 0 || old.width == axis.width)
        return;
    for (struct tp_cell *cell = cells->items; cell < cells->items + cells->count; cell++) {
        if (cell->bucket != TP_NO_BUCKET) {
            int64_t start = tp_bucket_start(&old, index_of_key(&old, cell->bucket));

            cell->bucket = tp_bucket_key(&axis, tp_bucket_at(&axis, start));
        }
    }
    tp_cells_sum_again(cells);
}

void tp_cells_take(struct tp_cells *cells, struct tp_cells *from)
{
    if (cells->count == 0) { /* This way, one large input is never held twice. */
        struct tp_cells empty = *cells;

        *cells = *from;
        *from = empty;
        tp_cells_sum_again(cells);
    }
    for (size_t i = 0; i < from->count; i++)
        tp_cells_add(cells, &from->items[i]);
    tp_cells_deinit(from);
}

static void free_lookups(struct tp_cells *cells)
{
    free(cells->firsts.items);
    free(cells->latest.items);
    free(cells->slots);
    *cells = (struct tp_cells){cells->items, cells->count, cells->capacity, .axis = cells->axis};
}

void tp_cells_finish(struct tp_cells *cells)
{
    free_lookups(cells);
    for (size_t i = 0; cells->axis.count > 0 && i < cells->count; i++)
        cells->items[i].bucket = index_of_key(&cells->axis, cells->items[i].bucket);
}

/* Moves the cells in place, one cycle of the permutation at a time. */
static void arrange_cells(struct tp_cell *cells, uint32_t *order, size_t count)
{
    for (uint32_t start = 0; start < count; start++) {
        struct tp_cell first = cells[start];
        uint32_t at = start;

        while (order[at] != start) {
            uint32_t from = order[at];

            cells[at] = cells[from];
            order[at] = at;
            at = from;
        }
        cells[at] = first;
        order[at] = at;
    }
}

/* The sorts are stable, so the last one's key counts most. */
void tp_order_cells(struct tp_cells *cells, bool by_stack)
{
    uint32_t *order = cells->axis.count > 0 ? TP_ORDER_BY(NULL, cells, bucket) : NULL;

    if (by_stack)
        order = TP_ORDER_BY(order, cells, event);
    order = TP_ORDER_BY(order, cells, node);
    order = TP_ORDER_BY(order, cells, thread);
    if (!by_stack)
        order = TP_ORDER_BY(order, cells, event);
    arrange_cells(cells->items, order, cells->count);
    free(order);
}

void tp_cells_deinit(struct tp_cells *cells)
{
    free_lookups(cells);
    free(cells->items);
    *cells = (struct tp_cells){0};
}
