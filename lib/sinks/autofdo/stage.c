#include "sinks/autofdo/branch_stacks.h"
#include "sinks/autofdo/traces.h"

struct gathering {
    struct tp_fdo_export *export;
    struct tp_fdo_counts counts; /* they join the export's only if the stream ends well */
    struct tp_fdo_branch_stacks branch_stacks;
    struct tp_fdo_traces traces;
};

static bool open_stream(void *state, struct tp_stream *stream, struct tp_error *err TP_UNUSED)
{
    struct gathering *gathering = state;

    gathering->export = stream->context;
    gathering->branch_stacks =
        (struct tp_fdo_branch_stacks){gathering->export, stream, .counts = &gathering->counts};
    gathering->traces =
        (struct tp_fdo_traces){gathering->export, stream, .counts = &gathering->counts};
    return true;
}

static void close_stream(void *state)
{
    struct gathering *gathering = state;

    tp_fdo_branch_stacks_deinit(&gathering->branch_stacks);
    tp_fdo_counts_deinit(&gathering->counts);
    tp_fdo_traces_deinit(&gathering->traces);
}

static bool on_elements(void *state, const struct tp_batch *batch, struct tp_error *err TP_UNUSED)
{
    struct gathering *gathering = state;

    gathering->export->saw_flow = true;
    for (size_t row = 0; row < batch->count; row++) {
        struct tp_etm_element element = tp_etm_element_at(batch, row);

        tp_fdo_add_element(&gathering->traces, &element);
    }
    return true;
}

static bool on_summary(void *state, const struct tp_batch *batch, struct tp_error *err TP_UNUSED)
{
    struct gathering *gathering = state;

    for (size_t row = 0; row < batch->count; row++) {
        struct tp_etm_summary summary = tp_etm_summary_at(batch, row);

        if (summary.ranges == 0 && summary.gaps > 0 &&
            tp_fdo_selects(gathering->export, summary.binary, ""))
            tp_intern_string(&gathering->export->missing, summary.binary);
    }
    return true;
}

static bool on_memory(void *state, const struct tp_batch *batch, struct tp_error *err TP_UNUSED)
{
    tp_spaces_apply(&((struct gathering *)state)->branch_stacks.spaces, batch);
    return true;
}

static bool on_samples(void *state, const struct tp_batch *batch, struct tp_error *err TP_UNUSED)
{
    for (size_t row = 0; row < batch->count; row++) {
        struct tp_raw_sample sample = tp_raw_sample_at(batch, row);

        tp_fdo_add_sample(&((struct gathering *)state)->branch_stacks, &sample);
    }
    return true;
}

static bool on_other(void *state, const struct tp_batch *batch, struct tp_error *err)
{
    struct gathering *gathering = state;

    gathering->export->saw_stacks |= batch->schema->kind == TP_KIND_CALLSITE;
    return batch->schema->kind != TP_KIND_ETM_DATA ||
           tp_fail(err, "its trace is not decoded yet; pipe the stream through etm-decode");
}

static bool end_stream(void *state, struct tp_error *err TP_UNUSED)
{
    struct gathering *gathering = state;

    tp_fdo_count_traces(&gathering->traces);
    tp_fdo_merge(&gathering->export->counts, &gathering->counts);
    return true;
}

struct tp_stage tp_fdo_stage(struct tp_fdo_export *export)
{
    return (struct tp_stage){
        .context = export,
        .state_size = sizeof(struct gathering),
        .keeps = TP_KINDS(MAPPING) | TP_KINDS(THREAD) | TP_KINDS(ETM_CHUNK) | TP_KINDS(ETM_BLOCK),
        .open = open_stream,
        .handlers =
            {
                [TP_KIND_ETM_ELEMENT] = on_elements,
                [TP_KIND_ETM_SUMMARY] = on_summary,
                [TP_KIND_MMAP] = on_memory,
                [TP_KIND_PROCESS_CHANGE] = on_memory,
                [TP_KIND_RAW_SAMPLE] = on_samples,
                [TP_KIND_ETM_DATA] = on_other,
                [TP_KIND_CALLSITE] = on_other,
            },
        .end = end_stream,
        .close = close_stream,
    };
}
