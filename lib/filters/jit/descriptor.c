#include "catalog/entries.h"

const struct tp_option_spec tp_jitdump_option = {
    "jitdump", "FILE",
    .help = "read JIT code from this jitdump, for the process that mapped it or has its pid "
            "(repeatable)"};

const struct tp_option_spec tp_perf_map_option = {
    "perf-map", "[PID=]FILE",
    .help = "read JIT code from this perf map, for process PID; by default the PID in "
            "perf-PID.map, or else every process (repeatable)"};

const struct tp_option_spec tp_tiers_option = {
    "tiers", NULL, .help = "show each JIT tier of a function as a function of its own"};

const struct tp_option_spec tp_keep_code_option = {
    "keep-code", NULL, .help = "keep the machine code of JIT functions in the stream",
    .needs_events = true};

const struct tp_filter tp_jit_filter = {
    .tool = "jit-resolve",
    .options = TP_OPTIONS(&tp_jitdump_option, &tp_perf_map_option, &tp_symfs_option,
                          &tp_tiers_option, &tp_keep_code_option),
};
