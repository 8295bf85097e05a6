/* Thread states, as the kernel's scheduler events.
 *
 * A running state is a switch from the idle task and one back to it, which begins the next state.
 * A wake-up begins a runnable state. A window or lost events can leave a state that no such event
 * begins or ends. Then the thread runs for no time on a spare processor, and leaves that in the
 * state that it needs.
 *
 * The rows are sorted by their start first, so that a processor holds one thread at a time. */
#include "base/sorter.h"
#include "sinks/common/kernel_state.h"
#include "sinks/perfetto/timeline.h"
#include "sources/common/task_state.h"

/* prev_state, as Linux has it from 4.14. The last two are invalid there, so Perfetto shows no state
 * for either. Our own reader tells them apart. */
enum {
    RUNNABLE = 0,
    DEAD = 0x30,
    PREEMPTED = 0x100,
    UNKNOWN_WAIT = 0x200,
    NO_STATE = TP_NO_STATE_BITS,
};

/* The spare processors are for threads whose own is unknown, or is taken by another input. */
enum { FIRST_SPARE_CPU = 512, INSTANT_CPU = TP_TIMELINE_CPUS - 1 };

static const struct tp_cause no_processor = {
    .name = "timeline_too_many_running",
    .severity = TP_WARNING,
    .message = "{#running state} {was|were} left out of the timeline, which has too few "
               "processors. Export fewer inputs at a time.",
};

/* A row, as it waits in the sorter. */
struct interval {
    int64_t start;
    int64_t end;
    uint32_t thread; /* its index */
    int32_t waker;   /* a tid as written */
    int32_t cpu;
    int32_t priority;
    uint32_t bits;     /* the state, or if it is running, the next one */
    uint32_t function; /* an iid */
    uint8_t io_wait;   /* as in the row */
    bool is_running;
    bool is_unfinished;
};

/* The state that a reader gives a thread, from the events that have been written so far. */
struct reader_view {
    bool has_state;
    bool has_exited;
    uint32_t bits;
    int32_t cpu; /* the latest */
    int64_t end; /* of the latest row */
};

struct tp_timeline_states {
    struct tp_sorter *intervals;
    struct tp_interner functions;
    int64_t end;                      /* of the last row */
    TP_VEC(struct reader_view) views; /* by thread index */
};

/* Events */

/* One of the two tids is 0, the idle task. `priority` is that of the next thread, if it is not. */
static void put_switch(struct tp_timeline_input *input, int32_t cpu, int64_t ts, int32_t prev_tid,
                       uint32_t prev_state, int32_t next_tid, int32_t priority)
{
    Perfetto__SchedSwitchFtraceEvent change = PERFETTO__SCHED_SWITCH_FTRACE_EVENT__INIT;
    Perfetto__FtraceEvent event = PERFETTO__FTRACE_EVENT__INIT;

    TP_SET(change, prev_pid, prev_tid);
    TP_SET(change, prev_state, prev_state);
    TP_SET(change, next_pid, next_tid);
    if (next_tid != 0)
        TP_SET(change, next_prio, priority);
    event.sched_switch = &change;
    tp_timeline_put_ftrace(input, cpu, ts, prev_tid, &event);
}

static void force_state(struct tp_timeline_input *input, int64_t ts, int32_t tid, uint32_t bits)
{
    put_switch(input, INSTANT_CPU, ts, 0, RUNNABLE, tid, 0);
    put_switch(input, INSTANT_CPU, ts, tid, bits, 0, 0);
}

static void put_waking(struct tp_timeline_input *input, int32_t cpu, int32_t tid,
                       const struct interval *interval)
{
    Perfetto__SchedWakingFtraceEvent waking = PERFETTO__SCHED_WAKING_FTRACE_EVENT__INIT;
    Perfetto__FtraceEvent event = PERFETTO__FTRACE_EVENT__INIT;

    TP_SET(waking, pid, tid);
    event.sched_waking = &waking;
    tp_timeline_put_ftrace(input, cpu, interval->start, interval->waker, &event);
}

static void put_blocked_reason(struct tp_timeline_input *input, int32_t cpu, int32_t tid,
                               const struct interval *interval)
{
    Perfetto__SchedBlockedReasonFtraceEvent reason =
        PERFETTO__SCHED_BLOCKED_REASON_FTRACE_EVENT__INIT;
    Perfetto__FtraceEvent event = PERFETTO__FTRACE_EVENT__INIT;

    TP_SET(reason, pid, tid);
    TP_SET(reason, caller, interval->function);
    TP_SET(reason, io_wait, interval->io_wait == TP_THREAD_STATE_YES);
    event.sched_blocked_reason = &reason;
    tp_timeline_put_ftrace(input, cpu, interval->end, 0, &event);
}

/* It tells a reader how to read prev_state. */
static void put_kernel_version(struct tp_timeline_input *input)
{
    Perfetto__Utsname kernel = PERFETTO__UTSNAME__INIT;
    Perfetto__SystemInfo system = PERFETTO__SYSTEM_INFO__INIT;
    Perfetto__TracePacket packet = PERFETTO__TRACE_PACKET__INIT;

    kernel.sysname = tp_timeline_text(input, "Linux");
    kernel.release = tp_timeline_text(input, "4.14.0-tracepipe");
    system.utsname = &kernel;
    packet.system_info = &system;
    tp_timeline_put(input, input->sequence, &packet);
}

/* Taking rows */

/* These kernels set one bit at a time, so DK becomes D. */
static uint32_t bits_of(const char *state)
{
    static const char letters[] = "SDTtXZPI";
    const char *letter = strchr(letters, state[0] == 'x' ? 'X' : state[0]);

    if (state[0] == 'R')
        return state[1] == '+' ? PREEMPTED : RUNNABLE;
    return state[0] != '\0' && letter != NULL ? 1U << (letter - letters) : UNKNOWN_WAIT;
}

static uint32_t intern_function(struct tp_timeline_input *input, const char *name)
{
    struct tp_interner *functions = &input->states->functions;
    size_t known = functions->keys.count;
    uint32_t iid = name[0] != '\0' ? tp_intern(functions, name, strlen(name)) : 0;

    if (iid > known) {
        Perfetto__InternedString symbol = PERFETTO__INTERNED_STRING__INIT;
        Perfetto__InternedData data = PERFETTO__INTERNED_DATA__INIT;
        char *text = tp_timeline_text(input, name);

        TP_SET(symbol, iid, iid);
        TP_SET(symbol, str, ((ProtobufCBinaryData){.len = strlen(text), .data = (uint8_t *)text}));
        data.n_kernel_symbols = 1;
        data.kernel_symbols = (Perfetto__InternedString *[]){&symbol};
        tp_timeline_put_interned(input, input->sequence, &data);
    }
    return iid;
}

void tp_timeline_take_state(struct tp_timeline_input *input, const struct tp_thread_state *row)
{
    if (input->states == NULL) {
        input->states = TP_NEW(struct tp_timeline_states);
        input->states->intervals = tp_sorter_create(TP_SORTER_MEMORY);
        input->states->end = INT64_MIN;
        put_kernel_version(input);
    }
    if (row->thread_id == 0 || tp_timeline_track(input, row->thread_id)->tid == 0)
        return; /* the idle task has no states */

    struct interval interval;

    memset(&interval, 0, sizeof interval); /* its padding may go to the scratch file */
    interval.start = row->ts;
    interval.end = tp_sum(row->ts, TP_MAX(row->dur, 0));
    interval.thread = tp_thread_index(&input->lifetimes, row->thread_id);
    interval.waker = row->waker != 0 ? tp_timeline_track(input, row->waker)->tid : 0;
    interval.cpu = row->cpu;
    interval.priority = row->priority;
    interval.bits = bits_of(tp_kernel_state_of(row));
    interval.function = intern_function(input, row->blocked_function);
    interval.io_wait = (uint8_t)row->io_wait;
    interval.is_running = row->state == TP_THREAD_STATE_RUNNING;
    interval.is_unfinished = row->unfinished;
    input->states->end = TP_MAX(input->states->end, interval.end);

    /* Of the rows that start together, those that take no time come first. */
    bool takes_time = row->dur > 0 || row->unfinished;

    tp_sorter_add(input->states->intervals, tp_timeline_time(input, row->ts) << 1 | takes_time,
                  &interval, sizeof interval);
}

/* Writing them */

/* Returns a processor that is free for the interval, or -1. */
static int32_t claim_cpu(struct tp_timeline_input *input, const struct interval *interval)
{
    uint64_t *busy_until = input->timeline->busy_until;
    uint64_t start = tp_timeline_time(input, interval->start);
    int32_t cpu = interval->cpu;

    if (cpu < 0 || cpu >= INSTANT_CPU || busy_until[cpu] > start) {
        for (cpu = FIRST_SPARE_CPU; cpu < INSTANT_CPU && busy_until[cpu] > start;)
            cpu++;
    }
    if (cpu == INSTANT_CPU)
        return -1;
    busy_until[cpu] = interval->is_unfinished ? UINT64_MAX : tp_timeline_time(input, interval->end);
    return cpu;
}

static void end_state(struct tp_timeline_input *input, int32_t tid, struct reader_view *view)
{
    if (view->has_state && !view->has_exited)
        force_state(input, view->end, tid, NO_STATE);
    view->has_state = false;
}

static void put_running(struct tp_timeline_input *input, int32_t tid, struct reader_view *view,
                        const struct interval *interval)
{
    view->cpu = claim_cpu(input, interval);
    if (view->cpu < 0) {
        tp_lose(&input->stream->losses, &no_processor, 1);
        end_state(input, tid, view);
        view->cpu = 0;
        return;
    }
    put_switch(input, view->cpu, interval->start, 0, RUNNABLE, tid, interval->priority);
    if (!interval->is_unfinished)
        put_switch(input, view->cpu, interval->end, tid, interval->bits, 0, 0);
    view->has_state = true;
    view->has_exited = (interval->bits & DEAD) != 0;
}

static void put_wait(struct tp_timeline_input *input, int32_t tid, struct reader_view *view,
                     const struct interval *interval)
{
    bool has_begun = view->has_state && view->bits == interval->bits;

    if (!has_begun && interval->bits == RUNNABLE)
        put_waking(input, view->cpu, tid, interval);
    else if (!has_begun)
        force_state(input, interval->start, tid, interval->bits);
    if (interval->io_wait != TP_THREAD_STATE_UNKNOWN || interval->function != 0)
        put_blocked_reason(input, view->cpu, tid, interval);
    view->has_state = true;
    view->has_exited = false;
}

static void put_interval(struct tp_timeline_input *input, const struct interval *interval)
{
    struct reader_view *view = &input->states->views.items[interval->thread];
    int32_t tid = input->tracks.items[interval->thread].tid;

    /* A reader would take the thread's next event for the end that was not recorded. */
    if (interval->is_unfinished && interval->end < input->states->end)
        return;
    if (view->end != interval->start)
        end_state(input, tid, view);
    if (interval->is_running)
        put_running(input, tid, view, interval);
    else
        put_wait(input, tid, view, interval);
    view->bits = interval->bits;
    view->end = interval->end;
    if (interval->is_unfinished)
        view->has_state = false; /* it needs no end */
}

bool tp_timeline_put_states(struct tp_timeline_input *input, struct tp_error *err)
{
    struct tp_timeline_states *states = input->states;
    struct tp_sorted sorted;
    struct interval interval;

    if (states == NULL)
        return true;
    TP_EXTEND(&states->views, input->tracks.count);
    while (tp_sorter_next(states->intervals, &sorted)) {
        memcpy(&interval, sorted.bytes, sizeof interval);
        put_interval(input, &interval);
        if (input->timeline->packets.size > TP_MIB && !tp_timeline_write(input->timeline, err))
            return false;
    }
    for (size_t i = 0; i < states->views.count; i++)
        end_state(input, input->tracks.items[i].tid, &states->views.items[i]);
    return tp_sorter_check(states->intervals, err);
}

void tp_timeline_states_destroy(struct tp_timeline_states *states)
{
    if (states == NULL)
        return;
    tp_sorter_destroy(states->intervals);
    tp_interner_deinit(&states->functions);
    free(states->views.items);
    free(states);
}
