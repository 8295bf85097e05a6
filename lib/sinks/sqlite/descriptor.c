#include "catalog/entries.h"

const struct tp_sink tp_sqlite_sink = {
    .format = "sqlite",
    .suffixes = ".db .sqlite",
    .summary = "an SQLite database",
    .tool = "sqlite-export",
    .options = TP_OPTIONS(&tp_event_option, &tp_signatures_option),
    .need = TP_NEEDS_EVENTS,
};
