/* Each thread's own call tree, with the time and the calls of each node. Adding to the running
 * node needs no lookup, and finding a callee seldom does. */
#ifndef TP_MODEL_CALL_SUMS_H
#define TP_MODEL_CALL_SUMS_H

#include "model/callsites.h"

/* No method has this id. */
#define TP_NO_METHOD UINT32_MAX

struct tp_spent {
    int64_t wall;
    int64_t cpu;
};

struct tp_call_sum {
    struct tp_spent self;
    int64_t calls;                   /* that have ended */
    struct tp_call_sum *last_callee; /* which is usually the next one too */
    uint32_t last_method;            /* its method, or TP_NO_METHOD */
    uint32_t number;
    uint32_t thread_id;
    uint32_t callsite; /* 0 until the caller sets it, and for a root */
};

/* Zeroed is empty. Nodes never move. */
struct tp_call_sums {
    TP_VEC(struct tp_call_sum *) nodes; /* by number - 1 */
    TP_VEC(struct tp_call_sum *) ended; /* in the order in which their first calls ended */
    struct tp_children children;
    struct tp_arena arena;
};

/* These add the node if it is new. Methods with one frame share a node. */
struct tp_call_sum *tp_call_sums_root(struct tp_call_sums *sums, uint32_t thread_id);
struct tp_call_sum *tp_call_sums_callee(struct tp_call_sums *sums, struct tp_call_sum *caller,
                                        uint32_t method, uint32_t frame);

void tp_call_sums_note_first_end(struct tp_call_sums *sums, struct tp_call_sum *node);

/* Writes a `total` row for each node that has ended. */
void tp_call_sums_write(const struct tp_call_sums *sums, uint32_t event_id, struct tp_writer *out);
void tp_call_sums_deinit(struct tp_call_sums *sums);

#endif
