/* Writes each distinct stack once, and sums weights that need no time. For every stage that makes
 * stacks. Frames and mappings need no such help: see tp_intern_frame() in stream/records.h. */
#ifndef TP_MODEL_CALLSITES_H
#define TP_MODEL_CALLSITES_H

#include "base/children.h"
#include "model/weights.h"

struct tp_callsite_node {
    uint32_t parent;
    uint32_t frame;
    uint32_t last_frame; /* the latest lookup below this node, which usually repeats */
    uint32_t last_child;
};

/* Zeroed is empty. It must be the only maker of its writer's call sites. */
struct tp_callsites {
    TP_VEC(struct tp_callsite_node) nodes; /* by id; node 0 is the empty stack */
    struct tp_children children;
};

uint32_t tp_callsite_look_up(struct tp_callsites *callsites, struct tp_writer *out, uint32_t parent,
                             uint32_t frame);

/* Returns the id of the stack `parent` (0 for none) with `frame` below it, writing it if new. */
static inline uint32_t tp_callsite_child(struct tp_callsites *callsites, struct tp_writer *out,
                                         uint32_t parent, uint32_t frame)
{
    if (parent < callsites->nodes.count) {
        const struct tp_callsite_node *node = &callsites->nodes.items[parent];

        if (node->last_frame == frame && node->last_child != 0)
            return node->last_child;
    }
    return tp_callsite_look_up(callsites, out, parent, frame);
}

void tp_callsites_deinit(struct tp_callsites *callsites);

/* Sums by thread, event and call site. Zeroed is empty. */
struct tp_totals {
    TP_VEC(struct tp_total) rows; /* in order of first sight */
    struct tp_map contexts;       /* thread and event to a small number */
    struct tp_map indexes;        /* that number and call site to a row's index + 1 */
    TP_VEC(uint32_t) latest;      /* by call site: the index + 1 of the row that it used last */

    /* Once call sites have often changed rows, as in a recording without stacks, a cache by hash
     * holds the index + 1 of recent rows. */
    uint32_t *recent;
    size_t shared_count;
};

/* Returns the row for a thread, event and call site, adding it if it is new. */
struct tp_total *tp_totals_row(struct tp_totals *totals, uint32_t thread_id, uint32_t event_id,
                               uint32_t callsite);

static inline void tp_totals_add(struct tp_totals *totals, const struct tp_total *total)
{
    bool seen =
        total->callsite < totals->latest.count && totals->latest.items[total->callsite] != 0;
    struct tp_total *sum =
        seen ? &totals->rows.items[totals->latest.items[total->callsite] - 1] : NULL;

    if (sum == NULL || sum->thread_id != total->thread_id || sum->event_id != total->event_id)
        sum = tp_totals_row(totals, total->thread_id, total->event_id, total->callsite);
    sum->count = tp_sum(sum->count, total->count);
    sum->weight = tp_sum(sum->weight, total->weight);
    sum->cpu_time = tp_sum(sum->cpu_time, total->cpu_time);
}

void tp_totals_write(const struct tp_totals *totals, struct tp_writer *out);
void tp_totals_deinit(struct tp_totals *totals);

#endif
