/* Sums one stream's thread states. */
#ifndef TP_PROFILE_STATES_H
#define TP_PROFILE_STATES_H

#include "profile/profile.h"

/* The ids of the events whose samples stand in for states. Each is 0 if there is none. */
struct tp_timed_events {
    uint32_t waiting;
    uint32_t running;
};

/* Zeroed is empty. */
struct tp_stream_states {
    bool are_recorded;
    struct tp_cells cells; /* like a profile's `states`, but by the stream's own ids */
    TP_VEC(struct tp_thread_state) open_waits; /* they lasted until the end, and are in no sum */
    struct tp_timed_events stand_ins;
};

/* Takes a batch of any kind that holds states. */
void tp_stream_states_add(struct tp_stream_states *states, const struct tp_profile *profile,
                          const struct tp_batch *batch);

/* At the stream's end. `perf record --off-cpu` has no switches, only samples that weigh a wait, so
 * those become the states of a stream that has no others. */
void tp_stream_states_settle(struct tp_stream_states *states, const struct tp_stream *stream,
                             const struct tp_cells *samples);

#endif
