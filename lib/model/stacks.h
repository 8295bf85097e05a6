/* The call sites and totals that frame-intern builds for one stream, whatever its source. */
#ifndef TP_MODEL_STACKS_H
#define TP_MODEL_STACKS_H

#include "model/callsites.h"

/* Set the first two fields and zero the rest. The stream keeps frames, and renumbers mappings,
 * frames and call sites. */
struct tp_stacks {
    struct tp_stream *stream;
    bool totals_only; /* sum slices and samples, in place of writing each */
    struct tp_callsites callsites;
    struct tp_totals totals;       /* written at the end */
    struct tp_totals state_totals; /* likewise; see model/state_sums.h */
    bool left_out_states;          /* some were unfinished, and so are in no total */
};

/* How a source turns rows of its own kinds into stacks. */
struct tp_stack_builder {
    uint64_t kinds;    /* it gets their batches, which are then passed on unless `totals_only` */
    uint64_t keeps;    /* the definitions that it needs, besides events, threads and mappings */
    size_t state_size; /* each stream gets this many zeroed bytes */
    void (*apply)(void *state, struct tp_stacks *stacks, const struct tp_batch *batch);
    void (*deinit)(void *state);
};

static inline uint32_t tp_stacks_child(struct tp_stacks *stacks, uint32_t parent, uint32_t frame)
{
    return tp_callsite_child(&stacks->callsites, stacks->stream->out, parent, frame);
}

/* Takes in a batch of `callsite` rows that an earlier stage made. */
void tp_stacks_adopt_callsites(struct tp_stacks *stacks, const struct tp_batch *batch);

/* Takes in a batch of `slice`, `sample` or `total` rows that an earlier stage made. */
TP_MUST_USE bool tp_stacks_adopt_weights(struct tp_stacks *stacks, const struct tp_batch *batch,
                                         struct tp_error *err);

/* The same for `thread_state`, `running_part` or `state_total` rows. */
TP_MUST_USE bool tp_stacks_adopt_states(struct tp_stacks *stacks, const struct tp_batch *batch,
                                        struct tp_error *err);

void tp_stacks_finish(struct tp_stacks *stacks);
void tp_stacks_deinit(struct tp_stacks *stacks);

#endif
