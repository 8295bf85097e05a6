/* Finds the state that took most of each thread's time in each bucket. */
#include "sinks/flame/flame.h"

struct thread_bucket {
    uint32_t thread;
    uint16_t bucket;
    int64_t times[TP_STATE_COUNT];
};

static int compare_thread_buckets(const void *left, const void *right)
{
    const struct thread_bucket *a = left, *b = right;

    return TP_COMPARE(tp_pair(a->thread, a->bucket), tp_pair(b->thread, b->bucket));
}

static void add_to_runs(struct tp_flame *flame, const struct thread_bucket *sum)
{
    struct tp_flame_run *latest = flame->state_runs.count > 0 ? &TP_LAST(&flame->state_runs) : NULL;
    uint8_t longest = 0;

    for (int state = 1; state < TP_STATE_COUNT; state++) {
        if (sum->times[state] > sum->times[longest])
            longest = (uint8_t)state;
    }
    if (latest != NULL && latest->thread == sum->thread && latest->state == longest &&
        latest->first + latest->length == sum->bucket)
        latest->length++;
    else
        TP_PUSH(&flame->state_runs, (struct tp_flame_run){sum->thread, sum->bucket, 1, longest});
}

void tp_flame_add_states(struct tp_flame *flame, const struct tp_profile *profile,
                         const uint32_t *thread_ids)
{
    TP_VEC(struct thread_bucket) sums = {0};
    struct tp_map numbers = {0};

    for (size_t i = 0; i < profile->states.count; i++) {
        const struct tp_state_cell *cell = &profile->states.items[i];

        if (thread_ids[cell->thread] == 0 || cell->bucket == TP_NO_BUCKET || cell->time <= 0)
            continue;

        uint32_t thread = thread_ids[cell->thread] - 1;
        uint32_t number = tp_map_number(&numbers, tp_pair(thread, cell->bucket));

        TP_EXTEND(&sums, number);

        struct thread_bucket *sum = &sums.items[number - 1];

        sum->thread = thread;
        sum->bucket = cell->bucket;
        sum->times[cell->state] = tp_sum(sum->times[cell->state], cell->time);
    }
    TP_SORT(&sums, compare_thread_buckets);
    for (size_t i = 0; i < sums.count; i++)
        add_to_runs(flame, &sums.items[i]);
    tp_map_deinit(&numbers);
    free(sums.items);
}
