#include "sources/perf/tokenize.h"

#include "catalog/recognise.h"
#include "model/thread_states.h"
#include "sources/perf/deferred.h"
#include "sources/perf/gaps.h"
#include "sources/perf/off_cpu.h"
#include "sources/perf/order.h"
#include "sources/perf/reader.h"
#include "sources/perf/repeats.h"
#include "sources/perf/samples.h"
#include "sources/perf/scheduler.h"
#include "sources/perf/unread.h"
#include "sources/perf/wait_totals.h"

/* The type of a record of our own, at the start of a loss. Its `user_data` is the end. */
enum { GAP = TP_PERF_LAST_TYPE + 1 };

static const struct tp_cause late_record = {
    .name = "perf_late_record",
    .severity = TP_NOTE,
    .message = "{#record} came too late in the file to be put in time order.",
};

static const struct tp_cause unread_trace = {
    .name = "perf_unread_trace",
    .severity = TP_WARNING,
    .message = "only the samples were read: the recording also holds {detail}.",
    .uncounted = true,
};

struct tokenizer {
    struct tp_input *input;
    struct tp_perf_container container;
    struct tp_wait_weights waits;
    struct tp_perf_wait_totals wait_totals;
    struct tp_perf_gaps gaps;
    struct tp_perf_order order;
    struct tp_perf_deferred deferred;
    struct tp_perf_system system;
    struct tp_perf_samples samples;
    bool sums_repeats;
    struct tp_perf_repeats repeats;
    struct tp_perf_unread unread;
    struct tp_perf_scheduler scheduler;
};

static void begin_stream(struct tokenizer *tokenizer)
{
    tp_perf_system_begin(&tokenizer->system, &tokenizer->container.recording, tokenizer->input,
                         "perf", TP_ORDER_GLOBAL);
    if (!tokenizer->container.is_pipe && !tp_perf_gives_states(&tokenizer->scheduler))
        tp_put_fact(tokenizer->input->out, &(struct tp_fact){TP_SWITCHES_FACT, "no"});
}

/* A pipe names its clock in a record, so the stream starts as late as it can. */
static void catch_up(struct tokenizer *tokenizer)
{
    if (tokenizer->input->out == NULL)
        begin_stream(tokenizer);
    else if (tokenizer->container.recording.facts.count > 0)
        tp_perf_system_put_facts(&tokenizer->system);
}

static void take_sample(struct tokenizer *tokenizer, const struct tp_perf_record *record)
{
    const struct tp_perf_attrs *attrs = &tokenizer->container.recording.attrs;
    struct tp_perf_sample sample;

    if (!tp_perf_parse_sample(record, &attrs->list.items[record->attr], &sample)) {
        tp_perf_lose_record(&tokenizer->input->losses, record);
        return;
    }
    if (!tokenizer->sums_repeats || !tp_perf_sum_repeat(&tokenizer->repeats, record, &sample))
        tp_perf_put_sample(&tokenizer->samples, record, &sample);
    tp_perf_schedule_sample(&tokenizer->scheduler, record, sample.raw);
}

static bool has_wait_totals(const struct tp_perf_attrs *attrs)
{
    for (size_t i = 0; i < attrs->list.count; i++) {
        if (tp_perf_sums_waits(&attrs->list.items[i]))
            return true;
    }
    return false;
}

/* Takes the moved totals of the threads that have exited by `due`, as samples at `time`. */
static void take_wait_totals(struct tokenizer *tokenizer, uint64_t due, uint64_t time)
{
    struct tp_perf_record sample;

    while (tp_perf_take_wait_total(&tokenizer->wait_totals, due, &sample)) {
        sample.time = time;
        take_sample(tokenizer, &sample);
    }
}

static void take_other_record(struct tokenizer *tokenizer, const struct tp_perf_record *record)
{
    struct tp_perf_system *system = &tokenizer->system;

    if (!tp_perf_is_switch(record)) {
        tp_perf_write_repeats(&tokenizer->repeats);
        tp_perf_system_track(system, record);
    }

    /* Releases are written before the exit's own events. Written after them, at the same time, they
     * would force the batch to end; see timeline.h. */
    if (record->type == TP_PERF_EXIT &&
        (tokenizer->wait_totals.by_exit != NULL || !has_wait_totals(&system->recording->attrs)))
        tp_perf_release_exited(&system->tasks, &system->timeline, record->time);
    tp_perf_schedule_record(&tokenizer->scheduler, record);
    if (record->type == TP_PERF_EXIT)
        take_wait_totals(tokenizer, record->time, record->time);
}

static bool take_in_time_order(void *context, const struct tp_perf_record *record,
                               TP_UNUSED struct tp_error *err)
{
    struct tokenizer *tokenizer = context;

    catch_up(tokenizer);
    if (record->type == TP_PERF_SAMPLE) {
        take_sample(tokenizer, record);
    } else if (record->type == GAP) {
        tp_perf_schedule_gap(&tokenizer->scheduler, record->cpu, record->time, record->user_data);
    } else if (record->type != TP_PERF_CALLCHAIN_DEFERRED) {
        take_other_record(tokenizer, record);
    } else if (!tp_perf_keep_deferred(&tokenizer->samples.chain, record)) {
        tp_perf_lose_record(&tokenizer->input->losses, record);
    }
    return true;
}

static bool end_round(struct tokenizer *tokenizer, struct tp_error *err)
{
    struct tp_input *input = tokenizer->input;

    tp_perf_gaps_end_round(&tokenizer->gaps);
    if (!tp_perf_order_end_round(&tokenizer->order, err))
        return false;
    if (tokenizer->container.is_pipe && input->out != NULL)
        tp_writer_flush(input->out);
    return tp_channel_check(input->channel, err);
}

static bool queue_sample(struct tokenizer *tokenizer, const struct tp_perf_record *record,
                         struct tp_error *err)
{
    const struct tp_perf_recording *recording = &tokenizer->container.recording;
    bool is_off_cpu = recording->traces_off_cpu && tp_perf_is_off_cpu(recording, record->attr);
    bool is_total = tp_perf_is_wait_total(&recording->attrs, record);

    tp_perf_count_unread_parts(&tokenizer->unread, &recording->attrs.list.items[record->attr]);
    if (is_total && tokenizer->wait_totals.by_exit != NULL)
        return true;
    if (!is_off_cpu && !is_total)
        return tp_perf_order_add(&tokenizer->order, record, err);

    struct tp_perf_record changed = *record;

    if (is_off_cpu)
        changed.user_data = tp_take_wait_weight(&tokenizer->waits, &tokenizer->input->losses);
    else
        changed.time = tokenizer->order.newest_time;
    return tp_perf_order_add(&tokenizer->order, &changed, err);
}

static bool queue_gap(struct tokenizer *tokenizer, const struct tp_perf_record *lost,
                      struct tp_error *err)
{
    uint64_t start = tp_perf_gap_start(&tokenizer->gaps, lost);
    struct tp_perf_record gap = {
        .type = GAP,
        .cpu = lost->cpu,
        .body = tp_cursor_over(lost->body.next, 0),
        .time = TP_MAX(start, tokenizer->order.released_time),
        .user_data = lost->time,
    };

    return tp_perf_order_add(&tokenizer->order, &gap, err);
}

static bool take_in_file_order(void *context, const struct tp_perf_record *record,
                               struct tp_error *err)
{
    struct tokenizer *tokenizer = context;

    if (record->type == TP_PERF_LOST && !queue_gap(tokenizer, record, err))
        return false;
    tp_perf_gaps_note(&tokenizer->gaps, record);
    switch (record->type) {
    case TP_PERF_SAMPLE:
        return queue_sample(tokenizer, record, err);
    case TP_PERF_FINISHED_ROUND:
        return end_round(tokenizer, err);
    case TP_PERF_SWITCH:
    case TP_PERF_SWITCH_CPU_WIDE:
    case TP_PERF_CALLCHAIN_DEFERRED:
        return tp_perf_order_add(&tokenizer->order, record, err);
    default:
        if (tp_perf_system_wants(record->type))
            return tp_perf_order_add(&tokenizer->order, record, err);
        tp_perf_count_unread(&tokenizer->unread, record->type);
        return true;
    }
}

static bool report_unread_trace(struct tokenizer *tokenizer, struct tp_error *err)
{
    static const char *const causes[TP_PERF_AUX_KIND_COUNT + 1] = {
        [TP_PERF_AUX_CORESIGHT] = "an Arm ETM trace; read that with etm-tokenize",
        [TP_PERF_AUX_INTEL_PT] = "an Intel PT trace, which is not supported; perf inject --itrace "
                                 "turns it into samples",
        [TP_PERF_AUX_INTEL_BTS] =
            "an Intel BTS trace, which is not supported; perf inject --itrace "
            "turns it into samples",
        [TP_PERF_AUX_ARM_SPE] = "an Arm SPE trace, which is not supported; perf inject --itrace "
                                "turns it into samples",
        [TP_PERF_AUX_S390] = "an s390 sampling facility trace, which is not supported",
        [TP_PERF_AUX_HISILICON_PTT] = "a HiSilicon PTT trace, which is not supported",
        [TP_PERF_AUX_KIND_COUNT] = "a hardware trace of an unknown kind",
    };
    const char *cause = causes[tokenizer->container.recording.aux_kind];

    if (cause == NULL)
        return true;
    if (tokenizer->samples.count == 0)
        return tp_fail(err, "holds no samples, but %s", cause);
    tp_lose_because(&tokenizer->input->losses, &unread_trace, 1, "%s", cause);
    return true;
}

static void put_span(const struct tokenizer *tokenizer)
{
    const struct tp_perf_samples *samples = &tokenizer->samples;
    const struct tp_perf_scheduler *scheduler = &tokenizer->scheduler;
    uint64_t start = TP_MIN(samples->count > 0 ? samples->first_time : UINT64_MAX,
                            scheduler->count > 0 ? scheduler->first_time : UINT64_MAX);
    uint64_t end = TP_MAX(samples->last_time, scheduler->last_time);

    if (start <= end)
        tp_put_span(tokenizer->input->out,
                    &(struct tp_span){.start = (int64_t)start, .end = (int64_t)end});
}

static bool read_recording(struct tokenizer *tokenizer, struct tp_error *err)
{
    struct tp_perf_container *container = &tokenizer->container;
    struct tp_input *input = tokenizer->input;

    if (!tp_perf_open(container, input->source, &input->losses, err))
        return false;
    if (container->recording.traces_off_cpu &&
        !tp_perf_measure_waits(&tokenizer->waits, container, err))
        return false;
    if (tokenizer->system.tasks.pools_threads && !container->is_pipe &&
        has_wait_totals(&container->recording.attrs) &&
        !tp_perf_move_wait_totals(&tokenizer->wait_totals, container, err))
        return false;

    if (!container->is_pipe && !container->recording.is_simpleperf)
        tokenizer->system.mappings.unsurveyed = container;
    tokenizer->order.merged = container->recording.is_simpleperf;
    if (!tp_perf_read_records(container, &input->losses, take_in_file_order, tokenizer, err) ||
        !tp_perf_order_finish(&tokenizer->order, err) ||
        !tp_perf_deferred_release(&tokenizer->deferred, err) ||
        !tp_check_wait_weights(&tokenizer->waits, err) || !report_unread_trace(tokenizer, err))
        return false;
    if (container->recording.attrs.list.count == 0)
        return tp_fail_at(err, tp_source_offset(input->source),
                          "the recording ends before it describes any event");

    catch_up(tokenizer);
    take_wait_totals(tokenizer, UINT64_MAX, tokenizer->order.newest_time);
    tp_tasks_finish(&tokenizer->system.tasks, &input->losses);
    tp_perf_write_repeats(&tokenizer->repeats);
    tp_perf_note_unread(&tokenizer->unread, &input->losses);
    tp_perf_count_cut_chains(&tokenizer->samples);
    tp_lose(&input->losses, &late_record, tokenizer->order.late_count);
    tp_perf_count_untimed_waits(&tokenizer->scheduler);
    put_span(tokenizer);
    return tokenizer->wait_totals.by_exit == NULL ||
           tp_sorter_check(tokenizer->wait_totals.by_exit, err);
}

bool tp_perf_tokenize(struct tp_input *input, struct tp_perf_options options, struct tp_error *err)
{
    if (tp_format_of(input->source) != &tp_perf_format)
        return tp_fail_format(input->source, "a perf.data file", err);

    struct tokenizer tokenizer = {
        .input = input,
        .system.tasks.pools_threads = options.pools || options.totals_only,
        .order = {.handler = tp_perf_deferred_add, .context = &tokenizer.deferred},
        .deferred = {.handler = take_in_time_order,
                     .context = &tokenizer,
                     .attrs = &tokenizer.container.recording.attrs},
        .samples = {.system = &tokenizer.system},
        .sums_repeats = options.totals_only,
        .repeats = {.samples = &tokenizer.samples},
        .scheduler = {.system = &tokenizer.system},
    };
    bool ok = read_recording(&tokenizer, err);

    tp_perf_scheduler_deinit(&tokenizer.scheduler);
    tp_perf_repeats_deinit(&tokenizer.repeats);
    tp_perf_samples_deinit(&tokenizer.samples);
    tp_perf_system_deinit(&tokenizer.system);
    tp_perf_deferred_deinit(&tokenizer.deferred);
    tp_perf_order_deinit(&tokenizer.order);
    tp_wait_weights_deinit(&tokenizer.waits);
    tp_sorter_destroy(tokenizer.wait_totals.by_exit);
    tp_perf_gaps_deinit(&tokenizer.gaps);
    tp_perf_close(&tokenizer.container);
    tp_perf_unread_deinit(&tokenizer.unread);
    return ok;
}
