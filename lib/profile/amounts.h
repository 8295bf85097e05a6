/* Weights as people read them, and the list of an event's weights, for reports and graphs. */
#ifndef TP_PROFILE_AMOUNTS_H
#define TP_PROFILE_AMOUNTS_H

#include "profile/measure.h"

/* Times and bytes get three digits and a fitting unit: "1.25 ms". Others are whole: "12,345". */
void tp_append_amount(struct tp_buffer *text, double amount, const char *unit);

/* Returns 0 if `whole` is 0. */
double tp_percent(double part, double whole);

/* The weights that an event has, with its count of samples or calls last. One that only some inputs
 * recorded is left out, unless the user named it. */
struct tp_measures {
    struct tp_measure items[TP_WEIGHT_COUNT];
    int count;
};

struct tp_measures tp_measures_of(const struct tp_profile *profile, uint32_t event);

static inline bool tp_is_count(enum tp_weight weight)
{
    return weight == TP_WEIGHT_CALLS || weight == TP_WEIGHT_SAMPLES;
}

/* Appends the file's name, or "N inputs". */
void tp_append_inputs(struct tp_buffer *text, const char *const *inputs, size_t count);

#endif
