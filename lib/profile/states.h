/* Adds one stream's thread states to a profile, in two forms.
 *
 * By stack, they are the cells of an event of their own, TP_STATES_EVENT. Its weight is wall time,
 * its CPU time is the time spent running, and its count is that of the waits. So every sink shows
 * them as it shows any event, and none adds them to samples or slices. By state and waker, they are
 * the profile's `states`. */
#ifndef TP_PROFILE_STATES_H
#define TP_PROFILE_STATES_H

#include "profile/buckets.h"
#include "profile/profile.h"

/* The ids of the events whose samples stand in for states. Each is 0 if there is none. */
struct tp_timed_events {
    uint32_t waiting;
    uint32_t running;
};

/* A wait that lasted until the recording ended. It is in no sum. */
struct tp_open_wait {
    uint32_t thread_id;
    uint32_t callsite;
    uint32_t node; /* once the stream has been added, and until the profile is finished */
    enum tp_thread_state_state state;
    int64_t time;
};

/* The sums of one stream, by its own ids. Zeroed is empty. */
struct tp_stream_states {
    bool are_recorded;
    struct tp_totals totals;   /* as in model/state_sums.h */
    struct tp_buckets buckets; /* likewise */
    TP_VEC(struct tp_open_wait) open_waits;
    bool lack_running_time;
    struct tp_timed_events stand_ins;
};

/* Takes a batch of any kind that holds states. */
void tp_stream_states_add(struct tp_stream_states *states, const struct tp_profile *profile,
                          const struct tp_batch *batch);

/* At the stream's end. `perf record --off-cpu` has no switches, only samples that weigh a wait, so
 * those become the states of a stream that has no others. */
void tp_stream_states_settle(struct tp_stream_states *states, const struct tp_stream *stream,
                             const struct tp_totals *samples,
                             const struct tp_buckets *timed_samples);

/* `nodes` is by call site. `threads` is by thread id, and holds an index + 1, or 0 until it is
 * needed. The profile's axis must cover the buckets. */
void tp_profile_add_states(struct tp_profile *profile, struct tp_stream_states *states,
                           const struct tp_stream *stream, const uint32_t *nodes,
                           uint32_t *threads);

/* Returns the node for time that was spent in a state with no known stack. */
uint32_t tp_add_stackless_node(struct tp_profile *profile, bool is_running);

void tp_stream_states_deinit(struct tp_stream_states *states);

/* Renumbers and sorts the profile's `states`, as it is finished. */
void tp_order_states(struct tp_profile *profile, const uint32_t *thread_ranks,
                     const uint32_t *node_ranks);

#endif
