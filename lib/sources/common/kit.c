#include "sources/common/kit.h"

#include "model/thread_states.h"
#include "stream/warning.h"

const struct tp_cause tp_lost_samples = {
    .name = "perf_cpu_lost_records",
    .severity = TP_WARNING,
    .message = "{#sample} {was|were} lost while recording. Record with a larger buffer or a "
               "lower frequency.",
};

void tp_kit_init(struct tp_kit *kit, size_t memory, struct tp_losses *losses)
{
    *kit = (struct tp_kit){
        .losses = losses,
        .timeline = {.losses = losses,
                     .items = tp_sorter_create(memory),
                     .start = INT64_MAX,
                     .first_frame = INT64_MAX},
        .slices = {.threads = &kit->threads, .timeline = &kit->timeline, .losses = losses},
        .sched = {.slices = &kit->slices},
        .counters = {.threads = &kit->threads, .timeline = &kit->timeline},
    };
}

void tp_kit_deinit(struct tp_kit *kit)
{
    tp_threads_deinit(&kit->threads);
    tp_sorter_destroy(kit->timeline.items);
    tp_slices_deinit(&kit->slices);
    tp_sched_deinit(&kit->sched);
    tp_counters_deinit(&kit->counters);
    tp_launches_deinit(&kit->launches);
}

bool tp_kit_fail_as_empty(const struct tp_kit *kit, const char *cause, struct tp_error *err)
{
    struct tp_buffer warnings = {0};

    for (size_t i = 0; i < kit->losses->list.count; i++) {
        const struct tp_loss *loss = &kit->losses->list.items[i];
        struct tp_loss_counter counter = {.cause = *loss->cause,
                                          .detail = loss->detail != NULL ? loss->detail : "",
                                          .count = loss->count,
                                          .total = loss->total};

        if (loss->cause->severity != TP_WARNING)
            continue;
        tp_append_string(&warnings, warnings.size == 0 ? "; " : " ");
        tp_append_warning(&warnings, &counter);
    }
    tp_error_set(err, "%s%s", cause, tp_buffer_string(&warnings));
    tp_buffer_deinit(&warnings);
    return false;
}

bool tp_kit_end_input(struct tp_kit *kit, struct tp_error *err)
{
    tp_name_tasks(&kit->sched);
    if (!tp_sorter_check(kit->timeline.items, err))
        return false;
    return !kit->slices.has_losses || tp_find_open_slices(&kit->slices, err);
}

bool tp_kit_write(struct tp_kit *kit, tp_item_writer *write_item, void *context,
                  struct tp_writer *out, struct tp_error *err)
{
    struct tp_source_timeline *timeline = &kit->timeline;
    struct tp_sorted sorted;

    if (timeline->start == INT64_MAX) {
        timeline->start = timeline->first_frame;
        timeline->recording_end = TP_MAX(timeline->recording_end, timeline->last_frame);
    }
    timeline->start -= kit->time_offset;
    timeline->recording_end -= kit->time_offset;
    tp_put_span(out, &(struct tp_span){timeline->start, timeline->recording_end});
    if (!kit->sched.has_switches)
        tp_put_fact(out, &(struct tp_fact){TP_SWITCHES_FACT, "no"});
    tp_write_launches(&kit->launches, timeline, out);
    tp_define_slices(&kit->slices, out);
    while (tp_sorter_next(timeline->items, &sorted)) {
        struct tp_cursor item = tp_cursor_over(sorted.bytes, sorted.size);
        int64_t ts = tp_time_of_key(sorted.key) - kit->time_offset;

        tp_advance_slices(&kit->slices, ts, out);
        if (sorted.bytes[0] == TP_ITEM_SLICE)
            tp_write_slice(&kit->slices, ts, &sorted, out);
        else if (sorted.bytes[0] == TP_ITEM_STOP)
            tp_write_stop(&kit->slices, ts, item, out);
        else if (sorted.bytes[0] == TP_ITEM_SCHED || sorted.bytes[0] == TP_ITEM_SCHED_STOP)
            tp_write_sched(&kit->sched, ts, item, out);
        else if (sorted.bytes[0] == TP_ITEM_COUNTER)
            tp_write_counter(&kit->counters, ts, item, out);
        else
            write_item(context, ts, item, out);
    }
    tp_advance_slices(&kit->slices, INT64_MAX, out);
    tp_finish_slices(&kit->slices, out);
    tp_set_loss_totals(kit->losses, "event", timeline->count + timeline->skipped_count);
    tp_set_loss_totals(kit->losses, "slice", kit->slices.count);
    tp_set_loss_totals(kit->losses, "atrace marker", kit->marker_count);
    return tp_sorter_check(timeline->items, err);
}
