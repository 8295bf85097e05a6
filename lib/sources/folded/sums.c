#include "sources/folded/sums.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "model/fractions.h"

/* Nearly all files get the same scale, so that their weights can be compared. */
enum { USUAL_SCALE = 1000000, SCALE_STEP = 1000 };

#define LARGEST_SCALE 1000000000000000000u
#define LARGEST_TOTAL 1e17 /* leaves room to add files together */
#define TOLERATED_ERROR 1e-4

static const struct tp_cause rounded_weight = {
    .name = "folded_rounded_weight",
    .severity = TP_WARNING,
    .message =
        "{#weight} had a fraction and {was|were} rounded. A larger --scale keeps more digits.",
};

static const struct tp_cause scaled_weights = {
    .name = "folded_scaled_weights",
    .severity = TP_NOTE,
    .message = "all weights were multiplied {detail}, because some have fractions.",
    .uncounted = true,
};

void tp_folded_sums_deinit(struct tp_folded_sums *sums)
{
    free(sums->cells.items);
    free(sums->others.items);
}

static struct tp_folded_weight sum_at(const struct tp_folded_sums *sums, size_t callsite)
{
    int32_t cell = sums->cells.items[callsite];

    return cell < 0 ? sums->others.items[-cell - 1]
                    : (struct tp_folded_weight){.whole = cell - (cell > 0)};
}

bool tp_add_folded_weight(struct tp_folded_sums *sums, uint32_t callsite,
                          struct tp_folded_weight weight)
{
    TP_EXTEND(&sums->cells, (size_t)callsite + 1);

    int32_t *cell = &sums->cells.items[callsite];
    struct tp_folded_weight sum = sum_at(sums, callsite);

    sum.fraction += weight.fraction;
    if (__builtin_add_overflow(sum.whole, weight.whole, &sum.whole))
        return false;
    if (*cell < 0) {
        sums->others.items[-*cell - 1] = sum;
    } else if (sum.fraction == 0 && sum.whole >= 0 && sum.whole < INT32_MAX) {
        *cell = (int32_t)sum.whole + 1;
    } else {
        TP_PUSH(&sums->others, sum);
        *cell = -(int32_t)sums->others.count;
    }
    return true;
}

struct rounding {
    double total; /* before scaling */
    double error; /* likewise */
    uint64_t count;
};

static struct rounding rounding_at(const struct tp_folded_sums *sums, uint64_t scale)
{
    const double slack = 1e-12; /* 0.07 * 100 is not quite 7 */
    struct rounding rounding = {0};

    for (size_t i = 0; i < sums->cells.count; i++) {
        struct tp_folded_weight weight = sum_at(sums, i);
        double size = fabs((double)weight.whole + weight.fraction);
        double scaled = weight.fraction * (double)scale;
        double error = fabs(scaled - round(scaled)) / (double)scale;

        rounding.total += size;
        rounding.error += error;
        rounding.count += error > size * slack;
    }
    return rounding;
}

static uint64_t choose_scale(const struct tp_folded_sums *sums)
{
    struct rounding unscaled = rounding_at(sums, 1);
    uint64_t scale = unscaled.count > 0 ? USUAL_SCALE : 1;

    while (scale > 1 && unscaled.total * (double)scale > LARGEST_TOTAL)
        scale /= SCALE_STEP;
    while (scale > 1 && scale < LARGEST_SCALE &&
           rounding_at(sums, scale).error > unscaled.total * TOLERATED_ERROR)
        scale *= SCALE_STEP;
    return scale;
}

static bool scale_weight(struct tp_folded_weight weight, uint64_t scale, int64_t *scaled)
{
    double fraction = weight.fraction * (double)scale;

    return fabs(fraction) < (double)INT64_MAX &&
           !__builtin_mul_overflow(weight.whole, scale, scaled) &&
           !__builtin_add_overflow(*scaled, llround(fraction), scaled);
}

bool tp_write_folded_sums(const struct tp_folded_sums *sums, uint64_t scale, struct tp_writer *out,
                          struct tp_losses *losses, struct tp_error *err)
{
    char unit[sizeof TP_FRACTION_UNIT "18446744073709551615"] = "";

    if (scale != 0) {
        tp_lose(losses, &rounded_weight, rounding_at(sums, scale).count);
    } else if ((scale = choose_scale(sums)) > 1) {
        struct rounding rounding = rounding_at(sums, scale);

        if (rounding.error > rounding.total * TOLERATED_ERROR)
            return tp_fail(err, "the weights are too small to keep; multiply them first");
        snprintf(unit, sizeof unit, TP_FRACTION_UNIT "%" PRIu64, scale);
        tp_lose_because(losses, &scaled_weights, 1, "by %" PRIu64, scale);
    }

    struct tp_event event = {.name = "samples", .type = TP_EVENT_SAMPLES, .unit = unit};
    struct tp_total total = {.event_id = tp_define_event(out, &event)};
    uint64_t stacks = 0;

    for (; total.callsite < sums->cells.count; total.callsite++) {
        if (sums->cells.items[total.callsite] == 0)
            continue;
        if (!scale_weight(sum_at(sums, total.callsite), scale, &total.weight))
            return tp_fail(err, "a weight times %" PRIu64 " does not fit in 64 bits", scale);
        total.count = total.weight;
        tp_put_total(out, &total);
        stacks++;
    }
    tp_loss_out_of(losses, &rounded_weight, stacks);
    return true;
}
