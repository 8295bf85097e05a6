#include "catalog/entries.h"

const struct tp_format tp_studio_format = {
    .name = "Android Studio's protobuf export of simpleperf",
    .magics = TP_STRINGS("SIMPLEPERF"),
    .tool = "perfetto-tokenize",
    .resolving = "frame-intern frame-symbolize",
};
