/* Resolved streams as one database; tables.sql says what it holds. */
#ifndef TP_SINKS_SQLITE_EXPORT_H
#define TP_SINKS_SQLITE_EXPORT_H

#include "sinks/sqlite/database.h"
#include "stream/stream.h"

/* Start it zeroed, then set the options. Ids are unique over all inputs. */
struct tp_sql_export {
    bool signatures; /* names of Java methods end in their descriptor */

    struct tp_database *database;
    uint64_t last_ids[TP_KIND_COUNT]; /* of the table that each kind becomes */
    uint64_t last_input_id;
    uint64_t last_upid;
    bool dropped_input;  /* rows of a failed stream are in the tables */
    bool missing_caller; /* some parent_id was given out to a slice that never came */
};

TP_MUST_USE bool tp_sql_export_start(struct tp_sql_export *exporter, struct tp_output *output,
                                     struct tp_error *err);

/* A stage that adds each stream to `exporter`, and takes a failed one out again. */
struct tp_stage tp_sql_export_stage(struct tp_sql_export *exporter);

TP_MUST_USE bool tp_sql_export_finish(struct tp_sql_export *exporter, struct tp_error *err);
void tp_sql_export_deinit(struct tp_sql_export *exporter);

#endif
