#include "catalog/entries.h"

const struct tp_sink tp_firefox_sink = {
    .format = "firefox",
    .suffixes = ".firefox.json.gz",
    .summary = "a profile for the Firefox Profiler",
    .tool = "firefox-export",
    .options = TP_OPTIONS(&tp_weight_option, &tp_event_option, &tp_signatures_option,
                          &tp_exact_names_option, &tp_short_names_option),
    .need = TP_NEEDS_EVENTS,
    .is_timeline = true,
    .needs_lines = true,
};
