#include "catalog/entries.h"

const struct tp_sink tp_pprof_sink = {
    .format = "pprof",
    .suffixes = ".pb.gz .pprof",
    .summary = "a pprof profile",
    .tool = "pprof-export",
    .options = TP_OPTIONS(&tp_weight_option, &tp_event_option, &tp_signatures_option,
                          &tp_short_names_option),
    .need = TP_NEEDS_TOTALS,
    .needs_lines = true,
};
