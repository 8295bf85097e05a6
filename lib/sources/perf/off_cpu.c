#include "sources/perf/off_cpu.h"

#include "base/text.h"
#include "sources/perf/reader.h"

struct survey {
    const struct tp_perf_recording *recording;
    struct tp_sorter *durations;
    uint64_t sample_count;

    /* For each tid that is waiting: the number of its sample, from 1, and when that was taken. */
    struct tp_map numbers;
    struct tp_map times;
};

bool tp_perf_is_off_cpu(const struct tp_perf_recording *recording, uint32_t attr)
{
    const char *name = recording->attrs.list.items[attr].name;

    return recording->traces_off_cpu && name != NULL && tp_equal(name, "sched:sched_switch");
}

static bool shows_thread_running(const struct tp_perf_record *record)
{
    if (record->type == TP_PERF_SWITCH || record->type == TP_PERF_SWITCH_CPU_WIDE)
        return (record->misc & TP_PERF_MISC_SWITCH_OUT) == 0;
    return record->type == TP_PERF_SAMPLE;
}

static bool note_running(void *context, const struct tp_perf_record *record,
                         TP_UNUSED struct tp_error *err)
{
    struct survey *survey = context;

    if (!shows_thread_running(record))
        return true;

    uint32_t tid = (uint32_t)record->tid;
    uint64_t number = tp_map_get(&survey->numbers, tid);
    bool stops =
        record->type == TP_PERF_SAMPLE && tp_perf_is_off_cpu(survey->recording, record->attr);

    if (number != 0) {
        uint64_t start = tp_map_get(&survey->times, tid);
        uint64_t duration = record->time - TP_MIN(start, record->time);

        tp_sorter_add(survey->durations, number, &duration, sizeof duration);
    }
    tp_map_set(&survey->numbers, tid, stops ? ++survey->sample_count : 0);
    tp_map_set(&survey->times, tid, stops ? record->time : 0);
    return true;
}

bool tp_perf_measure_waits(struct tp_perf_waits *waits, struct tp_perf_container *container,
                           struct tp_error *err)
{
    struct survey survey = {
        .recording = &container->recording,
        .durations = waits->durations = tp_sorter_create(TP_SORTER_MEMORY / 4),
    };
    struct tp_losses repeated_later = {0};
    bool ok = tp_perf_read_records(container, &repeated_later, note_running, &survey, err);

    waits->has_next = ok && tp_sorter_next(waits->durations, &waits->next);
    tp_losses_deinit(&repeated_later);
    tp_map_deinit(&survey.numbers);
    tp_map_deinit(&survey.times);
    return ok;
}

bool tp_perf_next_wait(struct tp_perf_waits *waits, uint64_t *nanoseconds)
{
    waits->sample_count++;
    if (!waits->has_next || waits->next.key != waits->sample_count)
        return false;
    memcpy(nanoseconds, waits->next.bytes, sizeof *nanoseconds);
    waits->has_next = tp_sorter_next(waits->durations, &waits->next);
    return true;
}

bool tp_perf_check_waits(const struct tp_perf_waits *waits, struct tp_error *err)
{
    return waits->durations == NULL || tp_sorter_check(waits->durations, err);
}

void tp_perf_waits_deinit(struct tp_perf_waits *waits)
{
    tp_sorter_destroy(waits->durations);
}
