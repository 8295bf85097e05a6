#include "catalog/entries.h"

const struct tp_format tp_perf_format = {
    .name = "a perf.data recording",
    .magics = TP_STRINGS("PERFILE2", "2ELIFREP", "PERFFILE"),
    .tool = "perf-tokenize",
    .resolving = "frame-unwind jit-resolve frame-intern frame-symbolize",
    .pools = true,
    .is_recorded_live = true,
};
