#include "model/thread_states.h"
#include "base/text.h"

#include "model/event_name.h"
#include "model/state_sums.h"

/* The parts of a run are held until it ends, since sums leave out an unfinished run. */
enum { MAX_HELD_PARTS = 4096 };

/* Several batches: a note this far back precedes every scheduler event that is still to come. */
enum { MAX_NOTES = 8 * TP_TABLE_ROWS };

static const struct tp_cause unfinished_wait = {
    .name = "unfinished_wait",
    .severity = TP_NOTE,
    .message = "{#thread} {was|were} still waiting when the recording ended. Sums leave out a wait "
               "that has no end.",
};

struct tp_thread_place {
    uint32_t first_id; /* of the same thread under its first name; 0 until it is looked up */
    uint32_t number;   /* at the first id: the index + 1 into `threads`, or 0 */
};

struct tp_followed_thread {
    uint32_t thread_id; /* under its latest name; 0 if this place is free */
    bool is_known;      /* `current` holds a state */
    bool was_woken;     /* `blocked` holds a state */
    struct tp_thread_state current;
    struct tp_thread_state blocked; /* kept after the waking, because its reason comes later */

    uint32_t slice;
    uint32_t cpu_sample;
    uint32_t switch_sample; /* since it last began to run */

    int64_t part_start; /* while running, since when its stack is current.callsite */
    TP_VEC(struct tp_running_part) parts;
};

/* Threads */

static uint32_t first_id_of(struct tp_thread_states *states, uint32_t thread_id)
{
    const struct tp_stream *stream = states->stacks->stream;
    uint32_t id = thread_id;

    TP_EXTEND(&states->places, (size_t)thread_id + 1);
    while (states->places.items[id].first_id == 0) {
        uint32_t previous = tp_thread_of(stream, id)->previous;

        if (previous != 0 && previous < id)
            id = previous;
        else
            states->places.items[id].first_id = id;
    }
    return states->places.items[thread_id].first_id = states->places.items[id].first_id;
}

static uint32_t take_place(struct tp_thread_states *states)
{
    if (states->free_places.count > 0)
        return states->free_places.items[--states->free_places.count];
    TP_EXTEND(&states->threads, states->threads.count + 1);
    return (uint32_t)states->threads.count - 1;
}

static uint32_t number_of(struct tp_thread_states *states, uint32_t thread_id)
{
    uint32_t first_id = first_id_of(states, thread_id);
    struct tp_thread_place *place = &states->places.items[first_id];

    if (place->number == 0)
        place->number = take_place(states) + 1;
    return place->number;
}

static TP_ALWAYS_INLINE struct tp_followed_thread *follow(struct tp_thread_states *states,
                                                          uint32_t thread_id)
{
    const struct tp_thread_place *places = states->places.items;
    uint32_t number =
        thread_id < states->places.count ? places[places[thread_id].first_id].number : 0;

    if (TP_UNLIKELY(number == 0))
        number = number_of(states, thread_id);

    struct tp_followed_thread *thread = &states->threads.items[number - 1];

    thread->thread_id = thread_id;
    return thread;
}

static void release(struct tp_thread_states *states, struct tp_followed_thread *thread)
{
    uint32_t first_id = states->places.items[thread->thread_id].first_id;

    TP_PUSH(&states->free_places, states->places.items[first_id].number - 1);
    states->places.items[first_id].number = 0;
    *thread = (struct tp_followed_thread){0};
}

/* Intervals */

static bool is_running(const struct tp_followed_thread *thread)
{
    return thread->is_known && thread->current.state == TP_THREAD_STATE_RUNNING;
}

static int64_t time_between(int64_t start, int64_t end)
{
    return TP_MAX(tp_difference(end, start), 0);
}

static void put_state(struct tp_stacks *stacks, const struct tp_thread_state *state)
{
    struct tp_state_total total;

    if (!stacks->totals_only || state->open_at_end)
        tp_put_thread_state(stacks->stream->out, state);
    else if (tp_total_of_state(state, &total))
        tp_state_sums_add(&stacks->state_totals, &total);
    else
        stacks->left_out_states = true;
}

static void put_parts(struct tp_stacks *stacks, struct tp_followed_thread *thread)
{
    for (size_t i = 0; i < thread->parts.count; i++) {
        struct tp_state_total total = tp_total_of_part(&thread->parts.items[i]);

        if (stacks->totals_only)
            tp_state_sums_add(&stacks->state_totals, &total);
        else
            tp_put_running_part(stacks->stream->out, &thread->parts.items[i]);
    }
    thread->parts.count = 0;
}

static void end_part(struct tp_followed_thread *thread, int64_t ts)
{
    if (ts <= thread->part_start)
        return;
    TP_PUSH(&thread->parts, (struct tp_running_part){.ts = thread->part_start,
                                                     .dur = time_between(thread->part_start, ts),
                                                     .thread_id = thread->thread_id,
                                                     .cpu = thread->current.cpu,
                                                     .callsite = thread->current.callsite});
    thread->part_start = ts;
    thread->current.in_parts = true;
}

static void end_parts(struct tp_stacks *stacks, struct tp_followed_thread *thread, int64_t ts)
{
    if (!thread->current.unfinished) {
        end_part(thread, ts);
        put_parts(stacks, thread);
    }
    free(thread->parts.items);
    memset(&thread->parts, 0, sizeof thread->parts);
    thread->current.callsite = 0;
}

enum ending { FINISHED, UNFINISHED };

static void end_state(struct tp_stacks *stacks, struct tp_followed_thread *thread, int64_t ts,
                      enum ending ending)
{
    if (!thread->is_known)
        return;
    if (thread->was_woken)
        put_state(stacks, &thread->blocked);
    if (is_running(thread))
        thread->current.thread_id = thread->thread_id;
    thread->current.dur = time_between(thread->current.ts, ts);
    thread->current.unfinished = ending == UNFINISHED;
    if (thread->current.in_parts)
        end_parts(stacks, thread, ts);
    put_state(stacks, &thread->current);
    thread->is_known = thread->was_woken = false;
}

static uint32_t nest_stack(struct tp_thread_states *states, uint32_t slice, uint32_t sample)
{
    struct tp_stacks *stacks = states->stacks;
    uint32_t nested = (uint32_t)tp_map_get(&states->nested_stacks, tp_pair(slice, sample));

    if (nested != 0)
        return nested;
    for (uint32_t id = sample; id != 0; id = stacks->callsites.nodes.items[id].parent)
        TP_PUSH(&states->frames, stacks->callsites.nodes.items[id].frame);
    nested = slice;
    while (states->frames.count > 0)
        nested = tp_stacks_child(stacks, nested, states->frames.items[--states->frames.count]);
    tp_map_set(&states->nested_stacks, tp_pair(slice, sample), nested);
    return nested;
}

/* Returns a sample's stack below the thread's open slices. Either may be empty. */
static uint32_t below_slices(struct tp_thread_states *states,
                             const struct tp_followed_thread *thread, uint32_t sample)
{
    if (thread->slice == 0)
        return sample;
    return sample == 0 ? thread->slice : nest_stack(states, thread->slice, sample);
}

static uint32_t running_stack(struct tp_thread_states *states,
                              const struct tp_followed_thread *thread)
{
    return below_slices(states, thread, thread->cpu_sample);
}

static void begin_run(struct tp_thread_states *states, struct tp_followed_thread *thread,
                      int64_t ts, int32_t cpu, int32_t priority)
{
    thread->current = (struct tp_thread_state){.ts = ts,
                                               .state = TP_THREAD_STATE_RUNNING,
                                               .cpu = cpu,
                                               .priority = priority,
                                               .callsite = running_stack(states, thread)};
    thread->is_known = true;
    thread->part_start = ts;
}

static enum tp_thread_state_state state_named(const char *kernel_state)
{
    switch (kernel_state[0]) {
    case '\0':
        return TP_THREAD_STATE_BLOCKED;
    case 'R':
        return TP_THREAD_STATE_RUNNABLE;
    case 'S':
        return TP_THREAD_STATE_SLEEPING;
    case 'D':
        return TP_THREAD_STATE_UNINTERRUPTIBLE;
    default:
        return TP_THREAD_STATE_OTHER;
    }
}

static void begin_wait(const struct tp_thread_states *states, struct tp_followed_thread *thread,
                       int64_t ts, const char *kernel_state, uint32_t callsite)
{
    thread->current = (struct tp_thread_state){.ts = ts,
                                               .thread_id = thread->thread_id,
                                               .state = state_named(kernel_state),
                                               .kernel_state = kernel_state,
                                               .cpu = -1,
                                               .callsite = callsite};
    thread->is_known = states->lost_until == 0 || ts >= states->lost_until;
}

/* Stacks */

/* Returns NULL unless the oldest note is from `ts` or earlier. */
static const struct tp_stack_note *note_by(const struct tp_stack_notes *notes, int64_t ts)
{
    return notes->count > 0 && notes->ring[notes->first].ts <= ts ? &notes->ring[notes->first]
                                                                  : NULL;
}

static struct tp_stack_note pop_note(struct tp_stack_notes *notes)
{
    struct tp_stack_note note = notes->ring[notes->first];

    notes->count--;
    notes->first = notes->count > 0 ? (notes->first + 1) % MAX_NOTES : 0;
    return note;
}

static void note_switch_sample(struct tp_thread_states *states, struct tp_followed_thread *thread,
                               uint32_t callsite)
{
    /* The sample may come on either side of its switch. */
    thread->switch_sample = callsite;
    if (callsite != 0 && !is_running(thread))
        thread->current.callsite = thread->blocked.callsite =
            below_slices(states, thread, callsite);
}

static TP_ALWAYS_INLINE void apply_note(struct tp_thread_states *states, struct tp_stack_note note)
{
    struct tp_followed_thread *thread = follow(states, note.thread_id);
    bool proves_run = note.source == TP_CPU_SAMPLE && states->has_every_switch;

    states->now = TP_MAX(states->now, note.ts);
    if (note.source == TP_SWITCH_SAMPLE) {
        note_switch_sample(states, thread, note.callsite);
        return;
    }
    if (note.source == TP_CPU_SAMPLE)
        thread->cpu_sample = note.callsite;
    else
        thread->slice = note.callsite;
    if (proves_run && !thread->is_known && note.ts >= states->lost_until)
        begin_run(states, thread, note.ts, note.cpu, 0);
    if (!is_running(thread) ||
        (!proves_run && running_stack(states, thread) == thread->current.callsite))
        return;

    end_part(thread, note.ts);
    if (proves_run || thread->parts.count == MAX_HELD_PARTS)
        put_parts(states->stacks, thread);
    thread->current.callsite = running_stack(states, thread);
}

static void apply_notes_until(struct tp_thread_states *states, int64_t ts)
{
    for (;;) {
        const struct tp_stack_note *sample = note_by(&states->samples, ts);

        if (note_by(&states->slices, sample != NULL ? sample->ts : ts) != NULL)
            apply_note(states, pop_note(&states->slices));
        else if (sample != NULL)
            apply_note(states, pop_note(&states->samples));
        else
            return;
    }
}

static TP_ALWAYS_INLINE void add_note(struct tp_thread_states *states, struct tp_stack_notes *notes,
                                      struct tp_stack_note note)
{
    if (note.thread_id == 0)
        return;
    if (notes->count == MAX_NOTES)
        apply_notes_until(states, notes->ring[notes->first].ts);
    if (notes->ring == NULL)
        notes->ring = tp_resize(NULL, MAX_NOTES, sizeof note);
    notes->ring[(notes->first + notes->count++) % MAX_NOTES] = note;
}

static enum tp_stack_source source_of(const struct tp_event *event)
{
    if (event->at_switch)
        return TP_SWITCH_SAMPLE;
    return tp_is_cpu_time_event(event->name) ? TP_CPU_SAMPLE : TP_NO_STACK;
}

bool tp_says_no_switches(const struct tp_stream *stream)
{
    return tp_equal(tp_fact(stream, TP_SWITCHES_FACT), "no");
}

void tp_thread_states_add_events(struct tp_thread_states *states, const struct tp_batch *batch)
{
    bool has_no_switches = tp_says_no_switches(batch->stream);

    TP_EXTEND(&states->sources, (size_t)batch->stream->defined[TP_KIND_EVENT] + 1);
    for (size_t row = 0; row < batch->count; row++) {
        struct tp_event event = tp_event_at(batch, row);

        states->sources.items[event.id] = has_no_switches ? TP_NO_STACK : source_of(&event);
    }
}

void tp_thread_states_queue_sample(struct tp_thread_states *states, struct tp_stack_note note)
{
    const struct tp_stream *stream = states->stacks->stream;

    if (tp_thread_of(stream, note.thread_id)->tid == 0) /* the idle task has no states */
        return;
    if (states->samples.count == 0)
        states->has_every_switch = tp_equal(tp_fact(stream, TP_SWITCHES_FACT), "yes");
    add_note(states, &states->samples, note);
}

void tp_thread_states_note_slice(struct tp_thread_states *states, int64_t ts, uint32_t thread_id,
                                 uint32_t callsite)
{
    add_note(states, &states->slices,
             (struct tp_stack_note){
                 .ts = ts, .thread_id = thread_id, .callsite = callsite, .source = TP_OPEN_SLICE});
}

/* Scheduler events */

static bool is_dead(const char *kernel_state)
{
    return kernel_state[0] == 'X' || kernel_state[0] == 'x' || kernel_state[0] == 'Z';
}

/* As in Perfetto, a preempted thread (R+) can still be woken, and one in R cannot. */
static bool is_ready(const struct tp_thread_state *wait)
{
    return wait->kernel_state[0] == 'R' && wait->kernel_state[1] == '\0';
}

static void leave(struct tp_thread_states *states, struct tp_followed_thread *thread, int64_t ts)
{
    end_state(states->stacks, thread, ts, is_running(thread) ? FINISHED : UNFINISHED);
}

static void switch_out(struct tp_thread_states *states, struct tp_followed_thread *thread,
                       const struct tp_sched_event *event)
{
    if (is_running(thread))
        thread->current.kernel_state = event->kernel_state;
    leave(states, thread, event->ts);
    begin_wait(states, thread, event->ts, event->kernel_state,
               below_slices(states, thread, thread->switch_sample));
    thread->switch_sample = 0;
    if (is_dead(event->kernel_state)) {
        leave(states, thread, event->ts);
        release(states, thread);
    }
}

static void wake(struct tp_thread_states *states, struct tp_followed_thread *thread,
                 const struct tp_sched_event *event)
{
    uint32_t callsite = thread->slice;

    if (thread->is_known) {
        if (is_running(thread) || is_ready(&thread->current))
            return;
        thread->blocked = thread->current;
        thread->blocked.dur = time_between(thread->blocked.ts, event->ts);
        thread->blocked.waker = event->waker;
        thread->was_woken = true;
        callsite = thread->blocked.callsite;
    }
    begin_wait(states, thread, event->ts, "R", callsite);
    thread->current.waker = event->waker;
    thread->is_known |= thread->was_woken;
}

static void give_reason(struct tp_followed_thread *thread, const struct tp_sched_event *event)
{
    struct tp_thread_state *wait = thread->was_woken ? &thread->blocked : &thread->current;

    if (!thread->is_known || is_running(thread) || is_ready(wait))
        return;
    wait->io_wait = event->io_wait ? TP_THREAD_STATE_YES : TP_THREAD_STATE_NO;
    wait->blocked_function = event->blocked_function;
}

static void lose_track(struct tp_thread_states *states, const struct tp_sched_event *event)
{
    for (size_t i = 0; i < states->threads.count; i++) {
        struct tp_followed_thread *thread = &states->threads.items[i];
        int32_t cpu = thread->current.cpu;

        if (is_running(thread) && cpu >= 0 && event->cpu >= 0 && cpu != event->cpu)
            continue;
        end_state(states->stacks, thread, event->ts, FINISHED);
        thread->switch_sample = 0;
    }
    states->lost_until = TP_MAX(states->lost_until, event->until);
}

static void apply_event(struct tp_thread_states *states, const struct tp_sched_event *event)
{
    if (event->action == TP_SCHED_EVENT_LOST && event->thread_id == 0) {
        lose_track(states, event);
        return;
    }
    if (event->thread_id == 0)
        return;

    struct tp_followed_thread *thread = follow(states, event->thread_id);

    switch (event->action) {
    case TP_SCHED_EVENT_SWITCH_IN:
        end_state(states->stacks, thread, event->ts, FINISHED);
        begin_run(states, thread, event->ts, event->cpu, event->priority);
        thread->switch_sample = 0;
        break;
    case TP_SCHED_EVENT_SWITCH_OUT:
        switch_out(states, thread, event);
        break;
    case TP_SCHED_EVENT_WAKE:
        wake(states, thread, event);
        break;
    case TP_SCHED_EVENT_BLOCKED_REASON:
        give_reason(thread, event);
        break;
    case TP_SCHED_EVENT_LOST:
        end_state(states->stacks, thread, event->ts, FINISHED);
        break;
    case TP_SCHED_EVENT_EXIT:
        leave(states, thread, event->ts);
        release(states, thread);
        break;
    }
}

/* States are written as they end, so a filter by time needs to be told when the stream starts. */
static void put_start(const struct tp_thread_states *states, int64_t first_event)
{
    const struct tp_stack_note *sample = note_by(&states->samples, first_event);
    int64_t start = sample != NULL ? sample->ts : first_event;
    const struct tp_stack_note *slice = note_by(&states->slices, start);

    start = slice != NULL ? slice->ts : start;
    tp_put_span(states->stacks->stream->out, &(struct tp_span){start, start});
}

void tp_thread_states_apply(struct tp_thread_states *states, const struct tp_batch *batch)
{
    if (!states->has_events && batch->stream->header.order == TP_ORDER_GLOBAL)
        put_start(states, tp_sched_event_at(batch, 0).ts);
    states->has_events = true;
    for (size_t row = 0; row < batch->count; row++) {
        struct tp_sched_event event = tp_sched_event_at(batch, row);

        if (note_by(&states->samples, event.ts) != NULL || states->slices.count > 0)
            apply_notes_until(states, event.ts);
        states->now = TP_MAX(states->now, event.ts);
        apply_event(states, &event);
    }
}

void tp_thread_states_finish(struct tp_thread_states *states)
{
    if (!states->has_events && !states->has_every_switch)
        return;
    apply_notes_until(states, INT64_MAX);
    for (size_t i = 0; i < states->threads.count; i++) {
        struct tp_followed_thread *thread = &states->threads.items[i];

        thread->current.open_at_end = thread->is_known && !is_running(thread);
        tp_lose(&states->stacks->stream->losses, &unfinished_wait, thread->current.open_at_end);
        end_state(states->stacks, thread, states->now, UNFINISHED);
    }
}

void tp_thread_states_deinit(struct tp_thread_states *states)
{
    for (size_t i = 0; i < states->threads.count; i++)
        free(states->threads.items[i].parts.items);
    free(states->threads.items);
    free(states->free_places.items);
    free(states->places.items);
    free(states->sources.items);
    free(states->frames.items);
    tp_map_deinit(&states->nested_stacks);
    free(states->samples.ring);
    free(states->slices.ring);
}
