/* One figure over the runs of both sides, and whether its change is more than noise. */
#ifndef TP_SINKS_DIFF_CHANGE_H
#define TP_SINKS_DIFF_CHANGE_H

#include <stdbool.h>
#include <stddef.h>

enum tp_side { TP_BASE, TP_NEW, TP_SIDE_COUNT };

/* The share of comparisons in which noise may pass for growth. */
#define TP_FALSE_ALARM_RATE 0.01

/* Zeroed is empty. */
struct tp_spread {
    size_t runs;
    double mean;
    double squares; /* the sum of squared distances from the mean */
};

struct tp_change {
    const char *name;
    struct tp_spread sides[TP_SIDE_COUNT];
    int tier; /* for ranking: real changes, then noise, then no change */
};

void tp_spread_add(struct tp_spread *spread, double value);

/* The sample standard deviation; 0 for one run. */
double tp_deviation(const struct tp_spread *spread);

/* The new mean less the base mean; 0 if they differ by rounding alone. */
double tp_growth(const struct tp_change *change);

/* As a percentage of the base; infinite for what the base does not have. */
double tp_growth_percent(const struct tp_change *change);

/* The chance that noise alone moves the mean this far in this direction, by Student's t-test with
 * pooled variance. It is 0 with one run a side or with equal runs, which show no noise. */
double tp_chance_of_noise(const struct tp_change *change);

static inline bool tp_is_noise(const struct tp_change *change)
{
    return tp_chance_of_noise(change) > TP_FALSE_ALARM_RATE;
}

#endif
