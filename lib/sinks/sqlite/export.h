/* Resolved streams as one database; tables.sql says what it holds. */
#ifndef TP_SINKS_SQLITE_EXPORT_H
#define TP_SINKS_SQLITE_EXPORT_H

#include "sinks/sqlite/input.h"

TP_MUST_USE bool tp_sql_export_start(struct tp_sql_export *exporter, struct tp_output *output,
                                     struct tp_error *err);

/* A stage that adds each stream to `exporter`, and takes a failed one out again. */
struct tp_stage tp_sql_export_stage(struct tp_sql_export *exporter);

TP_MUST_USE bool tp_sql_export_finish(struct tp_sql_export *exporter, struct tp_error *err);
void tp_sql_export_deinit(struct tp_sql_export *exporter);

#endif
