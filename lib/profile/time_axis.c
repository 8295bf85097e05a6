#include "profile/time_axis.h"

#include "base/compiler.h"

static int64_t divide_down(int64_t time, int64_t width)
{
    return time / width - (time % width < 0);
}

static int64_t next_width(int64_t width)
{
    int64_t leading_digit = width;

    while (leading_digit >= 10)
        leading_digit /= 10;
    return width * (leading_digit == 1 ? 5 : 2);
}

void tp_axis_cover(struct tp_time_axis *axis, int64_t first, int64_t last)
{
    if (axis->count > 0) {
        first = TP_MIN(first, tp_bucket_start(axis, 0));
        last = TP_MAX(last, tp_bucket_start(axis, axis->count - 1));
    }
    for (axis->width = TP_MAX(axis->width, 1);; axis->width = next_width(axis->width)) {
        axis->first = divide_down(first, axis->width);

        uint64_t last_bucket = (uint64_t)divide_down(last, axis->width) - (uint64_t)axis->first;

        if (last_bucket < TP_MAX_BUCKETS) {
            axis->count = (uint32_t)last_bucket + 1;
            return;
        }
    }
}

void tp_axis_join(struct tp_time_axis *axis, struct tp_time_axis other)
{
    struct tp_time_axis finer = other.width > axis->width ? *axis : other;

    if (other.width > axis->width)
        *axis = other;
    if (finer.count > 0)
        tp_axis_cover(axis, tp_bucket_start(&finer, 0), tp_bucket_start(&finer, finer.count - 1));
}

uint16_t tp_bucket_at(const struct tp_time_axis *axis, int64_t time)
{
    return (uint16_t)(divide_down(time, axis->width) - axis->first);
}

int64_t tp_bucket_start(const struct tp_time_axis *axis, uint32_t bucket)
{
    int64_t number, start;

    if (__builtin_add_overflow(axis->first, bucket, &number))
        return INT64_MAX;
    if (__builtin_mul_overflow(number, axis->width, &start))
        return number < 0 ? INT64_MIN : INT64_MAX;
    return start;
}
