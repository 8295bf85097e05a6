#include "catalog/entries.h"

const struct tp_option_spec tp_merge_option = {
    "merge", NULL, .help = "merge the inputs into one stream", .only_adds_tool = true};

const struct tp_option_spec tp_aggregate_option = {
    "aggregate", NULL,
    .help = "merge the inputs into totals by stack, without times, process and thread ids or input "
            "names"};

const struct tp_option_spec tp_keep_inputs_option = {
    "keep-inputs", NULL,
    .help = "with --aggregate, keep each input's totals apart, under its name"};

const struct tp_filter tp_merge_filter = {
    .tool = "record-merge",
    .options = TP_OPTIONS(&tp_merge_option, &tp_aggregate_option, &tp_keep_inputs_option,
                          &tp_label_option),
};
