/* Turns entries and exits into slices or totals, repairing each thread's stack as it goes.
 *
 * Tracing starts and stops in mid-call, so for each record, in the thread's own order:
 *   1. The time since the thread's last record is self time of the call on top, if there is one.
 *      A clock that steps back counts as standing still.
 *   2. An entry pushes. An exit pops down to and including the topmost call of its method, and
 *      changes nothing if there is none. An exit that names no method pops the top.
 *   3. A `cut_off` row pops every call, and marks it unfinished.
 * Calls that are open at the end close at their own thread's last record. */
#ifndef TP_MODEL_CALLS_H
#define TP_MODEL_CALLS_H

#include "model/stacks.h"
#include "model/thread_states.h"

/* Zeroed is empty. */
struct tp_calls {
    TP_VEC(struct tp_call_stack) threads; /* by thread id */
    TP_VEC(uint32_t) frames;              /* by method id */
    uint32_t event_id;                    /* of a stream's calls */
    uint64_t unfinished;
    uint64_t orphan_exits;
    bool has_stray_exit;
    uint64_t missing_exits;
    uint64_t backward_steps;
    struct tp_buffer name;

    /* For totals: each thread's own call tree. Its nodes are in the arena, so they never move. */
    TP_VEC(struct tp_call_sum *) sums;  /* by number - 1 */
    TP_VEC(struct tp_call_sum *) ended; /* in the order in which their first calls ended */
    struct tp_children children;
    struct tp_arena arena;
};

/* Where calls go as they end. */
struct tp_call_output {
    struct tp_writer *out;
    struct tp_callsites *callsites;
    bool totals_only; /* or else a slice for each call */
    uint32_t event_id;
};

/* Writes the method's frame. */
void tp_calls_add_method(struct tp_calls *calls, struct tp_writer *out,
                         const struct tp_method *method);
void tp_calls_add_threads(struct tp_calls *calls, uint32_t highest_id);

/* Follows entries and exits, whose methods and threads have been added. */
TP_MUST_USE bool tp_calls_follow(struct tp_calls *calls, struct tp_call_output output,
                                 const struct tp_call *rows, size_t count, struct tp_error *err);

/* Closes the calls that are still open, writes any totals, and counts the repairs. */
void tp_calls_close(struct tp_calls *calls, struct tp_call_output output, struct tp_losses *losses);
void tp_calls_deinit(struct tp_calls *calls);

/* The same for the `method` and `call` batches of a stream that keeps events, and for its end.
 * `states` is told of each thread's open slice, unless it is NULL. */

void tp_calls_add_methods(struct tp_calls *calls, const struct tp_batch *batch);
TP_MUST_USE bool tp_calls_apply(struct tp_calls *calls, struct tp_stacks *stacks,
                                struct tp_thread_states *states, const struct tp_batch *batch,
                                struct tp_error *err);
void tp_calls_finish(struct tp_calls *calls, struct tp_stacks *stacks);

#endif
