#include "base/text.h"
#include "catalog/entries.h"

static bool groups_by_line(const char *key)
{
    return tp_equal(key, "line");
}

static bool always(const char *value TP_UNUSED)
{
    return true;
}

const struct tp_option_spec tp_by_option = {
    "by", "KEY",
    .help = "group the report by function, thread, process, binary, package, line, input, state, "
            "waker or label:KEY",
    .needs_lines = groups_by_line};

const struct tp_option_spec tp_source_option = {
    "source", "REGEX", .help = "list the source of the matching functions, with each line's weight",
    .needs_lines = always};

const struct tp_option_spec tp_callers_option = {"callers", "REGEX",
                                                 .help = "report who calls the matching functions"};

const struct tp_option_spec tp_callees_option = {"callees", "REGEX",
                                                 .help = "report what the matching functions call"};

const struct tp_option_spec tp_sort_option = {
    "sort", "self|total",
    .help =
        "rank the report by this weight; by default self, or total with --callers and --callees"};

static const struct tp_option_spec *const options[] = {&tp_weight_option,
                                                       &tp_event_option,
                                                       &tp_signatures_option,
                                                       &tp_by_option,
                                                       &tp_callers_option,
                                                       &tp_callees_option,
                                                       &tp_sort_option,
                                                       &tp_top_option,
                                                       &tp_exact_names_option,
                                                       &tp_short_names_option,
                                                       &tp_source_option,
                                                       &tp_source_dir_option,
                                                       NULL};

const struct tp_sink tp_text_sink = {
    .format = "text",
    .suffixes = ".txt",
    .summary = "a report; this is the default",
    .tool = "profile-report",
    .lists_warnings = true,
    .options = options,
    .need = TP_NEEDS_TOTALS,
};

const struct tp_sink tp_csv_sink = {
    .format = "csv",
    .suffixes = ".csv",
    .summary = "a report as CSV",
    .tool = "profile-report",
    .argument = "--format=csv",
    .options = options,
    .need = TP_NEEDS_TOTALS,
};

const struct tp_sink tp_json_sink = {
    .format = "json",
    .suffixes = ".json",
    .summary = "a report as JSON",
    .tool = "profile-report",
    .argument = "--format=json",
    .options = options,
    .need = TP_NEEDS_TOTALS,
};
