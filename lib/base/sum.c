#include "base/sum.h"

bool tp_some_sum_has_overflowed;

bool tp_check_sums(struct tp_error *err)
{
    return !tp_some_sum_has_overflowed ||
           tp_fail(err, "a sum of weights or times passes the limit of a signed 64-bit number");
}
