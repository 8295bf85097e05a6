#include "stream/numbers.h"

#include <limits.h>
#include <string.h>

#include "base/compiler.h"

TP_VECTORISED
struct tp_narrowing tp_plan_narrowing(const uint64_t *values, size_t count, size_t least_width)
{
    uint64_t first = count > 0 ? values[0] : 0;
    uint64_t varying_bits = 0;
    size_t width = least_width;

    for (size_t i = 0; i < count; i++)
        varying_bits |= values[i] ^ first;
    while (width < sizeof first && varying_bits >> (width * CHAR_BIT) != 0)
        width = TP_MAX(width * 2, 1);

    uint64_t shared_bits = width < sizeof first ? UINT64_MAX << (width * CHAR_BIT) : 0;
    return (struct tp_narrowing){.base = first & shared_bits, .width = width};
}

/* The base's low bytes are zero, so truncating a value to the width subtracts the base. */
#define NARROW_TO(type)                                                                            \
    for (size_t i = 0; i < count; i++) {                                                           \
        type value = (type)values[i];                                                              \
        memcpy(narrow + i * sizeof value, &value, sizeof value);                                   \
    }

TP_VECTORISED
void tp_narrow(uint8_t *restrict narrow, const uint64_t *restrict values, size_t count,
               struct tp_narrowing plan)
{
    if (plan.width == sizeof(uint8_t)) {
        NARROW_TO(uint8_t)
    } else if (plan.width == sizeof(uint16_t)) {
        NARROW_TO(uint16_t)
    } else if (plan.width == sizeof(uint32_t)) {
        NARROW_TO(uint32_t)
    } else if (plan.width == sizeof(uint64_t)) {
        NARROW_TO(uint64_t)
    }
}

#define WIDEN_FROM(type)                                                                           \
    for (size_t i = 0; i < count; i++) {                                                           \
        type value;                                                                                \
        memcpy(&value, narrow + i * sizeof value, sizeof value);                                   \
        values[i] = plan.base + value;                                                             \
    }

TP_VECTORISED
void tp_widen(uint64_t *restrict values, const uint8_t *restrict narrow, size_t count,
              struct tp_narrowing plan)
{
    if (plan.width == sizeof(uint8_t)) {
        WIDEN_FROM(uint8_t)
    } else if (plan.width == sizeof(uint16_t)) {
        WIDEN_FROM(uint16_t)
    } else if (plan.width == sizeof(uint32_t)) {
        WIDEN_FROM(uint32_t)
    } else if (plan.width == sizeof(uint64_t)) {
        WIDEN_FROM(uint64_t)
    } else {
        for (size_t i = 0; i < count; i++)
            values[i] = plan.base;
    }
}

TP_VECTORISED
bool tp_all_at_most(const uint64_t *values, size_t count, uint32_t limit)
{
    uint64_t signs = 0;

    /* A value over the limit has its own top bit set, or sets the top bit of the difference. */
    for (size_t i = 0; i < count; i++)
        signs |= (limit - values[i]) | values[i];
    return signs <= INT64_MAX;
}
