#include "sources/perf/wait_totals.h"

#include "sources/common/tasks.h"
#include "sources/perf/order.h"
#include "sources/perf/reader.h"

#define SORTER_MEMORY (TP_MIB / 2)

struct survey {
    const struct tp_perf_attrs *attrs;
    struct tp_sorter *by_thread; /* each thread's forks, names and exits, and then its totals */
    uint64_t exit_count;
};

static bool survey_record(void *context, const struct tp_perf_record *record,
                          TP_UNUSED struct tp_error *err)
{
    struct survey *survey = context;
    struct tp_cursor body = record->body;

    if (record->type == TP_PERF_SAMPLE && tp_perf_is_wait_total(survey->attrs, record)) {
        tp_perf_sort_record(survey->by_thread, tp_pair((uint32_t)record->tid, 1), record);
    } else if (record->type == TP_PERF_FORK || record->type == TP_PERF_EXIT ||
               record->type == TP_PERF_COMM) {
        tp_skip(&body, sizeof(uint32_t) * (record->type == TP_PERF_COMM ? 1 : 2)); /* pids */
        tp_perf_sort_record(survey->by_thread, tp_pair(tp_u32(&body), 0), record);
        survey->exit_count += record->type == TP_PERF_EXIT;
    }
    return true;
}

/* A tid can be used again after an exit, so only its last record tells whether it has ended. */
static void sort_by_exit(struct tp_sorter *by_thread, struct tp_sorter *by_exit)
{
    struct tp_perf_record last = {0};
    uint64_t last_key = 0;
    struct tp_sorted item;

    while (tp_sorter_next(by_thread, &item)) {
        struct tp_perf_record record;

        tp_perf_load_record(&record, item.bytes);
        if (record.type == TP_PERF_SAMPLE) {
            bool has_ended = item.key == last_key + 1 && last.type == TP_PERF_EXIT && last.time > 0;

            tp_perf_sort_record(by_exit, has_ended ? last.time : UINT64_MAX, &record);
        } else if (item.key != last_key || record.time >= last.time) {
            last = record;
            last_key = item.key;
        }
    }
}

bool tp_perf_move_wait_totals(struct tp_perf_wait_totals *totals,
                              struct tp_perf_container *container, struct tp_error *err)
{
    struct survey survey = {.attrs = &container->recording.attrs,
                            .by_thread = tp_sorter_create(SORTER_MEMORY)};
    struct tp_losses repeated_later = {0};
    size_t fact_count = container->recording.facts.count;
    bool ok = tp_perf_read_records(container, &repeated_later, survey_record, &survey, err);

    container->recording.facts.count = fact_count; /* the main pass adds these facts again */
    if (ok && survey.exit_count > TP_EXITS_BEFORE_POOLING) {
        totals->by_exit = tp_sorter_create(SORTER_MEMORY);
        sort_by_exit(survey.by_thread, totals->by_exit);
        ok = tp_sorter_check(survey.by_thread, err);
    }
    tp_sorter_destroy(survey.by_thread);
    tp_losses_deinit(&repeated_later);
    return ok;
}

bool tp_perf_take_wait_total(struct tp_perf_wait_totals *totals, uint64_t time,
                             struct tp_perf_record *sample)
{
    if (!totals->has_next && totals->by_exit != NULL)
        totals->has_next = tp_sorter_next(totals->by_exit, &totals->next);
    if (!totals->has_next || totals->next.key > time)
        return false;
    totals->has_next = false;
    tp_perf_load_record(sample, totals->next.bytes);
    return true;
}
