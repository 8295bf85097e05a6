/* Follows each thread of an ETM trace from one taken branch to the next, and so finds what an
 * endless branch stack would hold. BOLT needs that: it counts a function's calls by the branches
 * that reach it, and the branches that were not taken by the ranges that run past them. */
#ifndef TP_SINKS_AUTOFDO_FLOW_H
#define TP_SINKS_AUTOFDO_FLOW_H

#include "base/map.h"
#include "stream/records.h"
#include "stream/stream.h"

/* A taken branch, as the ids of the blocks that it ends and leads to. An end that the trace does
 * not show is 0. */
struct tp_fdo_jump {
    uint32_t from;
    uint32_t to;
    uint64_t count;
};

/* Blocks that ran in a row, from where a jump led through the block `last`. */
struct tp_fdo_stretch {
    uint32_t jump; /* an index in `jumps` */
    uint32_t last;
    uint64_t count;
};

/* Zeroed is empty. */
struct tp_fdo_flow {
    TP_VEC(struct tp_fdo_jump) jumps;
    TP_VEC(struct tp_fdo_stretch) stretches;

    /* The rest is private. */
    struct tp_map jump_numbers;
    struct tp_map stretch_numbers;
    struct tp_map thread_numbers;
    TP_VEC(struct tp_fdo_thread) threads;
};

/* The stream must keep its threads, chunks and blocks. */
void tp_fdo_flow_follow(struct tp_fdo_flow *flow, const struct tp_stream *stream,
                        const struct tp_etm_element *element);

/* Counts what each thread was in the middle of. */
void tp_fdo_flow_finish(struct tp_fdo_flow *flow);
void tp_fdo_flow_deinit(struct tp_fdo_flow *flow);

#endif
