/* Finds the state that took most of each thread's time in each bucket. */
#include "sinks/flame/flame.h"

static void add_to_runs(struct tp_flame *flame, const struct tp_cell *cell)
{
    struct tp_flame_run *latest = flame->state_runs.count > 0 ? &TP_LAST(&flame->state_runs) : NULL;

    if (latest != NULL && latest->thread == cell->thread && latest->state == cell->event &&
        latest->first + latest->length == cell->bucket)
        latest->length++;
    else
        TP_PUSH(&flame->state_runs,
                (struct tp_flame_run){cell->thread, cell->bucket, 1, cell->event});
}

void tp_flame_add_states(struct tp_flame *flame, const struct tp_profile *profile,
                         const uint32_t *thread_ids)
{
    struct tp_cells sums = {0}; /* by state, the graph's thread and bucket */

    for (size_t i = 0; i < profile->states.count; i++) {
        struct tp_cell cell = profile->states.items[i];

        if (thread_ids[cell.thread] == 0 || cell.bucket == TP_NO_BUCKET || cell.self.weight <= 0)
            continue;
        cell.event = tp_state_of(&cell);
        cell.thread = thread_ids[cell.thread] - 1;
        cell.node = cell.bucket; /* so that the sort puts a bucket's states side by side */
        tp_cells_add(&sums, &cell);
    }
    tp_order_cells(&sums, true);
    for (size_t i = 0; i < sums.count;) {
        const struct tp_cell *longest = &sums.items[i];

        while (++i < sums.count && sums.items[i].thread == longest->thread &&
               sums.items[i].bucket == longest->bucket)
            longest = sums.items[i].self.weight > longest->self.weight ? &sums.items[i] : longest;
        add_to_runs(flame, longest);
    }
    tp_cells_deinit(&sums);
}
