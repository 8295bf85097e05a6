#include "model/callsites.h"

uint32_t tp_callsite_look_up(struct tp_callsites *callsites, struct tp_writer *out, uint32_t parent,
                             uint32_t frame)
{
    uint32_t child = tp_child(&callsites->children, parent, frame);

    if (child >= callsites->nodes.count) {
        tp_define_callsite(out, &(struct tp_callsite){.parent = parent, .frame = frame});
        TP_EXTEND(&callsites->nodes, (size_t)child + 1);
        callsites->nodes.items[child] = (struct tp_callsite_node){.parent = parent, .frame = frame};
    }
    callsites->nodes.items[parent].last_frame = frame;
    callsites->nodes.items[parent].last_child = child;
    return child;
}

void tp_callsites_deinit(struct tp_callsites *callsites)
{
    free(callsites->nodes.items);
    tp_children_deinit(&callsites->children);
    *callsites = (struct tp_callsites){0};
}

static uint64_t index_key(struct tp_totals *totals, const struct tp_total *row)
{
    return tp_pair(tp_map_number(&totals->contexts, tp_pair(row->thread_id, row->event_id)),
                   row->callsite);
}

/* Most call sites have one row, so a row is indexed only once another takes its place. */
static uint32_t find_row(struct tp_totals *totals, uint32_t thread_id, uint32_t event_id,
                         uint32_t callsite)
{
    struct tp_total row = {.thread_id = thread_id, .event_id = event_id, .callsite = callsite};

    TP_EXTEND(&totals->latest, (size_t)callsite + 1);

    uint32_t *latest = &totals->latest.items[callsite];

    if (*latest != 0) {
        tp_map_set(&totals->indexes, index_key(totals, &totals->rows.items[*latest - 1]), *latest);
        *latest = (uint32_t)tp_map_get(&totals->indexes, index_key(totals, &row));
    }
    if (*latest == 0) {
        TP_PUSH(&totals->rows, row);
        *latest = (uint32_t)totals->rows.count;
    }
    return *latest;
}

struct tp_total *tp_totals_row(struct tp_totals *totals, uint32_t thread_id, uint32_t event_id,
                               uint32_t callsite)
{
    enum { RECENT_ROWS = 32768, MISSES_BEFORE_CACHE = 4096 };

    if (totals->recent == NULL) {
        bool is_shared = callsite < totals->latest.count && totals->latest.items[callsite] != 0;
        uint32_t number = find_row(totals, thread_id, event_id, callsite);

        totals->shared_count += is_shared;
        if (totals->shared_count == MISSES_BEFORE_CACHE)
            totals->recent = tp_alloc(RECENT_ROWS, sizeof *totals->recent);
        return &totals->rows.items[number - 1];
    }

    uint64_t hash = tp_hash_u64(tp_pair(thread_id, event_id) + tp_hash_u64(callsite));
    uint32_t *number = &totals->recent[hash % RECENT_ROWS];
    const struct tp_total *row = *number != 0 ? &totals->rows.items[*number - 1] : NULL;

    if (row == NULL || row->thread_id != thread_id || row->event_id != event_id ||
        row->callsite != callsite)
        *number = find_row(totals, thread_id, event_id, callsite);
    return &totals->rows.items[*number - 1];
}

void tp_totals_write(const struct tp_totals *totals, struct tp_writer *out)
{
    for (size_t i = 0; i < totals->rows.count; i++)
        tp_put_total(out, &totals->rows.items[i]);
}

void tp_totals_deinit(struct tp_totals *totals)
{
    free(totals->rows.items);
    free(totals->latest.items);
    free(totals->recent);
    tp_map_deinit(&totals->contexts);
    tp_map_deinit(&totals->indexes);
    *totals = (struct tp_totals){0};
}
