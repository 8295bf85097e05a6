/* Turns the slices of one thread, which arrive as they end, into begins and ends for a reader that
 * sorts by time and keeps the order of ties.
 *
 * Only ties need care: a caller must begin before a callee that starts at the same instant, yet it
 * arrives later. That can only be the instant at which its first callee starts. So for each depth,
 * the edges at that one instant wait for the caller, and all others go out at once. */
#ifndef TP_SINKS_PERFETTO_NESTING_H
#define TP_SINKS_PERFETTO_NESTING_H

#include <stdbool.h>
#include <stdint.h>

#include "base/memory.h"

/* The begin or the end of a slice. */
struct tp_edge {
    int64_t ts;
    int64_t cpu_ts;
    uint32_t name; /* 0 for an end */
    bool has_cpu;
};

struct tp_edges {
    struct tp_edge *items;
    size_t count;
    size_t capacity;
};

/* Zeroed is empty. */
struct tp_nesting {
    TP_VEC(struct tp_nesting_level) levels; /* outermost first */
    TP_VEC(struct tp_waiting_edge) waiting; /* linked into a list for each level */
    size_t first_unused;                    /* a list too */
};

/* Adds the edges that can be written now to *ready. */
void tp_nesting_add(struct tp_nesting *nesting, uint32_t depth, struct tp_edge begin,
                    struct tp_edge end, struct tp_edges *ready);

/* Gives up waiting, for callers that a filter has dropped. */
void tp_nesting_release(struct tp_nesting *nesting, struct tp_edges *ready);

void tp_nesting_deinit(struct tp_nesting *nesting);

#endif
