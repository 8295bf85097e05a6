/* Arithmetic on weights and times. They come from the input, so a result must never be undefined:
 * a sum stops at the limit, and the tool then fails. A difference wraps around. */
#ifndef TP_BASE_SUM_H
#define TP_BASE_SUM_H

#include <stdint.h>

#include "base/compiler.h"
#include "base/error.h"

/* Sums are made in inner loops that cannot return an error, so an overflow only sets this flag. */
extern bool tp_some_sum_has_overflowed;

static inline int64_t tp_sum(int64_t a, int64_t b)
{
    int64_t sum;

    if (TP_UNLIKELY(__builtin_add_overflow(a, b, &sum))) {
        tp_some_sum_has_overflowed = true;
        return a < 0 ? INT64_MIN : INT64_MAX;
    }
    return sum;
}

static inline int64_t tp_difference(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a - (uint64_t)b);
}

/* Fails if any sum has overflowed. */
TP_MUST_USE bool tp_check_sums(struct tp_error *err);

#endif
