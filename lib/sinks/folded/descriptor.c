#include "catalog/entries.h"

const struct tp_sink tp_folded_sink = {
    .format = "folded",
    .suffixes = ".folded",
    .summary = "folded stacks",
    .tool = "stack-fold",
    .options = TP_OPTIONS(&tp_weight_option, &tp_event_option, &tp_signatures_option,
                          &tp_root_option, &tp_short_names_option),
    .need = TP_NEEDS_TOTALS,
};
