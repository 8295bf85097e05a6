#include "catalog/entries.h"

const struct tp_format tp_jitdump_format = {
    .name = "a jitdump",
    .magics = TP_STRINGS("DTiJ", "JiTD"),
    .advice = "pass it with --jitdump, and its recording as the input",
};
