#include "sources/perf/tokenize.h"

#include "catalog/recognise.h"
#include "sources/perf/deferred.h"
#include "sources/perf/off_cpu.h"
#include "sources/perf/order.h"
#include "sources/perf/reader.h"
#include "sources/perf/samples.h"

static const struct tp_cause late_record = {
    .name = "perf_late_record",
    .severity = TP_NOTE,
    .message = "{#record} came too late in the file to be put in time order.",
};

static const struct tp_cause endless_wait = {
    .name = "perf_endless_wait",
    .severity = TP_NOTE,
    .message = "{#off-CPU sample} {has|have} no weight: the thread did not run again before the "
               "recording ended.",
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
    struct tp_perf_waits waits;
    struct tp_perf_order order;
    struct tp_perf_deferred deferred;
    struct tp_perf_system system;
    struct tp_perf_samples samples;
};

/* A pipe names its clock in a record, so the stream starts as late as it can. */
static void catch_up(struct tokenizer *tokenizer)
{
    struct tp_perf_recording *recording = &tokenizer->container.recording;

    if (tokenizer->input->out == NULL)
        tp_perf_system_begin(&tokenizer->system, recording, tokenizer->input, "perf",
                             TP_ORDER_GLOBAL);
    else if (recording->facts.count > 0)
        tp_perf_system_put_facts(&tokenizer->system);
}

static bool take_in_time_order(void *context, const struct tp_perf_record *record,
                               TP_UNUSED struct tp_error *err)
{
    struct tokenizer *tokenizer = context;

    catch_up(tokenizer);
    if (record->type == TP_PERF_SAMPLE)
        tp_perf_put_sample(&tokenizer->samples, record);
    else if (record->type != TP_PERF_CALLCHAIN_DEFERRED)
        tp_perf_system_track(&tokenizer->system, record);
    else if (!tp_perf_keep_deferred(&tokenizer->samples.chain, record))
        tp_perf_lose_record(&tokenizer->input->losses, record);
    return true;
}

static bool end_round(struct tokenizer *tokenizer, struct tp_error *err)
{
    struct tp_input *input = tokenizer->input;

    if (!tp_perf_order_end_round(&tokenizer->order, err))
        return false;
    if (tokenizer->container.is_pipe && input->out != NULL)
        tp_writer_flush(input->out);
    return tp_channel_check(input->channel, err);
}

static bool queue_sample(struct tokenizer *tokenizer, const struct tp_perf_record *record,
                         struct tp_error *err)
{
    if (!tp_perf_is_off_cpu(&tokenizer->container.recording, record->attr))
        return tp_perf_order_add(&tokenizer->order, record, err);

    struct tp_perf_record weighed = *record;
    if (!tp_perf_next_wait(&tokenizer->waits, &weighed.user_data))
        tp_lose(&tokenizer->input->losses, &endless_wait, 1);
    return tp_perf_order_add(&tokenizer->order, &weighed, err);
}

static bool take_in_file_order(void *context, const struct tp_perf_record *record,
                               struct tp_error *err)
{
    struct tokenizer *tokenizer = context;

    switch (record->type) {
    case TP_PERF_SAMPLE:
        return queue_sample(tokenizer, record, err);
    case TP_PERF_FINISHED_ROUND:
        return end_round(tokenizer, err);
    case TP_PERF_CALLCHAIN_DEFERRED:
        return tp_perf_order_add(&tokenizer->order, record, err);
    default:
        return !tp_perf_system_wants(record->type) ||
               tp_perf_order_add(&tokenizer->order, record, err);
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

static bool read_recording(struct tokenizer *tokenizer, struct tp_error *err)
{
    struct tp_perf_container *container = &tokenizer->container;
    struct tp_input *input = tokenizer->input;

    if (!tp_perf_open(container, input->source, &input->losses, err))
        return false;
    if (container->recording.traces_off_cpu &&
        !tp_perf_measure_waits(&tokenizer->waits, container, err))
        return false;

    if (!container->is_pipe && !container->recording.is_simpleperf &&
        !tp_perf_survey_mappings(&tokenizer->system.mappings, container, err))
        return false;

    tokenizer->order.merged = container->recording.is_simpleperf;
    if (!tp_perf_read_records(container, &input->losses, take_in_file_order, tokenizer, err) ||
        !tp_perf_order_finish(&tokenizer->order, err) ||
        !tp_perf_deferred_release(&tokenizer->deferred, err) ||
        !tp_perf_check_waits(&tokenizer->waits, err) || !report_unread_trace(tokenizer, err))
        return false;
    if (container->recording.attrs.list.count == 0)
        return tp_fail_at(err, tp_source_offset(input->source),
                          "the recording ends before it describes any event");

    catch_up(tokenizer);
    tp_perf_count_cut_chains(&tokenizer->samples);
    tp_lose(&input->losses, &late_record, tokenizer->order.late_count);
    if (tokenizer->samples.count > 0)
        tp_put_span(input->out, &(struct tp_span){.start = (int64_t)tokenizer->samples.first_time,
                                                  .end = (int64_t)tokenizer->samples.last_time});
    return true;
}

bool tp_perf_tokenize(struct tp_input *input, struct tp_error *err)
{
    if (tp_format_of(input->source) != &tp_perf_format)
        return tp_fail_format(input->source, "a perf.data file", err);

    struct tokenizer tokenizer = {
        .input = input,
        .order = {.handler = tp_perf_deferred_add, .context = &tokenizer.deferred},
        .deferred = {.handler = take_in_time_order,
                     .context = &tokenizer,
                     .attrs = &tokenizer.container.recording.attrs},
        .samples = {.system = &tokenizer.system},
    };
    bool ok = read_recording(&tokenizer, err);

    tp_perf_samples_deinit(&tokenizer.samples);
    tp_perf_system_deinit(&tokenizer.system);
    tp_perf_deferred_deinit(&tokenizer.deferred);
    tp_perf_order_deinit(&tokenizer.order);
    tp_perf_waits_deinit(&tokenizer.waits);
    tp_perf_close(&tokenizer.container);
    return ok;
}
