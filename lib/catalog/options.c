/* Options that the tools of several folders share. */
#include "catalog/entries.h"

const struct tp_option_spec tp_label_option = {
    "label", "KEY=VALUE",
    .help = "label the inputs, for filters, grouping and exports (repeatable)"};

const struct tp_option_spec tp_symfs_option = {
    "symfs", "DIR",
    .help = "look here first for binaries, jitdumps and perf maps, by recorded path, build id or "
            "file name (repeatable)"};

const struct tp_option_spec tp_vmlinux_option = {"vmlinux", "FILE",
                                                 .help = "the recorded kernel's ELF image"};

const struct tp_option_spec tp_kallsyms_option = {
    "kallsyms", "FILE", .help = "a copy of the recorded machine's /proc/kallsyms or System.map"};

const struct tp_option_spec tp_weight_option = {
    "weight", "wall|waiting|cpu|calls|samples|period|instructions",
    .help = "what to measure; by default wall for method traces, period for samples and "
            "instructions for ETM. With context switches, wall is running plus waiting time. Times "
            "are in nanoseconds"};

const struct tp_option_spec tp_event_option = {
    "event", "NAME",
    .help = "the event to use, such as cycles; by default, outputs that show only one take the one "
            "with most samples"};

const struct tp_option_spec tp_signatures_option = {
    "signatures", NULL, .help = "add the signature to each Java method's name"};

const struct tp_option_spec tp_root_option = {
    "root", "thread|process|none", .help = "the first frame of each stack; by default thread"};

const struct tp_option_spec tp_exact_names_option = {
    "exact-names", NULL,
    .help = "keep apart functions whose names differ only in a generated id or a suffix such as "
            ".isra.0, and show whole names in a report"};

const struct tp_option_spec tp_short_names_option = {
    "short-names", NULL,
    .help = "name functions without their return types, template arguments and parameters, and sum "
            "those that are then alike"};

const struct tp_option_spec tp_source_dir_option = {
    "source-dir", "DIR",
    .help = "look here first for source files, by any end of their recorded path (repeatable)"};

const struct tp_option_spec tp_title_option = {
    "title", "TEXT", .help = "the flame graph's heading; by default the input's name"};

const struct tp_option_spec tp_top_option = {"top", "N",
                                             .help =
                                                 "show N rows in each table, or all if N is 0; by "
                                                 "default 15 in text, and all in other formats"};
