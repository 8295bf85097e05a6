#include "sources/perfetto/stack_samples.h"

#include <stdio.h>

#include "sources/perfetto/wire.h"

enum { COUNTER_CPU_CLOCK = 1, COUNTER_TASK_CLOCK = 3, LAST_SOFTWARE_COUNTER = 9 };
enum { UNWIND_ERROR_NONE = 1 };
enum {
    SKIPPED_READING = 1,
    SKIPPED_UNWINDING = 2,
    SKIPPED_QUEUE_FULL = 3,
    SKIPPED_OUT_OF_SCOPE = 4
};
enum { NANOSECONDS_PER_SECOND = 1000000000 };

static const struct tp_cause stopped = {
    .name = "perf_guardrail_stop",
    .severity = TP_WARNING,
    .message = "later samples are missing: the profiler stopped at its memory limit. Record with"
               " a larger max_daemon_memory_kb.",
    .uncounted = true,
};

static const struct tp_cause skipped = {
    .name = "perf_samples_skipped",
    .severity = TP_NOTE,
    .message = "{#sample} {has|have} no stack: the profiler could not open the process.",
};

static const struct tp_cause skipped_overloaded = {
    .name = "perf_samples_skipped_dataloss",
    .severity = TP_WARNING,
    .message = "{#sample} {has|have} no stack: the profiler fell behind. Record at a lower "
               "frequency.",
};

static const struct tp_cause unwind_error = {
    .name = "perfetto_unwind_error",
    .severity = TP_NOTE,
    .message = "{#stack} {lacks|lack} outer callers: the profiler could not unwind to the root.",
};

static const struct tp_cause gap = {
    .name = "perfetto_sample_gap",
    .severity = TP_NOTE,
    .message = "{#sample} followed unrecorded samples, and so {has|have} the weight of one period "
               "instead of the counter's whole increase.",
};

static const struct tp_cause unread_followers = {
    .name = "perfetto_unread_follower_count",
    .severity = TP_NOTE,
    .message = "{#count} of follower events {was|were} not read. Pass --followers to read "
               "{it|them}.",
};

static const struct tp_cause no_thread = {
    .name = "stackprofile_parser_error",
    .severity = TP_WARNING,
    .message = "{#sample} {has|have} no thread or time, and {was|were} skipped.",
};

/* One event as one sequence counts it. It is a key, so it has no padding. */
struct counter {
    uint32_t sequence;
    uint32_t event;
    uint64_t period; /* as in struct tp_perfetto_reading */
    uint64_t interval;
};

struct item {
    uint8_t item;
    uint8_t mode;
    bool has_count;
    bool is_follower;
    int32_t cpu;
    uint32_t thread;
    uint32_t stack;
    uint32_t counter;
    uint64_t count;
};

/* Events */

struct event_source {
    const char *name;
    const Perfetto__Tracepoint *tracepoint;
    int32_t counter;
};

static bool counts_time(int32_t counter)
{
    return counter == COUNTER_CPU_CLOCK || counter == COUNTER_TASK_CLOCK;
}

static struct tp_event event_of(struct event_source source, const char *otherwise)
{
    /* PerfEvents.Counter, under the names that perf has for them. */
    static const char *const names[] = {
        NULL,
        "cpu-clock",
        "page-faults",
        "task-clock",
        "context-switches",
        "cpu-migrations",
        "minor-faults",
        "major-faults",
        "alignment-faults",
        "emulation-faults",
        "cycles",
        "instructions",
        "cache-references",
        "cache-misses",
        "branch-instructions",
        "branch-misses",
        "bus-cycles",
        "stalled-cycles-frontend",
        "stalled-cycles-backend",
        "ref-cycles",
        "dummy",
    };
    struct tp_event event = {.name = source.counter != 0
                                         ? TP_PERFETTO_NAME(names, source.counter, otherwise)
                                         : otherwise,
                             .type = TP_EVENT_SAMPLES,
                             .unit = counts_time(source.counter) ? "nanoseconds" : ""};

    if (source.name != NULL && source.name[0] != '\0')
        event.name = source.name;
    else if (source.tracepoint != NULL && source.tracepoint->name != NULL)
        event.name = source.tracepoint->name;
    return event;
}

static struct tp_perfetto_reading reading_of(const struct item *item, const struct counter *counter,
                                             uint64_t ts)
{
    return (struct tp_perfetto_reading){.counter = item->counter,
                                        .cpu = item->cpu,
                                        .ts = ts,
                                        .count = item->count,
                                        .period = counter->period,
                                        .interval = counter->interval};
}

static void add_sample(struct tp_perfetto_samples *samples, struct tp_time time, struct item item,
                       struct counter counter, struct tp_event event)
{
    counter.event = tp_intern(&samples->event_names, event.name, strlen(event.name));
    if (counter.event > samples->events.count) {
        event.name = tp_interned(&samples->event_names, counter.event);
        TP_PUSH(&samples->events, event);
    }
    samples->events.items[counter.event - 1].has_weight |= item.has_count;

    item.item = TP_ITEM_SAMPLE;
    item.counter = tp_intern(&samples->counters, &counter, sizeof counter);
    if (item.has_count)
        tp_perfetto_preview_reading(&samples->weights,
                                    reading_of(&item, &counter, time.nanoseconds));
    tp_timeline_add(&samples->kit->timeline, time, &item, sizeof item);
}

/* The kernel samples its clocks at a fixed period even when it is asked for a frequency. */
static uint64_t period_of(const Perfetto__Timebase *timebase)
{
    if (timebase->frequency != 0 && counts_time(timebase->counter))
        return NANOSECONDS_PER_SECOND / timebase->frequency;
    return timebase->period;
}

/* Software events and tracepoints come in bursts, so a long interval does not show a gap. */
static uint64_t interval_of(const Perfetto__Timebase *timebase)
{
    bool is_software = timebase->tracepoint != NULL ||
                       (timebase->counter > 0 && timebase->counter <= LAST_SOFTWARE_COUNTER);

    return timebase->frequency == 0 || is_software ? 0
                                                   : NANOSECONDS_PER_SECOND / timebase->frequency;
}

/* Reading */

static void add_followers(struct tp_perfetto_samples *samples,
                          const struct tp_perfetto_sequence *sequence, struct tp_time time,
                          struct item item, const Perfetto__PerfSample *sample)
{
    const Perfetto__PerfSampleDefaults *defaults = sequence->defaults->perf_sample_defaults;
    size_t count = samples->followers && defaults != NULL
                       ? TP_MIN(defaults->n_followers, sample->n_follower_counts)
                       : 0;

    for (size_t i = 0; i < count; i++) {
        const Perfetto__FollowerEvent *follower = defaults->followers[i];
        struct event_source source = {follower->name, follower->tracepoint, follower->counter};
        char unnamed[sizeof "follower 18446744073709551615"];

        snprintf(unnamed, sizeof unnamed, "follower %zu", i + 1);
        item.has_count = item.is_follower = true;
        item.count = sample->follower_counts[i];
        add_sample(samples, time, item, (struct counter){.sequence = sequence->number},
                   event_of(source, unnamed));
    }
    tp_lose(samples->kit->losses, &unread_followers, sample->n_follower_counts - count);
}

/* Returns whether the packet only reports a loss or a stop, and has no sample. */
static bool count_losses(struct tp_losses *losses, const Perfetto__PerfSample *sample)
{
    int32_t reason = sample->sample_skipped_reason;

    tp_lose(losses, &tp_lost_samples, sample->kernel_records_lost);
    tp_lose(losses, &stopped,
            sample->producer_event != NULL && sample->producer_event->source_stop_reason != 0);
    tp_lose(losses, &skipped, reason == SKIPPED_READING || reason == SKIPPED_UNWINDING);
    tp_lose(losses, &skipped_overloaded, reason == SKIPPED_QUEUE_FULL);
    tp_lose(losses, &unwind_error, sample->unwind_error > UNWIND_ERROR_NONE);
    return sample->kernel_records_lost != 0 || sample->producer_event != NULL;
}

/* Perfetto and our streams number the modes alike. */
static uint8_t mode_of(int32_t cpu_mode)
{
    return (uint32_t)cpu_mode <= TP_RAW_SAMPLE_GUEST_USER ? cpu_mode : TP_RAW_SAMPLE_UNKNOWN;
}

void tp_perfetto_read_perf_sample(struct tp_perfetto_samples *samples,
                                  const struct tp_perfetto_sequence *sequence, struct tp_time time,
                                  const Perfetto__PerfSample *sample)
{
    static const Perfetto__Timebase no_timebase = PERFETTO__TIMEBASE__INIT;
    const Perfetto__PerfSampleDefaults *defaults = sequence->defaults->perf_sample_defaults;
    const Perfetto__Timebase *timebase =
        defaults != NULL && defaults->timebase != NULL ? defaults->timebase : &no_timebase;

    if (count_losses(samples->kit->losses, sample))
        return;
    samples->count++;

    struct event_source source = {timebase->name, timebase->tracepoint, timebase->counter};
    struct item item = {
        .mode = mode_of(sample->cpu_mode),
        .has_count = sample->has_timebase_count,
        .cpu = sample->has_cpu ? (int32_t)sample->cpu : -1,
        .thread =
            tp_thread_track(&samples->kit->threads, (int32_t)sample->pid, (int32_t)sample->tid),
        .count = sample->timebase_count,
    };
    struct tp_event event = event_of(source, "samples");

    if (sample->sample_skipped_reason == SKIPPED_OUT_OF_SCOPE)
        tp_map_set(&samples->gapless, sequence->number, true);
    if (sample->callstack_iid != 0)
        item.stack =
            tp_perfetto_resolve_callstack(samples->callstacks, sequence, sample->callstack_iid);
    event.preferred = samples->followers && sample->n_follower_counts > 0;
    add_sample(samples, time, item,
               (struct counter){.sequence = sequence->number,
                                .period = period_of(timebase),
                                .interval = interval_of(timebase)},
               event);
    add_followers(samples, sequence, time, item, sample);
}

void tp_perfetto_read_streaming_profile(struct tp_perfetto_samples *samples,
                                        struct tp_perfetto_sequence *sequence,
                                        const Perfetto__StreamingProfilePacket *profile)
{
    size_t count = sequence->has_running_times
                       ? TP_MIN(profile->n_callstack_iid, profile->n_timestamp_delta_us)
                       : 0;

    for (size_t i = 0; i < count; i++) {
        struct item item = {
            .mode = TP_RAW_SAMPLE_USER,
            .cpu = -1,
            .thread = tp_thread_track(&samples->kit->threads, sequence->pid, sequence->tid),
            .stack = tp_perfetto_resolve_callstack(samples->callstacks, sequence,
                                                   profile->callstack_iid[i]),
        };

        sequence->monotonic_us += (uint64_t)profile->timestamp_delta_us[i];
        add_sample(samples,
                   tp_perfetto_read_clock(samples->clocks, sequence->number,
                                          TP_PERFETTO_CLOCK_MONOTONIC,
                                          sequence->monotonic_us * TP_PERFETTO_MICROSECOND),
                   item, (struct counter){0}, event_of((struct event_source){0}, "samples"));
    }
    samples->count += profile->n_callstack_iid;
    tp_lose(samples->kit->losses, &no_thread, profile->n_callstack_iid - count);
}

/* Writing */

static int64_t weight_of(struct tp_perfetto_samples *samples, const struct item *item,
                         const struct counter *counter, int64_t ts)
{
    struct tp_perfetto_reading reading = reading_of(item, counter, (uint64_t)ts);

    if (tp_map_get(&samples->gapless, counter->sequence) != 0)
        reading.interval = 0;

    struct tp_perfetto_weight weight = tp_perfetto_weigh(&samples->weights, reading);
    const struct tp_perfetto_weight *leader = &samples->leader;

    if (!item->is_follower) {
        samples->leader = weight;
        tp_lose(samples->kit->losses, &gap, weight.own < weight.increase);
    } else if (leader->own < leader->increase) {
        /* A follower ran through the same gap, so it keeps the same share of its increase. */
        weight.own =
            (uint64_t)((double)weight.increase * (double)leader->own / (double)leader->increase);
    }
    return (int64_t)weight.own;
}

void tp_perfetto_write_sample(struct tp_perfetto_samples *samples, int64_t ts,
                              struct tp_cursor item, struct tp_writer *out)
{
    struct item sample;

    memcpy(&sample, item.next, sizeof sample);

    const struct counter *counter = tp_interned(&samples->counters, sample.counter);
    struct tp_event *event = &samples->events.items[counter->event - 1];
    const struct tp_track *thread = tp_track_at(&samples->kit->threads, sample.thread);

    if (event->id == 0)
        event->id = tp_define_event(out, event);

    struct tp_raw_sample row = {
        .ts = ts,
        .pid = tp_track_at(&samples->kit->threads, thread->parent)->id,
        .tid = thread->id,
        .thread_id = tp_track_row(&samples->kit->threads, sample.thread, out),
        .event_id = event->id,
        .weight = 1,
        .cpu = sample.cpu,
        .mode = (enum tp_raw_sample_mode)sample.mode,
        .adjusted = true,
    };

    if (!sample.is_follower)
        samples->leader = (struct tp_perfetto_weight){0};
    if (sample.has_count)
        row.weight = weight_of(samples, &sample, counter, ts);
    else if (event->has_weight && counter->period != 0)
        row.weight = (int64_t)counter->period;
    tp_perfetto_set_stack(samples->callstacks, sample.stack, thread->parent, &row, out);
    tp_put_raw_sample(out, &row);
}

void tp_perfetto_samples_deinit(struct tp_perfetto_samples *samples)
{
    tp_interner_deinit(&samples->event_names);
    tp_interner_deinit(&samples->counters);
    tp_perfetto_weights_deinit(&samples->weights);
    tp_map_deinit(&samples->gapless);
    free(samples->events.items);
}
