/* Lets a stage that sums treat thread states, their running parts and their totals alike.
 *
 * The sums are a `struct tp_totals`, in whose rows the state and waker take the event's place. */
#ifndef TP_MODEL_STATE_SUMS_H
#define TP_MODEL_STATE_SUMS_H

#include "model/callsites.h"

enum { TP_STATE_COUNT = TP_STATE_TOTAL_OTHER + 1 };

extern const char *const tp_state_names[TP_STATE_COUNT];

/* What sinks call thread states, where they take the place of an event. */
#define TP_STATES_EVENT "thread-states"

/* A stage writes this fact if it dropped states, so that sinks still offer their weights. */
#define TP_FILTERED_STATES_FACT "thread_states_filtered"

static inline bool tp_holds_states(enum tp_kind kind)
{
    return kind == TP_KIND_THREAD_STATE || kind == TP_KIND_RUNNING_PART ||
           kind == TP_KIND_STATE_TOTAL;
}

/* Returns false for a state that sums leave out. */
static inline bool tp_total_of_state(const struct tp_thread_state *state,
                                     struct tp_state_total *total)
{
    *total = (struct tp_state_total){
        .thread_id = state->thread_id,
        .state = (enum tp_state_total_state)state->state,
        .waker = state->waker,
        .callsite = state->callsite,
        .count = state->state != TP_THREAD_STATE_RUNNING && !state->continued,
        .weight = TP_MAX(state->dur, 0),
    };
    return !state->unfinished && !state->in_parts;
}

static inline struct tp_state_total tp_total_of_part(const struct tp_running_part *part)
{
    return (struct tp_state_total){.thread_id = part->thread_id,
                                   .state = TP_STATE_TOTAL_RUNNING,
                                   .callsite = part->callsite,
                                   .weight = TP_MAX(part->dur, 0)};
}

/* Reads a row of any kind that holds states. Returns false for one that sums leave out. */
bool tp_state_total_in(const struct tp_batch *batch, size_t row, struct tp_state_total *total);

static inline void tp_state_sums_add(struct tp_totals *sums, const struct tp_state_total *total)
{
    tp_totals_add(sums, &(struct tp_total){.thread_id = total->thread_id,
                                           .event_id = total->waker * TP_STATE_COUNT + total->state,
                                           .callsite = total->callsite,
                                           .count = total->count,
                                           .weight = total->weight});
}

void tp_state_sums_write(const struct tp_totals *sums, struct tp_writer *out);

#endif
