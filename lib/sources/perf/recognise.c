#include "sources/perf/recognise.h"

#include "catalog/entries.h"
#include "sources/perf/reader.h"

/* If the samples hold no stack bytes, the pipeline can leave out frame-unwind. */
static const struct tp_format without_unwinding = {
    .tool = "perf-tokenize",
    .pools = true,
    .resolving = "jit-resolve frame-intern frame-symbolize",
};

static bool is_opening_record(void *context TP_UNUSED, const struct tp_perf_record *record,
                              struct tp_error *err TP_UNUSED)
{
    return record->type != TP_PERF_AUXTRACE_INFO && record->type != TP_PERF_SAMPLE &&
           record->type != TP_PERF_FINISHED_ROUND;
}

static bool has_etm_trace(struct tp_source *source)
{
    struct tp_perf_container container = {0};
    struct tp_losses losses = {0};
    struct tp_error unused = {0};
    bool stopped = tp_perf_skip_to_records(&container, source) &&
                   !tp_perf_read_records(&container, &losses, is_opening_record, NULL, &unused);
    bool holds_etm = container.has_branch_lists ||
                     (stopped && container.recording.aux_kind == TP_PERF_AUX_CORESIGHT);

    tp_losses_deinit(&losses);
    tp_perf_close(&container);
    return holds_etm;
}

const struct tp_format *tp_perf_variant(struct tp_source *source)
{
    bool may_need_unwinding = tp_perf_may_need_unwinding(source);

    if (has_etm_trace(source))
        return &tp_etm_format;
    return may_need_unwinding ? &tp_perf_format : &without_unwinding;
}
