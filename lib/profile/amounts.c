#include "profile/amounts.h"

#include <math.h>

#include "base/text.h"

struct scale {
    const char *unit;
    double step;
    const char *names[6]; /* ends with NULL */
};

static const struct scale scales[] = {
    {TP_NANOSECONDS, 1000, {"ns", "µs", "ms", "s"}},
    {"bytes", 1024, {"B", "KiB", "MiB", "GiB", "TiB"}},
};

/* Gives three significant digits. 99.95 and 9.995 are where rounding would add a fourth. */
static void append_scaled(struct tp_buffer *text, double size, const struct scale *scale)
{
    size_t power = 0;

    for (; size >= scale->step - 0.5 && scale->names[power + 1] != NULL; power++)
        size /= scale->step;

    int decimals = power == 0 ? 0 : (size < 99.95) + (size < 9.995);

    tp_append_format(text, "%.*f %s", decimals, size, scale->names[power]);
}

void tp_append_amount(struct tp_buffer *text, double amount, const char *unit)
{
    if (amount < 0)
        tp_append_byte(text, '-');
    for (size_t i = 0; i < TP_COUNT_OF(scales); i++) {
        if (tp_equal(unit, scales[i].unit)) {
            append_scaled(text, fabs(amount), &scales[i]);
            return;
        }
    }
    tp_append_number(text, fabs(amount) < 0x1p64 ? (uint64_t)rint(fabs(amount)) : UINT64_MAX);
    if (*unit != '\0') {
        tp_append_byte(text, ' ');
        tp_append_printable(text, unit);
    }
}

double tp_percent(double part, double whole)
{
    return whole == 0 ? 0 : 100 * part / whole;
}

struct tp_measures tp_measures_of(const struct tp_profile *profile, uint32_t event)
{
    static const enum tp_weight order[] = {
        TP_WEIGHT_WALL,         TP_WEIGHT_WAITING, TP_WEIGHT_CPU,     TP_WEIGHT_PERIOD,
        TP_WEIGHT_INSTRUCTIONS, TP_WEIGHT_CALLS,   TP_WEIGHT_SAMPLES,
    };
    const struct tp_profile_event *known = &profile->events.items[event];
    struct tp_measures measures = {0};

    for (size_t i = 0; i < TP_COUNT_OF(order); i++) {
        if (tp_event_has_weight(&known->about, order[i]) &&
            (tp_inputs_without(known, order[i]) == 0 || profile->wanted_weight == (int)order[i]))
            measures.items[measures.count++] = tp_measure_of(profile, event, order[i]);
    }
    return measures;
}

void tp_append_inputs(struct tp_buffer *text, const char *const *inputs, size_t count)
{
    if (count == 1)
        tp_append_printable(text, tp_base_name(inputs[0]));
    else
        tp_append_format(text, "%zu inputs", count);
}
