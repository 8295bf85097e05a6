/* Clips slices to a window and applies the options on stacks to them, keeping one stack for
 * each thread.
 *
 * For each of a slice's times, the part in the window is the part before the window's end minus the
 * part before its start. Two adjacent windows compute the same part for the edge that they share,
 * so they add up to the whole despite rounding.
 *
 * Self time is the time outside callees, which arrive before their caller. Self CPU time is spread
 * evenly over it. If there is no self wall time, the CPU time counts at the start of the call. */
#ifndef TP_FILTERS_SELECT_SLICES_H
#define TP_FILTERS_SELECT_SLICES_H

#include "filters/select/rewrite.h"
#include "filters/select/window.h"

/* Zeroed is empty. */
struct tp_slice_cutter {
    TP_VEC(struct tp_waiting_callees) threads; /* by thread id */
};

/* Changes *slice and tells whether to write it. It must see every slice of a thread, in order. */
bool tp_cut_slice(struct tp_slice_cutter *cutter, const struct tp_window *window,
                  const struct tp_stack_result *result, struct tp_slice *slice);

void tp_slice_cutter_deinit(struct tp_slice_cutter *cutter);

#endif
