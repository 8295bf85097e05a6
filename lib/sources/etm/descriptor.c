#include "catalog/entries.h"
#include "sources/etm/snapshot.h"

const struct tp_option_spec tp_buffer_option = {
    "buffer", "NAME", .help = "read only this trace buffer of an ETM snapshot"};

const struct tp_option_spec tp_summary_option = {
    "summary", NULL,
    .help = "print how much ETM trace was decoded and lost for each binary, on standard error"};

const struct tp_option_spec tp_trust_files_option = {
    "trust-files", NULL,
    .help = "follow ETM trace through code that may have changed in memory, as its file has it"};

/* A recording is a perf.data file, which the driver looks into to tell the two apart. */
const struct tp_format tp_etm_format = {
    .name = "an Arm ETM recording or snapshot folder",
    .index_file = TP_SNAPSHOT_INDEX,
    .tool = "etm-tokenize",
    .options = TP_OPTIONS(&tp_buffer_option),
    .decoding = "etm-decode",
    .resolving = "frame-intern frame-symbolize",
    .many_streams = true,
};

const struct tp_filter tp_etm_filter = {
    .tool = "etm-decode",
    .options = TP_OPTIONS(&tp_summary_option, &tp_trust_files_option, &tp_symfs_option,
                          &tp_vmlinux_option),
};
