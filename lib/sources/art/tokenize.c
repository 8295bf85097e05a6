#include "sources/art/tokenize.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "catalog/recognise.h"
#include "model/calls.h"
#include "sources/art/trace.h"
#include "sources/common/tally.h"

/* The range of a 32-bit clock in microseconds, which is about 71 minutes. */
#define WRAP ((int64_t)1 << 32)

enum {
    RECORDS_TO_JUDGE_SAMPLING = 65536,
    METHOD_STEP = 4,
    NUMBERED_METHODS = 1 << 18,
    EVENT_ID = 1,
    LOWEST_APP_TID = 300, /* the kernel keeps lower ids for what starts at boot */
};

static const struct tp_cause undeclared_method = {
    .name = "art_undeclared_method",
    .severity = TP_NOTE,
    .message = "{#method} {is|are} shown as unknown.0xID: the trace does not name {it|them}.",
};

static const struct tp_cause undeclared_class = {
    .name = "art_undeclared_class",
    .severity = TP_WARNING,
    .message = "{#method} {is|are} shown as unknown.0xID: a sampled trace of version 4 or 5 does"
               " not name classes that load after it starts. Record in the default format, "
               "version 3.",
};

static const struct tp_cause full_thread_buffer = {
    .name = "art_thread_buffer_full",
    .severity = TP_WARNING,
    .message = "later calls are missing: tracing stopped when a thread's buffer filled on the "
               "device, {detail}. Record with streaming or sampling.",
    .uncounted = true,
};

static const struct tp_cause late_method = {
    .name = "art_late_method",
    .severity = TP_WARNING,
    .message = "{#method} {is|are} shown as unknown.0xID: the trace names {it|them} only after "
               "the first call.",
};

struct thread {
    uint32_t tid;
    int64_t time; /* the latest accepted, unwrapped */
    int64_t cpu_time;
    int64_t cpu_base; /* the nanoseconds used before its CPU clock last restarted */
    int64_t last_ts;  /* of its last call row */
    int64_t last_cpu_ts;
    int64_t depth; /* entries less exits */
    uint64_t entries;
    uint64_t exits;
    bool ends_in_entry;
    struct tp_art_event previous; /* for judge_sampling() */
};

struct tokenizer {
    struct tp_input *input;
    struct tp_error *err;
    struct tp_art_trace trace;

    /* When only totals are wanted, these take the place of `method` and `call` rows. */
    bool totals_only;
    struct tp_calls calls;
    struct tp_callsites callsites;

    struct tp_map thread_ids;      /* by tid */
    TP_VEC(struct thread) threads; /* by the id of their row, minus 1 */

    struct tp_map method_ids;
    uint32_t *numbered_method_ids; /* the same for low ids, by id / METHOD_STEP */
    TP_VEC(uint64_t) undeclared;   /* at their first use */

    int64_t latest_time; /* of any thread, in the trace's own unit */
    int64_t latest_ts;

    /* Of the first events, to judge whether the trace is sampled. */
    uint64_t judged;
    uint64_t simultaneous;  /* at the time of their thread's previous one */
    uint64_t instant_calls; /* of those, exits that follow an entry */
};

_Static_assert((int)TP_ART_ENTER == TP_CALL_ENTER && (int)TP_ART_EXIT == TP_CALL_EXIT &&
                   (int)TP_ART_UNWIND == TP_CALL_UNWIND && (int)TP_ART_NO_ACTION == TP_CALL_NONE,
               "an event's action is cast to a call's");

/* Versions 1 to 3 have 16 bits for a thread. Older ART puts the low bits of the tid there, while
 * Dalvik and newer ART count threads from 1. */
static bool is_numbered(const struct tokenizer *tokenizer, uint32_t tid)
{
    const struct tp_art_keys *keys = &tokenizer->trace.keys;

    if (tokenizer->trace.has_packets)
        return false;
    if (keys->is_dalvik || keys->pid > UINT16_MAX)
        return true;
    if (tp_equal(tp_art_thread_name(keys, (uint32_t)keys->pid), "main"))
        return false;
    return tid < LOWEST_APP_TID || tp_art_thread_name(keys, 1)[0] != '\0';
}

static struct tp_thread describe_thread(const struct tokenizer *tokenizer, uint32_t id)
{
    const struct tp_art_keys *keys = &tokenizer->trace.keys;
    uint32_t tid = tokenizer->threads.items[id - 1].tid;
    const char *name = tp_art_thread_name(keys, tid);
    bool numbered = is_numbered(tokenizer, tid);
    bool has_low_bits_of_pid = numbered && tid >= LOWEST_APP_TID && tid == (uint16_t)keys->pid;
    bool has_process_id = keys->pid != 0 && (tid == keys->pid || has_low_bits_of_pid);

    return (struct tp_thread){
        .id = id,
        .pid = (int32_t)keys->pid,
        .tid = (int32_t)tid,
        .name = name,
        .is_main = tp_equal(name, "main") || has_process_id,
        .numbered = numbered,
    };
}

/* A thread that starts after the wall clock has wrapped must count as many wraps as the others. */
static int64_t first_time(const struct tokenizer *tokenizer, uint32_t time)
{
    int64_t lap_start = tokenizer->latest_time - tokenizer->latest_time % WRAP;

    if (tokenizer->trace.clock == TP_ART_CLOCK_CPU || lap_start == 0)
        return time;

    int64_t in_this_lap = lap_start + time;
    bool is_too_far_ahead = in_this_lap > tokenizer->latest_time + WRAP / 2;

    return is_too_far_ahead ? in_this_lap - WRAP : in_this_lap;
}

static uint32_t look_up_thread(struct tokenizer *tokenizer, const struct tp_art_event *event)
{
    uint32_t id = tp_map_number(&tokenizer->thread_ids, event->tid);

    if (id > tokenizer->threads.count) {
        struct thread thread = {
            .tid = event->tid,
            .time = tokenizer->trace.wraps ? first_time(tokenizer, (uint32_t)event->time) : 0,
            .cpu_time = (uint32_t)event->cpu_time,
            .previous.action = TP_ART_NO_ACTION,
        };
        TP_PUSH(&tokenizer->threads, thread);

        struct tp_thread row = describe_thread(tokenizer, id);
        tp_define_thread(tokenizer->input->out, &row);
    }
    return id;
}

static uint32_t define_method(struct tokenizer *tokenizer, uint64_t art_id)
{
    const struct tp_method *declared = tp_art_method_of(&tokenizer->trace.keys, art_id);
    char digits[sizeof "0xffffffffffffffff"];
    struct tp_method method = {.class = "unknown", .name = digits};

    if (declared != NULL) {
        method = *declared;
    } else {
        snprintf(digits, sizeof digits, "0x%" PRIx64, art_id);
        TP_PUSH(&tokenizer->undeclared, art_id);
    }
    if (!tokenizer->totals_only)
        return tp_define_method(tokenizer->input->out, &method);
    method.id = (uint32_t)tokenizer->method_ids.count + 1;
    tp_calls_add_method(&tokenizer->calls, tokenizer->input->out, &method);
    return method.id;
}

/* Returns 0 for TP_ART_TOP_METHOD, as a `call` row has it. */
static TP_NEVER_INLINE uint32_t find_or_define_method(struct tokenizer *tokenizer, uint64_t art_id)
{
    uint32_t id = (uint32_t)tp_map_get(&tokenizer->method_ids, art_id);

    if (id == 0 && art_id != TP_ART_TOP_METHOD) {
        id = define_method(tokenizer, art_id);
        tp_map_set(&tokenizer->method_ids, art_id, id);
    }
    return id;
}

/* Methods are written on first use, because some layouts declare all the methods of a class. Most
 * layouts number them in steps of 4, so an array in front of the map holds nearly all. */
static inline uint32_t look_up_method(struct tokenizer *tokenizer, uint64_t art_id)
{
    if (art_id % METHOD_STEP != 0 || art_id / METHOD_STEP >= NUMBERED_METHODS)
        return find_or_define_method(tokenizer, art_id);

    uint32_t *id = &tokenizer->numbered_method_ids[art_id / METHOD_STEP];

    if (TP_UNLIKELY(*id == 0))
        *id = find_or_define_method(tokenizer, art_id);
    return *id;
}

/* Returns a 32-bit time in nanoseconds. A drop of more than half the range is a wrap. A smaller
 * drop is returned as it is, and does not change `latest`. */
static int64_t unwrap(int64_t *latest, uint32_t time)
{
    uint32_t forward = time - (uint32_t)*latest;
    int64_t unwrapped = tp_sum(*latest, forward);

    if (TP_UNLIKELY(forward >= WRAP / 2) && time < (uint32_t)*latest)
        unwrapped = tp_difference(unwrapped, WRAP);
    else
        *latest = unwrapped;
    return (int64_t)((uint64_t)unwrapped * TP_ART_MICROSECOND);
}

static int64_t read_clock(int64_t *latest, uint64_t time, bool wraps)
{
    if (wraps)
        return unwrap(latest, (uint32_t)time);
    *latest = TP_MAX(*latest, (int64_t)time);
    return (int64_t)time;
}

/* No flag marks a sampled trace. When sampling, the runtime writes the difference between two
 * stacks as exits and then entries, all with the same time. So most records share a time, but no
 * call has a duration of 0. */
static inline void judge_sampling(struct tokenizer *tokenizer, struct thread *thread,
                                  const struct tp_art_event *events, size_t count)
{
    struct tp_art_event *previous = &thread->previous;

    for (size_t i = 0; i < count && tokenizer->judged < RECORDS_TO_JUDGE_SAMPLING; i++) {
        if (previous->action != TP_ART_NO_ACTION && previous->time == events[i].time) {
            tokenizer->simultaneous++;
            tokenizer->instant_calls +=
                previous->action == TP_ART_ENTER && events[i].action != TP_ART_ENTER;
        }
        *previous = events[i];
        tokenizer->judged++;
    }
}

static bool is_sampled(const struct tokenizer *tokenizer)
{
    /* Two samples in one tick of a coarse clock make a few calls that take no time. */
    return tokenizer->simultaneous * 2 > tokenizer->judged &&
           tokenizer->instant_calls * 100 < tokenizer->judged;
}

/* A row goes to **rows, or to the stream if `rows` is NULL. */
static TP_ALWAYS_INLINE void put_call(struct tokenizer *tokenizer, struct tp_call **rows,
                                      struct tp_call call)
{
    if (rows != NULL)
        *(*rows)++ = call;
    else
        tp_put_call(tokenizer->input->out, &call);
}

/* A native thread that attaches to the runtime again keeps its id, but its CPU clock
 * restarts. Given a call whose CPU time has dropped, this tells a restart from a clock that
 * only stepped back. */
static bool is_attached_again(enum tp_art_clock clock, const struct tp_call *call,
                              int64_t cpu_reading, int64_t last_ts, int64_t depth)
{
    if (call->action != TP_CALL_ENTER)
        return false;
    if (clock == TP_ART_CLOCK_CPU)
        return cpu_reading == 0;
    return call->ts >= last_ts && (cpu_reading == 0 || depth <= 0);
}

/* Converts events to calls until the thread changes, and returns how many it converted. An
 * event makes up to two rows. */
static TP_ALWAYS_INLINE size_t convert_run(struct tokenizer *tokenizer, bool wraps,
                                           enum tp_art_clock clock,
                                           const struct tp_art_event *events, size_t most,
                                           struct tp_call **rows)
{
    uint32_t thread_id = look_up_thread(tokenizer, events);
    struct thread *thread = &tokenizer->threads.items[thread_id - 1];
    int64_t time = thread->time;
    int64_t cpu_time = thread->cpu_time;
    int64_t last_ts = thread->last_ts;
    int64_t last_cpu_ts = thread->last_cpu_ts;
    int64_t entries = 0;
    uint32_t tid = thread->tid;
    const struct tp_art_event *end = events + most;
    const struct tp_art_event *event = events;

    for (; event < end && event->tid == tid; event++) {
        struct tp_call call = {.thread_id = thread_id,
                               .method_id = look_up_method(tokenizer, event->method),
                               .action = (enum tp_call_action)event->action};

        call.ts = read_clock(&time, event->time, wraps);

        int64_t cpu_reading = clock == TP_ART_CLOCK_CPU ? call.ts : 0;

        if (clock == TP_ART_CLOCK_DUAL)
            cpu_reading = read_clock(&cpu_time, event->cpu_time, wraps);
        call.cpu_ts = tp_sum(thread->cpu_base, cpu_reading);
        if (TP_UNLIKELY(call.cpu_ts < last_cpu_ts)) {
            int64_t depth = thread->depth + 2 * entries - (event - events);

            if (is_attached_again(clock, &call, cpu_reading, last_ts, depth)) {
                if (depth > 0) /* sampling sees no exits from a thread that detaches */
                    put_call(tokenizer, rows,
                             (struct tp_call){.ts = last_ts,
                                              .cpu_ts = last_cpu_ts,
                                              .thread_id = thread_id,
                                              .action = TP_CALL_CUT_OFF});
                thread->depth -= depth;
                thread->cpu_base = last_cpu_ts;
                cpu_time = wraps ? cpu_reading / TP_ART_MICROSECOND : cpu_reading;
                time = clock == TP_ART_CLOCK_CPU ? 0 : time;
                call.cpu_ts = tp_sum(last_cpu_ts, cpu_reading);
            }
        }
        if (clock == TP_ART_CLOCK_CPU)
            call.ts = call.cpu_ts;
        last_ts = call.ts;
        last_cpu_ts = call.cpu_ts;
        entries += event->action == TP_ART_ENTER;
        put_call(tokenizer, rows, call);
    }

    size_t count = (size_t)(event - events);

    judge_sampling(tokenizer, thread, events, count);
    thread->time = time;
    thread->cpu_time = cpu_time;
    thread->last_ts = last_ts;
    thread->last_cpu_ts = last_cpu_ts;
    thread->depth = TP_MAX(thread->depth + 2 * entries - (int64_t)count, 0);
    thread->entries += (uint64_t)entries;
    thread->exits += count - (uint64_t)entries;
    thread->ends_in_entry = event[-1].action == TP_ART_ENTER;
    tokenizer->latest_ts = TP_MAX(tokenizer->latest_ts, last_ts);
    tokenizer->latest_time = TP_MAX(tokenizer->latest_time, time);
    return count;
}

static TP_ALWAYS_INLINE void convert(struct tokenizer *tokenizer, const struct tp_art_event *events,
                                     size_t count, struct tp_call **rows)
{
    enum tp_art_clock clock = tokenizer->trace.clock;
    bool wraps = tokenizer->trace.wraps;

    for (size_t done = 0; done < count;) {
        if (wraps && clock == TP_ART_CLOCK_DUAL) /* inlined for the usual case */
            done +=
                convert_run(tokenizer, true, TP_ART_CLOCK_DUAL, events + done, count - done, rows);
        else
            done += convert_run(tokenizer, wraps, clock, events + done, count - done, rows);
    }
}

static struct tp_call_output output_of(struct tokenizer *tokenizer)
{
    return (struct tp_call_output){.out = tokenizer->input->out,
                                   .callsites = &tokenizer->callsites,
                                   .totals_only = true,
                                   .event_id = EVENT_ID};
}

static bool on_events(void *context, const struct tp_art_event *events, size_t count)
{
    struct tokenizer *tokenizer = context;
    struct tp_call calls[2 * TP_ART_EVENTS_AT_ONCE];
    struct tp_call *end = calls;

    if (!tokenizer->totals_only) {
        convert(tokenizer, events, count, NULL);
        return true;
    }
    convert(tokenizer, events, count, &end);
    tp_calls_add_threads(&tokenizer->calls, (uint32_t)tokenizer->threads.count);
    return tp_calls_follow(&tokenizer->calls, output_of(tokenizer), calls, (size_t)(end - calls),
                           tokenizer->err);
}

static struct tp_event describe_event(const struct tokenizer *tokenizer)
{
    return (struct tp_event){
        .id = EVENT_ID,
        .name = TP_METHODS_EVENT,
        .type = TP_EVENT_CALLS,
        .unit = "nanoseconds",
        .has_weight = tokenizer->trace.clock != TP_ART_CLOCK_CPU,
        .has_cpu = tokenizer->trace.clock != TP_ART_CLOCK_WALL,
        .appearances = is_sampled(tokenizer),
    };
}

static void on_start(void *context)
{
    struct tokenizer *tokenizer = context;
    const struct tp_art_trace *trace = &tokenizer->trace;
    const char *wall_clock = trace->keys.is_dalvik ? "realtime" : "monotonic";
    struct tp_header header = {
        .source = "art",
        .clock = trace->clock == TP_ART_CLOCK_CPU ? "thread-cpu" : wall_clock,
        .origin = (int64_t)trace->start_ns,
        .order = TP_ORDER_THREAD,
    };
    struct tp_event event = describe_event(tokenizer);

    tp_define_event(tp_input_begin(tokenizer->input, header), &event);
}

/* Recognises a buffered trace that stopped early without saying so.
 *
 * A recent runtime gives each thread a buffer of 524,288 words. When an event does not fit, it
 * records that one and stops listening to every thread, but leaves data-file-overflow=false
 * (TraceWriter::FlushAllThreadBuffers). The sign is a thread whose last event is that one. */
static bool has_filled_buffer(const struct thread *thread, bool has_two_clocks)
{
    enum { BUFFER_WORDS = 512 * 1024 };

    /* The words that an event takes, which the trace does not tell. */
    static const struct event_size {
        bool has_two_clocks;
        uint64_t entry;
        uint64_t exit;
    } sizes[] = {
        /* In a 64-bit process. Later runtimes leave the method out of an exit. */
        {false, 2, 2},
        {false, 2, 1},
        {true, 3, 3},
        {true, 3, 2},

        /* In a 32-bit process, where wall time takes two words, and later CPU time does too. */
        {false, 3, 3},
        {false, 3, 2},
        {true, 4, 4},
        {true, 5, 5},
        {true, 5, 4},
    };

    for (size_t i = 0; i < TP_COUNT_OF(sizes); i++) {
        const struct event_size *size = &sizes[i];
        uint64_t words = thread->entries * size->entry + thread->exits * size->exit;
        uint64_t last = thread->ends_in_entry ? size->entry : size->exit;

        if (size->has_two_clocks == has_two_clocks && words > BUFFER_WORDS &&
            words - last <= BUFFER_WORDS)
            return true;
    }
    return false;
}

static void count_full_buffer(const struct tokenizer *tokenizer)
{
    const struct tp_art_trace *trace = &tokenizer->trace;
    const struct tp_art_keys *keys = &trace->keys;
    uint64_t last_hundredth = keys->elapsed_ns - keys->elapsed_ns / 100;

    if (trace->streamed || keys->overflowed || keys->is_dalvik || is_sampled(tokenizer) ||
        (uint64_t)tokenizer->latest_ts >= last_hundredth)
        return;
    for (size_t i = 0; i < tokenizer->threads.count; i++) {
        const struct thread *thread = &tokenizer->threads.items[i];

        if (has_filled_buffer(thread, trace->clock == TP_ART_CLOCK_DUAL))
            tp_lose_because(trace->losses, &full_thread_buffer, 1, "after %" PRIu64 " records",
                            thread->entries + thread->exits);
    }
}

/* Any trace can leave out a few methods, such as those of proxies. */
static void count_undeclared(const struct tokenizer *tokenizer)
{
    const struct tp_art_trace *trace = &tokenizer->trace;
    bool are_many = tokenizer->undeclared.count * 20 > tokenizer->method_ids.count;

    /* The names of a cut trace may lie past the cut, which has its own warning. */
    if (trace->has_packets && !trace->is_cut && (is_sampled(tokenizer) || are_many)) {
        tp_lose(trace->losses, &undeclared_class, tokenizer->undeclared.count);
        return;
    }
    for (size_t i = 0; i < tokenizer->undeclared.count; i++) {
        bool is_late = tp_art_method_of(&trace->keys, tokenizer->undeclared.items[i]) != NULL;

        tp_lose(trace->losses, is_late ? &late_method : &undeclared_method, 1);
    }
}

/* Writes what is known only at the end of the trace. */
static void finish(struct tokenizer *tokenizer)
{
    const struct tp_art_trace *trace = &tokenizer->trace;
    struct tp_writer *out = tokenizer->input->out;
    struct tp_event event = describe_event(tokenizer);
    bool names_came_late = trace->streamed && !trace->has_packets;
    uint64_t latest = (uint64_t)tokenizer->latest_time * (trace->wraps ? TP_ART_MICROSECOND : 1);

    latest = TP_MAX(latest, (uint64_t)tokenizer->latest_ts);
    if (event.appearances)
        tp_put_event(out, &event);
    for (uint32_t id = 1; names_came_late && id <= tokenizer->threads.count; id++) {
        struct tp_thread thread = describe_thread(tokenizer, id);

        tp_put_thread(out, &thread);
    }
    tp_put_span(out, &(struct tp_span){.end = (int64_t)TP_MAX(latest, trace->keys.elapsed_ns)});
    count_full_buffer(tokenizer);
    count_undeclared(tokenizer);
    tp_set_loss_totals(trace->losses, "method", tokenizer->method_ids.count);
    if (tokenizer->totals_only)
        tp_calls_close(&tokenizer->calls, output_of(tokenizer), trace->losses);
}

bool tp_art_tokenize(struct tp_input *input, struct tp_art_options options, struct tp_error *err)
{
    if (!tp_expect_format(input->source, &tp_art_format, err))
        return false;

    struct tokenizer tokenizer = {
        .input = input,
        .err = err,
        .totals_only = options.totals_only,
        .numbered_method_ids = tp_alloc(NUMBERED_METHODS, sizeof(uint32_t)),
        .trace = {.source = input->source,
                  .losses = &input->losses,
                  .context = &tokenizer,
                  .on_start = on_start,
                  .on_events = on_events,
                  .needs_pid_first = options.pid_first},
    };
    bool ok = tp_art_read(&tokenizer.trace, err);

    if (ok)
        finish(&tokenizer);
    tp_art_keys_deinit(&tokenizer.trace.keys);
    tp_map_deinit(&tokenizer.thread_ids);
    tp_map_deinit(&tokenizer.method_ids);
    free(tokenizer.numbered_method_ids);
    free(tokenizer.threads.items);
    free(tokenizer.undeclared.items);
    tp_calls_deinit(&tokenizer.calls);
    tp_callsites_deinit(&tokenizer.callsites);
    return ok;
}
