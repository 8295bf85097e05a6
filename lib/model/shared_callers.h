/* The callers that a sample has in common with an earlier one of its batch.
 *
 * The stage that first writes the stacks finds them, to keep the stream small: see stream/tails.h.
 * Later stages trust that, and look up only the rest of each stack. */
#ifndef TP_MODEL_SHARED_CALLERS_H
#define TP_MODEL_SHARED_CALLERS_H

#include "stream/records.h"

static inline size_t tp_stack_depth_at(const struct tp_batch *samples, size_t row)
{
    return tp_list_size_at(samples, TP_COLUMN_RAW_SAMPLE_PCS, row);
}

static inline size_t tp_user_depth_at(const struct tp_batch *samples, size_t row)
{
    size_t depth = tp_stack_depth_at(samples, row);

    return depth - TP_MIN(depth, tp_number_at(samples, TP_COLUMN_RAW_SAMPLE_KERNEL_PCS, row));
}

/* Returns the outer pcs of a `raw_sample` row that are, in an earlier row too, the same addresses
 * to look up in the same process. The code at those addresses may have changed in between. */
static inline struct tp_tail tp_shared_callers(const struct tp_batch *samples, size_t row)
{
    const uint64_t *pids = samples->columns[TP_COLUMN_RAW_SAMPLE_PID].cells;
    const uint64_t *adjusted = samples->columns[TP_COLUMN_RAW_SAMPLE_ADJUSTED].cells;
    struct tp_tail tail = tp_tail_at(samples, TP_COLUMN_RAW_SAMPLE_PCS, row);

    if (tail.length == 0 || pids[row] != pids[tail.row] || adjusted[row] != adjusted[tail.row])
        return (struct tp_tail){.row = row};

    /* The first kernel pc and the first user pc are not return addresses, so they are looked up
     * differently, and are shared only if they are at the same depth in both stacks. */
    size_t user_depth = tp_user_depth_at(samples, row);
    size_t earlier_user_depth = tp_user_depth_at(samples, tail.row);
    size_t first_leaf =
        user_depth == earlier_user_depth
            ? TP_MIN(tp_stack_depth_at(samples, row), tp_stack_depth_at(samples, tail.row))
            : TP_MIN(user_depth, earlier_user_depth);

    tail.length = first_leaf > 0 ? TP_MIN(tail.length, first_leaf - 1) : 0;
    return tail;
}

#endif
