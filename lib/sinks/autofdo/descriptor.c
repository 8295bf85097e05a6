#include "catalog/entries.h"

const struct tp_option_spec tp_binary_option = {
    "binary", "REGEX",
    .help = "write AutoFDO or BOLT text for the binaries whose recorded path matches, or that have "
            "this build id"};

static const struct tp_option_spec *const options[] = {&tp_binary_option, &tp_symfs_option,
                                                       &tp_vmlinux_option, NULL};

const struct tp_sink tp_autofdo_sink = {
    .format = "autofdo",
    .suffixes = ".autofdo .afdo",
    .summary = "text for AutoFDO",
    .tool = "autofdo-export",
    .argument = "--format=autofdo",
    .options = options,
    .need = TP_NEEDS_RAW,
};

const struct tp_sink tp_bolt_sink = {
    .format = "bolt",
    .suffixes = ".bolt",
    .summary = "text for BOLT",
    .tool = "autofdo-export",
    .argument = "--format=bolt",
    .options = options,
    .need = TP_NEEDS_RAW,
};
