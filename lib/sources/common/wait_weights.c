#include "sources/common/wait_weights.h"

#include <string.h>

static const struct tp_cause endless_wait = {
    .name = "perf_endless_wait",
    .severity = TP_NOTE,
    .message = "{#off-CPU sample} {has|have} no weight: the thread did not run again before the "
               "recording ended.",
};

static void end_wait(struct tp_wait_weights *weights, uint32_t tid, uint64_t number, uint64_t time)
{
    uint64_t start = tp_map_get(&weights->times, tid);
    uint64_t duration = time - TP_MIN(start, time);

    tp_sorter_add(weights->durations, number, &duration, sizeof duration);
}

void tp_note_running(struct tp_wait_weights *weights, int32_t tid, uint64_t time)
{
    uint64_t number = tp_map_get(&weights->numbers, (uint32_t)tid);

    if (number == 0)
        return;
    end_wait(weights, (uint32_t)tid, number, time);
    tp_map_set(&weights->numbers, (uint32_t)tid, 0);
}

void tp_note_switch_sample(struct tp_wait_weights *weights, int32_t tid, uint64_t time)
{
    if (weights->durations == NULL)
        weights->durations = tp_sorter_create(TP_SORTER_MEMORY / 4);
    tp_note_running(weights, tid, time);
    tp_map_set(&weights->numbers, (uint32_t)tid, ++weights->noted_count);
    tp_map_set(&weights->times, (uint32_t)tid, time);
}

void tp_note_lost_records(struct tp_wait_weights *weights, uint64_t time)
{
    const struct tp_map_entry *waiting;

    for (size_t position = 0; (waiting = tp_map_next(&weights->numbers, &position)) != NULL;)
        end_wait(weights, (uint32_t)waiting->key, waiting->value, time);
    tp_map_deinit(&weights->numbers);
}

uint64_t tp_take_wait_weight(struct tp_wait_weights *weights, struct tp_losses *losses)
{
    uint64_t nanoseconds = 0;

    if (weights->taken_count++ == 0 && weights->durations != NULL)
        weights->has_next = tp_sorter_next(weights->durations, &weights->next);
    if (!weights->has_next || weights->next.key != weights->taken_count) {
        tp_lose(losses, &endless_wait, 1);
        return 0;
    }
    memcpy(&nanoseconds, weights->next.bytes, sizeof nanoseconds);
    weights->has_next = tp_sorter_next(weights->durations, &weights->next);
    return nanoseconds;
}

bool tp_check_wait_weights(const struct tp_wait_weights *weights, struct tp_error *err)
{
    return weights->durations == NULL || tp_sorter_check(weights->durations, err);
}

void tp_wait_weights_deinit(struct tp_wait_weights *weights)
{
    tp_sorter_destroy(weights->durations);
    tp_map_deinit(&weights->numbers);
    tp_map_deinit(&weights->times);
}
