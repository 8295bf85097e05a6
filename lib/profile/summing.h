/* The stage that adds streams to a profile. It sums each stream by the stream's own ids until it
 * ends, since only then are its names final. A stream that fails adds nothing. */
#ifndef TP_PROFILE_SUMMING_H
#define TP_PROFILE_SUMMING_H

#include "model/coverage.h"
#include "profile/buckets.h"
#include "profile/functions.h"
#include "profile/states.h"

/* A stream's state. A sink that needs more puts this first in a larger one. */
struct tp_summing {
    struct tp_profile *profile;
    struct tp_stream *stream;
    struct tp_coverage coverage;
    struct tp_cells weights; /* by the ids of events, threads and call sites */
    struct tp_slice_splitter splitter;
    struct tp_stream_states states;
    TP_VEC(int64_t) filtered; /* by event id: the samples or calls that filters removed */
    struct tp_function_tree tree;

    /* tp_summing_end() fills these in, by the stream's ids. */
    uint32_t *nodes;
    uint32_t *events;  /* the index + 1, or 0 if it was not needed */
    uint32_t *threads; /* likewise */
};

/* Set the profile's `locations` first. A sink may replace the stage's functions by its own, which
 * then call those below. */
struct tp_stage tp_profile_stage(struct tp_profile *profile);

void tp_summing_open(struct tp_summing *summing, struct tp_stream *stream,
                     struct tp_profile *profile);
tp_handler tp_summing_add;
void tp_summing_end(struct tp_summing *summing);
void tp_summing_close(void *state);

/* Returns the node for time that was spent in a state with no known stack. */
uint32_t tp_add_stackless_node(struct tp_profile *profile, bool is_running);

#endif
