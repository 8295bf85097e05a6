#include "art/tokenize.h"

#include <inttypes.h>
#include <stdio.h>

#include "art/trace.h"
#include "base/text.h"
#include "profile/weights.h"
#include "stream/format.h"

#define WRAP ((int64_t)1 << 32)

enum {
    NANOSECONDS_PER_MICROSECOND = 1000,
    RECORDS_TO_JUDGE_SAMPLING = 65536,
    METHOD_CACHE_SIZE = 16384,
};

static const struct tp_cause undeclared_method = {
    .name = "art_undeclared_method",
    .severity = TP_NOTE,
    .message = "methods that the trace does not name, shown as unknown.0xID",
};

static const struct tp_cause late_method = {
    .name = "art_late_method",
    .severity = TP_WARNING,
    .message = "methods that the trace names only after their first call, shown as unknown.0xID",
};

struct thread {
    uint32_t tid;
    int64_t time; /* the latest accepted, unwrapped */
    int64_t cpu_time;
    struct tp_art_event previous; /* while judging whether the trace is sampled */
};

struct cached_method {
    uint64_t art_id;
    uint32_t id;
};

struct tokenizer {
    struct tp_input *input;
    struct tp_art_trace trace;

    struct tp_map thread_ids;
    TP_VEC(struct thread) threads; /* by id - 1 */

    struct tp_map method_ids;
    struct cached_method *method_cache;
    TP_VEC(uint64_t) undeclared;

    int64_t latest_time;
    uint64_t judged;
    uint64_t simultaneous;
    uint64_t instant_calls;
};

static struct tp_thread describe_thread(const struct tokenizer *tokenizer, uint32_t id)
{
    const struct tp_art_keys *keys = &tokenizer->trace.keys;
    uint32_t tid = tokenizer->threads.items[id - 1].tid;
    const char *name = tp_art_thread_name(keys, tid);
    bool has_process_id = keys->pid != 0 && (tid == keys->pid || tid == (uint16_t)keys->pid);

    return (struct tp_thread){
        .id = id,
        .pid = (int32_t)keys->pid,
        .tid = (int32_t)tid,
        .name = name,
        .is_main = tp_equal(name, "main") || has_process_id,
    };
}

/* A thread that starts after the wall clock has wrapped starts in the same lap as the others. */
static int64_t first_time(const struct tokenizer *tokenizer, uint32_t time)
{
    int64_t lap_start = tokenizer->latest_time - tokenizer->latest_time % WRAP;

    if (tokenizer->trace.clock == TP_ART_CLOCK_CPU || lap_start == 0)
        return time;
    return lap_start + time - (lap_start + time > tokenizer->latest_time + WRAP / 2 ? WRAP : 0);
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
    const struct tp_art_method *declared = tp_art_method_of(&tokenizer->trace.keys, art_id);
    char digits[sizeof "0xffffffffffffffff"];
    struct tp_method method = {.class = "unknown", .name = digits};

    if (declared != NULL) {
        method = (struct tp_method){.class = declared->class,
                                    .name = declared->name,
                                    .signature = declared->signature,
                                    .file = declared->file,
                                    .line = declared->line};
    } else {
        snprintf(digits, sizeof digits, "0x%" PRIx64, art_id);
        TP_PUSH(&tokenizer->undeclared, art_id);
    }
    return tp_define_method(tokenizer->input->out, &method);
}

static uint32_t add_method(struct tokenizer *tokenizer, uint64_t art_id)
{
    uint32_t id = (uint32_t)tp_map_get(&tokenizer->method_ids, art_id);

    if (id == 0 && art_id != TP_ART_TOP_METHOD) {
        id = define_method(tokenizer, art_id);
        tp_map_set(&tokenizer->method_ids, art_id, id);
    }
    return id;
}

/* Methods are written on first use: some layouts declare whole classes, called or not. Their ids
 * are mostly small multiples of 4, which the cache in front of the map holds without collisions. */
static uint32_t look_up_method(struct tokenizer *tokenizer, uint64_t art_id)
{
    struct cached_method *cached = &tokenizer->method_cache[art_id / 4 % METHOD_CACHE_SIZE];

    if (TP_UNLIKELY(cached->art_id != art_id || cached->id == 0))
        *cached = (struct cached_method){art_id, add_method(tokenizer, art_id)};
    return cached->id;
}

/* Returns a 32-bit time in nanoseconds. A drop of more than half the range is a wrap. A smaller one
 * is passed on as it is, and the next time is compared with the one before it. */
static int64_t unwrap(int64_t *latest, uint32_t time)
{
    int64_t step = (int64_t)time - (uint32_t)*latest;

    if (TP_UNLIKELY(step < -WRAP / 2))
        step += WRAP;

    int64_t unwrapped = tp_sum(*latest, step);
    if (step > 0)
        *latest = unwrapped;
    return (int64_t)((uint64_t)unwrapped * NANOSECONDS_PER_MICROSECOND);
}

/* No flag marks a sampled trace. Its runtime writes the difference between two stacks as exits and
 * then entries at one time: so most records share a time, and yet no call takes none. */
static void judge_sampling(struct tokenizer *tokenizer, struct thread *thread,
                           const struct tp_art_event *event)
{
    const struct tp_art_event *previous = &thread->previous;

    if (previous->action != TP_ART_NO_ACTION && previous->time == event->time) {
        tokenizer->simultaneous++;
        tokenizer->instant_calls +=
            previous->action == TP_ART_ENTER && event->action != TP_ART_ENTER;
    }
    thread->previous = *event;
    tokenizer->judged++;
}

static bool is_sampled(const struct tokenizer *tokenizer)
{
    /* Two samples in one tick of a coarse clock make a few calls that take no time. */
    return tokenizer->simultaneous * 2 > tokenizer->judged &&
           tokenizer->instant_calls * 100 < tokenizer->judged;
}

static void on_events(void *context, const struct tp_art_event *events, size_t count)
{
    struct tokenizer *tokenizer = context;
    struct tp_writer *out = tokenizer->input->out;
    enum tp_art_clock clock = tokenizer->trace.clock;
    bool wraps = tokenizer->trace.wraps;
    struct thread *thread = NULL;
    struct tp_call call = {0};

    for (const struct tp_art_event *event = events; event < events + count; event++) {
        if (thread == NULL || thread->tid != event->tid) {
            call.thread_id = look_up_thread(tokenizer, event);
            thread = &tokenizer->threads.items[call.thread_id - 1];
        }
        if (TP_UNLIKELY(tokenizer->judged < RECORDS_TO_JUDGE_SAMPLING))
            judge_sampling(tokenizer, thread, event);

        call.ts = wraps ? unwrap(&thread->time, (uint32_t)event->time) : (int64_t)event->time;
        if (clock == TP_ART_CLOCK_DUAL)
            call.cpu_ts = wraps ? unwrap(&thread->cpu_time, (uint32_t)event->cpu_time)
                                : (int64_t)event->cpu_time;
        else if (clock == TP_ART_CLOCK_CPU)
            call.cpu_ts = call.ts;
        call.method_id = look_up_method(tokenizer, event->method);
        call.action = (enum tp_call_action)event->action;
        tp_put_call(out, &call);
        tokenizer->latest_time = TP_MAX(tokenizer->latest_time, wraps ? thread->time : call.ts);
    }
}

static struct tp_event describe_event(const struct tokenizer *tokenizer)
{
    return (struct tp_event){
        .id = 1,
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

/* Writes what only the end of the trace tells. */
static void finish(struct tokenizer *tokenizer)
{
    const struct tp_art_trace *trace = &tokenizer->trace;
    struct tp_writer *out = tokenizer->input->out;
    struct tp_event event = describe_event(tokenizer);
    uint64_t latest =
        (uint64_t)tokenizer->latest_time * (trace->wraps ? NANOSECONDS_PER_MICROSECOND : 1);

    if (event.appearances)
        tp_put_event(out, &event);
    for (uint32_t id = 1; trace->keys_came_late && id <= tokenizer->threads.count; id++) {
        struct tp_thread thread = describe_thread(tokenizer, id);

        tp_put_thread(out, &thread);
    }
    tp_put_span(out, &(struct tp_span){.end = (int64_t)TP_MAX(latest, trace->keys.elapsed_ns)});

    for (size_t i = 0; i < tokenizer->undeclared.count; i++) {
        bool is_late = tp_art_method_of(&trace->keys, tokenizer->undeclared.items[i]) != NULL;

        tp_lose(trace->losses, is_late ? &late_method : &undeclared_method, 1);
    }
}

bool tp_art_tokenize(struct tp_input *input, struct tp_error *err)
{
    if (tp_format_of(input->source) != TP_FORMAT_ART)
        return tp_fail_format(input->source, "an ART method trace", err);

    struct tokenizer tokenizer = {
        .input = input,
        .method_cache = tp_alloc(METHOD_CACHE_SIZE, sizeof(struct cached_method)),
        .trace = {.source = input->source,
                  .losses = &input->losses,
                  .context = &tokenizer,
                  .on_start = on_start,
                  .on_events = on_events},
    };
    bool ok = tp_art_read(&tokenizer.trace, err);

    if (ok)
        finish(&tokenizer);
    tp_art_keys_deinit(&tokenizer.trace.keys);
    tp_map_deinit(&tokenizer.thread_ids);
    tp_map_deinit(&tokenizer.method_ids);
    free(tokenizer.method_cache);
    free(tokenizer.threads.items);
    free(tokenizer.undeclared.items);
    return ok;
}
