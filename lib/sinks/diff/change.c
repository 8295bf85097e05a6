#include "sinks/diff/change.h"

#include <math.h>

/* Welford's method, which loses no precision to large means. */
void tp_spread_add(struct tp_spread *spread, double value)
{
    double distance = value - spread->mean;

    spread->runs++;
    spread->mean += distance / (double)spread->runs;
    spread->squares += distance * (value - spread->mean);
}

double tp_deviation(const struct tp_spread *spread)
{
    return spread->runs < 2 ? 0 : sqrt(spread->squares / (double)(spread->runs - 1));
}

double tp_growth(const struct tp_change *change)
{
    const double rounding = 1e-12;
    double base = change->sides[TP_BASE].mean, growth = change->sides[TP_NEW].mean - base;

    return fabs(growth) <= rounding * fabs(base) ? 0 : growth;
}

double tp_growth_percent(const struct tp_change *change)
{
    double base = fabs(change->sides[TP_BASE].mean), growth = tp_growth(change);

    if (base == 0)
        return growth == 0 ? 0 : copysign(INFINITY, growth);
    return 100 * growth / base;
}

/* P(T > t) for Student's distribution and t >= 0. With t = sqrt(freedom) tan(angle), the density
 * is a power of cos(angle), whose integral is a finite series for whole degrees of freedom. */
static double upper_tail(double t, size_t freedom)
{
    double angle = atan(t / sqrt((double)freedom));
    bool is_odd = freedom % 2 == 1;
    double term = is_odd ? cos(angle) : 1, series = 0;

    for (size_t power = is_odd; power + 2 <= freedom; power += 2) {
        series += term;
        term *= cos(angle) * cos(angle) * (double)(power + 1) / (double)(power + 2);
    }

    double within = is_odd ? (angle + sin(angle) * series) * M_2_PI : sin(angle) * series;

    return (1 - within) / 2;
}

double tp_chance_of_noise(const struct tp_change *change)
{
    const struct tp_spread *base = &change->sides[TP_BASE], *new = &change->sides[TP_NEW];
    size_t freedom = base->runs + new->runs - 2;
    double squares = base->squares + new->squares;

    if (squares <= 0)
        return 0;

    double variance = squares / (double)freedom;
    double error = sqrt(variance / (double)base->runs + variance / (double)new->runs);

    return upper_tail(fabs(tp_growth(change)) / error, freedom);
}
