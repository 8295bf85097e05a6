#include "catalog/entries.h"

const struct tp_option_spec tp_inlines_option = {
    "inlines", NULL, .help = "add the functions that were inlined at each address"};

const struct tp_option_spec tp_lines_option = {"lines", NULL, .help = "add source files and lines"};

const struct tp_option_spec tp_r8_map_option = {
    "r8-map", "FILE", .help = "restore Java and Kotlin names from R8's or ProGuard's mapping.txt"};

const struct tp_filter tp_symbolize_filter = {
    .tool = "frame-symbolize",
    .options = TP_OPTIONS(&tp_inlines_option, &tp_lines_option, &tp_symfs_option,
                          &tp_kallsyms_option, &tp_vmlinux_option, &tp_r8_map_option),
};
