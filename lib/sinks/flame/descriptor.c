#include "catalog/entries.h"

const struct tp_option_spec tp_embed_source_option = {
    "embed-source", NULL, .help = "put the text of the source lines that have weight in the page"};

#define GRAPH_OPTIONS                                                                              \
    &tp_weight_option, &tp_event_option, &tp_signatures_option, &tp_short_names_option,            \
        &tp_root_option, &tp_exact_names_option, &tp_title_option

const struct tp_sink tp_html_sink = {
    .format = "html",
    .suffixes = ".html .htm",
    .summary = "an interactive flame graph",
    .tool = "flame-render",
    .argument = "--format=html",
    .options = TP_OPTIONS(GRAPH_OPTIONS, &tp_embed_source_option, &tp_source_dir_option),
    .need = TP_NEEDS_EVENTS,
    .sums_events = true,
    .needs_lines = true,
};

const struct tp_sink tp_svg_sink = {
    .format = "svg",
    .suffixes = ".svg",
    .summary = "a flame graph as a picture",
    .tool = "flame-render",
    .argument = "--format=svg",
    .options = TP_OPTIONS(GRAPH_OPTIONS),
    .need = TP_NEEDS_TOTALS,
};
