/* Weights are integers, so fractional ones are scaled up. The event then has a unit such as
 * 1/1000000. */
#ifndef TP_MODEL_FRACTIONS_H
#define TP_MODEL_FRACTIONS_H

#include "base/text.h"

#define TP_FRACTION_UNIT "1/"

/* Returns how many of the unit make one; 1 for a unit that is no fraction. */
static inline uint64_t tp_parts_in_one(const char *unit)
{
    uint64_t parts;
    bool is_fraction = tp_starts_with(unit, TP_FRACTION_UNIT) &&
                       tp_parse_u64(unit + strlen(TP_FRACTION_UNIT), 10, &parts) && parts > 0;

    return is_fraction ? parts : 1;
}

#endif
