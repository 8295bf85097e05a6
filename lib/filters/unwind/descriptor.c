#include "catalog/entries.h"

const struct tp_filter tp_unwind_filter = {
    .tool = "frame-unwind",
    .options = TP_OPTIONS(&tp_symfs_option, &tp_jitdump_option),
};
