#include "sources/perf/repeats.h"

#include "base/sum.h"

enum { SLOT_COUNT = 8192 };

struct tp_perf_repeat {
    uint64_t ip;
    uint32_t attr;
    uint32_t thread_id; /* 0 if the slot is free */
    struct tp_task_id task;
    int64_t count;
    int64_t weight;
    bool is_listed; /* in `unwritten` */
};

static void write_sum(struct tp_perf_samples *samples, struct tp_perf_repeat *repeat)
{
    struct tp_perf_timeline *timeline = &samples->system->timeline;

    if (repeat->count == 0)
        return;
    tp_perf_note_event(timeline, timeline->now);
    tp_put_raw_sample(timeline->out, &(struct tp_raw_sample){
                                         .ts = (int64_t)timeline->now,
                                         .pid = repeat->task.pid,
                                         .tid = repeat->task.tid,
                                         .thread_id = repeat->thread_id,
                                         .event_id = samples->events.items[repeat->attr].id,
                                         .weight = repeat->weight,
                                         .cpu = -1,
                                         .mode = TP_RAW_SAMPLE_KERNEL,
                                         .pcs = {&repeat->ip, 1},
                                         .kernel_pcs = 1,
                                         .adjusted = samples->system->recording->chains_adjusted,
                                         .extra_count = repeat->count - 1,
                                     });
    repeat->count = repeat->weight = 0;
}

static bool has_only_address(const struct tp_perf_sample *sample)
{
    return (sample->chain.left | sample->counters.left | sample->branches.left |
            sample->registers.left | sample->stack.left) == 0;
}

/* Samples of other events divide running time between stacks, for which their times are needed. */
static bool can_be_summed(const struct tp_perf_recording *recording, uint32_t index)
{
    const struct tp_perf_attr *attr = &recording->attrs.list.items[index];

    return (tp_perf_is_tracepoint(attr) || tp_perf_samples_at_switch(attr)) &&
           attr->sample_type & TP_PERF_HAS_IP && !recording->traces_off_cpu;
}

bool tp_perf_sum_repeat(struct tp_perf_repeats *repeats, const struct tp_perf_record *record,
                        const struct tp_perf_sample *sample)
{
    struct tp_perf_samples *samples = repeats->samples;
    struct tp_perf_system *system = samples->system;

    if (!has_only_address(sample) || tp_perf_mode_of(record) != TP_PERF_MODE_KERNEL)
        return false;
    if (repeats->slots == NULL)
        repeats->slots = tp_alloc(SLOT_COUNT, sizeof *repeats->slots);

    struct tp_task_id task = {record->pid, record->tid};
    uint32_t thread_id = tp_task_row(&system->tasks, task);
    uint32_t index = (tp_hash_u64(sample->ip + record->attr) + thread_id) % SLOT_COUNT;
    struct tp_perf_repeat *repeat = &repeats->slots[index];

    if (repeat->thread_id != thread_id || repeat->ip != sample->ip ||
        repeat->attr != record->attr) {
        if (!can_be_summed(system->recording, record->attr))
            return false;
        write_sum(samples, repeat);
        repeat->thread_id = thread_id;
        repeat->ip = sample->ip;
        repeat->attr = record->attr;
        return false;
    }

    bool has_weight = samples->events.items[record->attr].has_weight;

    if (!repeat->is_listed)
        TP_PUSH(&repeats->unwritten, index);
    repeat->is_listed = true;
    repeat->task = task;
    repeat->count++;
    repeat->weight =
        tp_sum(repeat->weight, has_weight ? (int64_t)TP_MIN(sample->period, INT64_MAX) : 1);
    samples->count++;
    samples->first_time = TP_MIN(samples->first_time, record->time);
    samples->last_time = TP_MAX(samples->last_time, record->time);
    tp_perf_note_event(&system->timeline, record->time);
    return true;
}

void tp_perf_write_repeats(struct tp_perf_repeats *repeats)
{
    for (size_t i = 0; i < repeats->unwritten.count; i++) {
        struct tp_perf_repeat *repeat = &repeats->slots[repeats->unwritten.items[i]];

        write_sum(repeats->samples, repeat);
        repeat->is_listed = false;
    }
    repeats->unwritten.count = 0;
}

void tp_perf_repeats_deinit(struct tp_perf_repeats *repeats)
{
    free(repeats->slots);
    free(repeats->unwritten.items);
}
