#include "base/sum.h"

static const struct tp_cause wrapped_sum = {
    .name = "wrapped_sum",
    .severity = TP_WARNING,
    .message = "some sums are wrong, for passing the limit of a signed 64-bit number",
    .uncounted = true,
};

bool tp_some_sum_has_wrapped;

void tp_report_wrapped_sums(struct tp_losses *losses)
{
    tp_lose(losses, &wrapped_sum, tp_some_sum_has_wrapped);
}
