/* Turns scheduler events into the intervals that each thread spent in one state.
 *
 *   switch_in       The thread runs, whatever it did before.
 *   switch_out      It enters the kernel's state. A wait that this interrupts is unfinished.
 *   wake            It becomes runnable, unless it is running or already in state R.
 *   blocked_reason  Describes its latest wait, unless it has run since.
 *   exit            Ends its run, and releases what is kept for it.
 *   lost            Ends every wait, since any thread may have run unseen, and the run on that
 *                   processor. No wait begins until recording resumes. If it names a thread, it
 *                   ends the state of that one alone.
 *
 * Nothing precedes a thread's first event, and what is open at the end is unfinished.
 *
 * A wait has the stack of the sample at its switch out. Running time goes to the thread's latest
 * CPU sample, so a sample weighs the running time until the next, whatever its event counts. Either
 * stack goes below the open slices, so a slice holds all the time that passed inside it. */
#ifndef TP_MODEL_THREAD_STATES_H
#define TP_MODEL_THREAD_STATES_H

#include "model/stacks.h"

/* A source may write this fact ahead of its events. "yes" means that it records every switch of the
 * threads that it samples, so a CPU sample proves that a thread runs, before its first switch and
 * after its last. "no" means that it records none, so its samples and slices need not be
 * followed. */
#define TP_SWITCHES_FACT "context_switches"

bool tp_says_no_switches(const struct tp_stream *stream);

enum tp_stack_source { TP_NO_STACK, TP_CPU_SAMPLE, TP_SWITCH_SAMPLE, TP_OPEN_SLICE };

struct tp_stack_note {
    int64_t ts;
    uint32_t thread_id;
    uint32_t callsite;
    int32_t cpu;
    enum tp_stack_source source;
};

/* A queue of what samples and slices tell of threads' stacks, in time order. A writer sends those
 * rows ahead of the scheduler events of the same time, so the notes wait here for those. */
struct tp_stack_notes {
    struct tp_stack_note *ring;
    uint32_t first;
    uint32_t count;
};

/* Set `stacks` and zero the rest. The stream keeps threads. */
struct tp_thread_states {
    struct tp_stacks *stacks;
    TP_VEC(struct tp_followed_thread) threads;
    TP_VEC(uint32_t) free_places;          /* indexes into `threads` */
    TP_VEC(struct tp_thread_place) places; /* by thread id */
    TP_VEC(enum tp_stack_source) sources;  /* by event id */
    struct tp_stack_notes samples;
    struct tp_stack_notes slices;
    struct tp_map nested_stacks; /* by the call sites of a slice and of a sample */
    TP_VEC(uint32_t) frames;     /* scratch */
    int64_t now;
    int64_t lost_until;
    bool has_events;
    bool has_every_switch;
};

/* Takes a batch of `event` rows. */
void tp_thread_states_add_events(struct tp_thread_states *states, const struct tp_batch *batch);

/* For the function below. */
void tp_thread_states_queue_sample(struct tp_thread_states *states, struct tp_stack_note note);

static inline void tp_thread_states_note_sample(struct tp_thread_states *states,
                                                const struct tp_sample *sample)
{
    if (sample->event_id == 0 || states->sources.items[sample->event_id] == TP_NO_STACK)
        return;

    /* A switch sample without callers shows only the scheduler, and not what the thread awaits. */
    if (states->sources.items[sample->event_id] == TP_SWITCH_SAMPLE &&
        sample->mode == TP_SAMPLE_KERNEL && sample->callsite != 0 &&
        states->stacks->callsites.nodes.items[sample->callsite].parent == 0)
        return;
    tp_thread_states_queue_sample(
        states, (struct tp_stack_note){.ts = sample->ts,
                                       .thread_id = sample->thread_id,
                                       .callsite = sample->callsite,
                                       .cpu = sample->cpu,
                                       .source = states->sources.items[sample->event_id]});
}

/* From `ts` on, this is the thread's innermost open slice, or 0. */
void tp_thread_states_note_slice(struct tp_thread_states *states, int64_t ts, uint32_t thread_id,
                                 uint32_t callsite);

/* Takes a batch of `sched_event` rows. */
void tp_thread_states_apply(struct tp_thread_states *states, const struct tp_batch *batch);

void tp_thread_states_finish(struct tp_thread_states *states);
void tp_thread_states_deinit(struct tp_thread_states *states);

#endif
