#include "sources/perfetto/weights.h"

enum pass { PREVIEW, WEIGHING, PASS_COUNT };

struct tp_perfetto_latest_reading {
    struct {
        bool exists;
        uint64_t ts;
        uint64_t count;
    } of[PASS_COUNT];
    uint64_t period; /* the increase of the latest sample that came on time; 0 if none has */
};

/* The increases of a counter's samples that came on time. */
struct tp_perfetto_period_sum {
    uint64_t total;
    uint64_t count;
};

/* What happened on a CPU between two samples. */
struct step {
    struct tp_perfetto_latest_reading *latest;
    uint64_t increase;
    uint64_t elapsed; /* 0 for the CPU's first sample */
    bool is_on_time;  /* it came too soon for another sample to fit before it */
};

/* A margin of 50% allows for jitter, and is still less than one more sample. */
static bool is_well_over(uint64_t value, uint64_t expected)
{
    return value > expected && value - expected > expected / 2;
}

static struct step advance(struct tp_perfetto_weights *weights, enum pass pass,
                           struct tp_perfetto_reading reading)
{
    uint32_t number =
        tp_map_number(&weights->numbers, tp_pair(reading.counter, (uint32_t)reading.cpu));

    TP_EXTEND(&weights->latest, number);
    TP_EXTEND(&weights->sums, (size_t)reading.counter + 1);

    struct tp_perfetto_latest_reading *latest = &weights->latest.items[number - 1];
    uint64_t before = latest->of[pass].count;
    struct step step = {.latest = latest,
                        .increase =
                            reading.count >= before ? reading.count - before : reading.count};

    if (latest->of[pass].exists) {
        step.elapsed = reading.ts - latest->of[pass].ts;
        step.is_on_time = !is_well_over(step.elapsed, reading.interval);
    }
    latest->of[pass].exists = true;
    latest->of[pass].ts = reading.ts;
    latest->of[pass].count = reading.count;
    return step;
}

void tp_perfetto_preview_reading(struct tp_perfetto_weights *weights,
                                 struct tp_perfetto_reading reading)
{
    if (reading.interval == 0)
        return;

    struct step step = advance(weights, PREVIEW, reading);

    if (step.is_on_time) {
        weights->sums.items[reading.counter].total += step.increase;
        weights->sums.items[reading.counter].count++;
    }
}

/* The trace does not give the period that the kernel chose, but that changes slowly, so an earlier
 * one is used. If the counter ran faster than that during the gap, the kernel raised the period to
 * match. */
static uint64_t estimate_period(const struct tp_perfetto_weights *weights,
                                struct tp_perfetto_reading reading, struct step step)
{
    const struct tp_perfetto_period_sum *sum = &weights->sums.items[reading.counter];
    uint64_t period = step.latest->period;

    if (period == 0 && sum->count > 0)
        period = sum->total / sum->count;
    if (step.elapsed == 0)
        return period;

    double intervals = (double)step.elapsed / (double)reading.interval;

    return TP_MAX(period, (uint64_t)((double)step.increase / intervals));
}

struct tp_perfetto_weight tp_perfetto_weigh(struct tp_perfetto_weights *weights,
                                            struct tp_perfetto_reading reading)
{
    struct step step = advance(weights, WEIGHING, reading);
    uint64_t period = reading.period;

    if (reading.interval != 0 && step.is_on_time)
        step.latest->period = step.increase;
    else if (reading.interval != 0)
        period = estimate_period(weights, reading, step);

    bool follows_gap = period != 0 && is_well_over(step.increase, period);

    return (struct tp_perfetto_weight){.increase = step.increase,
                                       .own = follows_gap ? period : step.increase};
}

void tp_perfetto_weights_deinit(struct tp_perfetto_weights *weights)
{
    tp_map_deinit(&weights->numbers);
    free(weights->latest.items);
    free(weights->sums.items);
}
