#include "catalog/entries.h"

const struct tp_option_spec tp_start_option = {
    "start", "TIME",
    .help = "keep what happens from this time on: 1.5s after the start, or @123.4s on the trace's "
            "clock",
    .needs_events = true};

const struct tp_option_spec tp_end_option = {
    "end", "TIME", .help = "keep what happens before this time", .needs_events = true};

const struct tp_option_spec tp_time_option = {
    "time", "START..END", .help = "short for --start and --end; either may be left out",
    .needs_events = true};

const struct tp_option_spec tp_from_option = {
    "from", "REGEX", .help = "start where a matching function is first called or sampled",
    .needs_events = true};

const struct tp_option_spec tp_until_option = {
    "until", "REGEX",
    .help = "end where a matching function is first called or sampled after the start",
    .needs_events = true};

const struct tp_option_spec tp_process_option = {
    "process", "REGEX",
    .help = "keep processes with this name, or with this pid if it is a number (repeatable)",
    .needs_ids = true};

const struct tp_option_spec tp_thread_option = {
    "thread", "REGEX",
    .help = "keep threads with this name, or with this tid if it is a number (repeatable)",
    .needs_ids = true};

/* An ETM trace becomes totals, which no longer tell CPUs apart. */
const struct tp_option_spec tp_cpu_option = {
    "cpu", "LIST", .help = "keep what ran on these CPUs, such as 0,4-7", .before_stacks = true};

const struct tp_option_spec tp_where_option = {
    "label", "KEY=VALUE",
    .help = "keep inputs and threads with this label; input=NAME picks an input (repeatable)",
    .driver_name = "where"};

const struct tp_option_spec tp_kind_option = {
    "kind", "KIND", .help = "keep events of this record kind, such as slice or sample (repeatable)",
    .needs_events = true};

const struct tp_option_spec tp_focus_option = {"focus", "REGEX",
                                               .help = "keep stacks that have a matching frame"};

const struct tp_option_spec tp_ignore_option = {"ignore", "REGEX",
                                                .help = "drop stacks that have a matching frame"};

const struct tp_option_spec tp_hide_option = {
    "hide", "REGEX", .help = "remove matching frames, and give their self weight to their callers"};

const struct tp_option_spec tp_hide_art_option = {
    "hide-art", NULL, .help = "hide the frames of ART's interpreter, as simpleperf does"};

const struct tp_option_spec tp_fold_recursion_option = {
    "fold-recursion", NULL, .help = "hide each call that a function makes directly to itself"};

const struct tp_filter tp_select_filter = {
    .tool = "record-filter",
    .options = TP_OPTIONS(&tp_start_option, &tp_end_option, &tp_time_option, &tp_from_option,
                          &tp_until_option, &tp_process_option, &tp_thread_option, &tp_cpu_option,
                          &tp_where_option, &tp_kind_option, &tp_focus_option, &tp_ignore_option,
                          &tp_hide_option, &tp_hide_art_option, &tp_fold_recursion_option),
};
