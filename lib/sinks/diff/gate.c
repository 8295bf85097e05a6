#include "sinks/diff/gate.h"

#include <math.h>

static bool is_over(const struct tp_change *change, double limit, double false_alarm_rate)
{
    const double rounding = 1e-9;

    return !isnan(limit) && tp_growth_percent(change) > limit + rounding &&
           tp_chance_of_noise(change) <= false_alarm_rate;
}

static size_t count_heavy(const struct tp_changes *changes, double least)
{
    size_t count = 0;

    for (size_t i = 0; i < changes->count; i++)
        count += changes->items[i].sides[TP_NEW].mean >= least;
    return count;
}

static void check_functions(struct tp_breaches *breaches, const struct tp_changes *changes,
                            const char *kind, double limit, double least)
{
    /* Every function is another chance for a false alarm, so they divide the rate (Bonferroni). */
    size_t candidates = count_heavy(changes, least);

    for (size_t i = 0; i < changes->count; i++) {
        const struct tp_change *change = &changes->items[i];

        if (change->sides[TP_NEW].mean >= least &&
            is_over(change, limit, TP_FALSE_ALARM_RATE / (double)candidates))
            TP_PUSH(breaches, (struct tp_breach){kind, change, limit});
    }
}

struct tp_breaches tp_check_gates(const struct tp_comparison *comparison,
                                  const struct tp_gates *gates)
{
    double whole = comparison->total.sides[comparison->normalize ? TP_BASE : TP_NEW].mean;
    double least = whole * gates->min_share / 100;
    struct tp_breaches breaches = {0};

    if (is_over(&comparison->total, gates->total, TP_FALSE_ALARM_RATE))
        TP_PUSH(&breaches, (struct tp_breach){"overall", &comparison->total, gates->total});
    check_functions(&breaches, &comparison->selves, "self", gates->function, least);
    check_functions(&breaches, &comparison->totals, "total", gates->function, least);
    return breaches;
}

void tp_append_breach(struct tp_buffer *text, const struct tp_comparison *comparison,
                      const struct tp_breach *breach)
{
    double percent = tp_growth_percent(breach->change);

    tp_append_format(text, "%s %s", breach->kind, comparison->runs.items[0]->measure.name);
    if (breach->change != &comparison->total)
        tp_append_format(text, " of %s", breach->change->name);
    if (isinf(percent))
        tp_append_string(text, " is new");
    else
        tp_append_format(text, " grew by %.2f%%, over the limit of %g%%", percent, breach->limit);
}
