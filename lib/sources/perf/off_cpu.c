#include "sources/perf/off_cpu.h"

#include "base/text.h"
#include "sources/perf/gaps.h"
#include "sources/perf/reader.h"

struct survey {
    const struct tp_perf_recording *recording;
    struct tp_wait_weights *weights;
    struct tp_perf_gaps gaps;
};

bool tp_perf_is_off_cpu(const struct tp_perf_recording *recording, uint32_t attr)
{
    const char *name = recording->attrs.list.items[attr].name;

    return recording->traces_off_cpu && name != NULL && tp_equal(name, TP_SWITCH_TRACEPOINT);
}

static bool survey_record(void *context, const struct tp_perf_record *record,
                          TP_UNUSED struct tp_error *err)
{
    struct survey *survey = context;
    bool is_sample = record->type == TP_PERF_SAMPLE;

    if (record->type == TP_PERF_LOST)
        tp_note_lost_records(survey->weights, tp_perf_gap_start(&survey->gaps, record));
    tp_perf_gaps_note(&survey->gaps, record);
    if (is_sample && tp_perf_is_off_cpu(survey->recording, record->attr))
        tp_note_switch_sample(survey->weights, record->tid, record->time);
    else if (is_sample || (tp_perf_is_switch(record) && !(record->misc & TP_PERF_MISC_SWITCH_OUT)))
        tp_note_running(survey->weights, record->tid, record->time);
    return true;
}

bool tp_perf_measure_waits(struct tp_wait_weights *weights, struct tp_perf_container *container,
                           struct tp_error *err)
{
    struct survey survey = {.recording = &container->recording, .weights = weights};
    struct tp_losses repeated_later = {0};
    bool ok = tp_perf_read_records(container, &repeated_later, survey_record, &survey, err);

    tp_perf_gaps_deinit(&survey.gaps);
    tp_losses_deinit(&repeated_later);
    return ok;
}
