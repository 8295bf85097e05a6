#include "sources/perf_script/timeline.h"

#include "base/text.h"

static const struct tp_cause chain_cut = {
    .name = "perf_chain_cut",
    .severity = TP_WARNING,
    .message = "{#stack} reached perf's limit on frames, so any outer callers are missing. Raise "
               "kernel.perf_event_max_stack, and perf script's --max-stack.",
};

static bool ends_in_loop(const struct tp_script_frames *frames)
{
    const uint32_t *stack = frames->stack.items;
    const struct tp_named_frame *locations = frames->locations.items;
    size_t last = frames->stack.count - 1;
    size_t first = last;

    while (first > 0 && stack[first - 1] == stack[last])
        first--;
    return first > 0 && first < last &&
           tp_is_chain_loop(locations[stack[first - 1]].pc, locations[stack[last]].pc);
}

void tp_add_script_item(struct tp_script_timeline *timeline, const struct tp_script_item *item)
{
    struct tp_script_frames *frames = &timeline->frames;

    tp_end_script_chain(frames);
    if (tp_is_longest_yet(&timeline->longest, frames->stack.count) && !ends_in_loop(frames))
        tp_add_longest_chain(&timeline->longest, frames->stack.count);

    size_t stack_size = frames->stack.count * sizeof *frames->stack.items;
    uint8_t *bytes =
        tp_sorter_reserve(timeline->items, (uint64_t)item->time, sizeof *item + stack_size);

    memcpy(bytes, item, sizeof *item);
    if (stack_size > 0)
        memcpy(bytes + sizeof *item, frames->stack.items, stack_size);
    tp_note_script_action(&timeline->scheduler, item);

    /* perf gives the time 0 to the records that it synthesises for what existed before the
     * recording. */
    if (item->has_time && (item->time != 0 || item->event != 0)) {
        timeline->span.start =
            timeline->has_times ? TP_MIN(timeline->span.start, item->time) : item->time;
        timeline->span.end = TP_MAX(timeline->span.end, item->time);
        timeline->has_times = true;
    }
}

/* Tells whether the name is `event`, with or without modifiers such as `:u` or `/period=1/`. */
static bool is_event(const char *name, const char *event)
{
    return tp_starts_with(name, event) && strchr(":/", name[strlen(event)]) != NULL;
}

static const struct tp_event *event_of(struct tp_script_timeline *timeline,
                                       const struct tp_script_item *item)
{
    TP_EXTEND(&timeline->events, item->event);

    struct tp_event *event = &timeline->events.items[item->event - 1];
    const char *name = tp_interned(&timeline->event_names, item->event);

    if (event->id != 0)
        return event;

    bool counts_time = is_event(name, "cpu-clock") || is_event(name, "task-clock") ||
                       is_event(name, "offcpu-time");

    *event = (struct tp_event){
        .name = name[0] != '\0' ? name : "samples",
        .type = TP_EVENT_SAMPLES,
        .unit = item->has_period && counts_time ? "nanoseconds" : "",
        .has_weight = item->has_period,
        .at_switch = is_event(name, "sched:sched_switch") || is_event(name, "sched_switch") ||
                     is_event(name, "context-switches") || is_event(name, "cs"),
    };
    event->id = tp_define_event(timeline->frames.out, event);
    return event;
}

static void write_sample(struct tp_script_timeline *timeline, const struct tp_script_item *item,
                         const struct tp_thread *thread, struct tp_cursor stack)
{
    const struct tp_event *event = event_of(timeline, item);
    struct tp_raw_sample sample = {.ts = item->time,
                                   .pid = thread->pid,
                                   .tid = thread->tid,
                                   .thread_id = thread->id,
                                   .event_id = event->id,
                                   .weight =
                                       item->has_period && event->has_weight ? item->period : 1,
                                   .cpu = item->cpu,
                                   .adjusted = true};

    tp_begin_named_stack(&timeline->stack, &sample, stack.left / sizeof(uint32_t));
    for (size_t i = 0; i < sample.pcs.count; i++)
        tp_set_named_frame(&timeline->stack, &sample, i,
                           timeline->frames.locations.items[tp_u32(&stack)]);
    if (sample.pcs.count > 0)
        sample.mode = sample.kernel_pcs > 0 ? TP_RAW_SAMPLE_KERNEL : TP_RAW_SAMPLE_USER;
    tp_put_raw_sample(timeline->frames.out, &sample);
}

bool tp_write_script_items(struct tp_script_timeline *timeline, struct tp_losses *losses,
                           struct tp_error *err)
{
    struct tp_writer *out = timeline->frames.out;
    bool has_switches =
        timeline->has_times && tp_begin_script_schedule(&timeline->scheduler, losses);
    struct tp_sorted sorted;
    struct tp_script_item item;

    tp_lose(losses, &chain_cut, tp_cut_chain_count(&timeline->longest, TP_DEFAULT_MAX_STACK));
    tp_parse_script_tasks(&timeline->scheduler.tasks, timeline->has_times);
    if (timeline->has_times)
        tp_put_span(out, &timeline->span);
    while (tp_sorter_next(timeline->items, &sorted)) {
        struct tp_cursor stack = tp_cursor_over(sorted.bytes, sorted.size);

        memcpy(&item, tp_take(&stack, sizeof item), sizeof item);

        bool is_sched = item.action != TP_SCRIPT_SAMPLE && item.has_time && has_switches;

        if (item.has_time != timeline->has_times || (item.event == 0 && !is_sched))
            continue;

        const struct tp_thread *thread =
            tp_script_thread(&timeline->scheduler.tasks, item.task, item.time);

        if (item.event != 0)
            write_sample(timeline, &item, thread, stack);
        if (is_sched)
            tp_write_script_action(&timeline->scheduler, &item, thread);
    }
    return tp_sorter_check(timeline->items, err);
}

void tp_script_timeline_deinit(struct tp_script_timeline *timeline)
{
    tp_sorter_destroy(timeline->items);
    tp_script_frames_deinit(&timeline->frames);
    tp_interner_deinit(&timeline->event_names);
    tp_script_scheduler_deinit(&timeline->scheduler);
    free(timeline->events.items);
    tp_named_stack_deinit(&timeline->stack);
}
