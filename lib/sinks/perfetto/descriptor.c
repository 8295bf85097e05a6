#include "catalog/entries.h"

const struct tp_sink tp_perfetto_sink = {
    .format = "pftrace",
    .suffixes = ".pftrace .perfetto-trace",
    .summary = "a timeline for Perfetto",
    .tool = "perfetto-export",
    .options = TP_OPTIONS(&tp_event_option, &tp_signatures_option, &tp_short_names_option),
    .need = TP_NEEDS_EVENTS,
    .is_timeline = true,
};
