#include "catalog/entries.h"

static const struct tp_option_spec *const options[] = {
    &tp_weight_option, &tp_event_option,       &tp_signatures_option, &tp_short_names_option,
    &tp_root_option,   &tp_exact_names_option, &tp_title_option,      NULL};

const struct tp_sink tp_html_sink = {
    .format = "html",
    .suffixes = ".html .htm",
    .summary = "an interactive flame graph",
    .tool = "flame-render",
    .argument = "--format=html",
    .options = options,
    .need = TP_NEEDS_TOTALS,
};

const struct tp_sink tp_svg_sink = {
    .format = "svg",
    .suffixes = ".svg",
    .summary = "a flame graph as a picture",
    .tool = "flame-render",
    .argument = "--format=svg",
    .options = options,
    .need = TP_NEEDS_TOTALS,
};
