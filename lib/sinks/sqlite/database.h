/* A new SQLite database that is loaded once, in bulk, and then becomes a tool's output.
 *
 * Adding a row cannot fail: the database keeps its first error for tp_database_ok(). */
#ifndef TP_SINKS_SQLITE_DATABASE_H
#define TP_SINKS_SQLITE_DATABASE_H

#include "base/output.h"

enum tp_sql_type { TP_SQL_NULL, TP_SQL_INTEGER, TP_SQL_REAL, TP_SQL_TEXT, TP_SQL_LASTING_TEXT };

/* Zeroed is NULL. */
struct tp_sql_value {
    enum tp_sql_type type;
    int size; /* of text */
    union {
        int64_t integer;
        double real;
        const char *text;
    };
};

/* An address past 2^63 becomes negative, as it does in Perfetto. */
static inline struct tp_sql_value tp_sql_integer(uint64_t integer)
{
    return (struct tp_sql_value){.type = TP_SQL_INTEGER, .integer = (int64_t)integer};
}

static inline struct tp_sql_value tp_sql_real(double real)
{
    return (struct tp_sql_value){.type = TP_SQL_REAL, .real = real};
}

static inline struct tp_sql_value tp_sql_if(bool known, struct tp_sql_value value)
{
    return known ? value : (struct tp_sql_value){0};
}

static inline struct tp_sql_value tp_sql_nonzero(uint64_t integer)
{
    return tp_sql_if(integer != 0, tp_sql_integer(integer));
}

/* Any bytes: inserting makes a copy that is valid UTF-8. */
static inline struct tp_sql_value tp_sql_text(const char *text)
{
    return (struct tp_sql_value){.type = TP_SQL_TEXT, .text = text};
}

static inline struct tp_sql_value tp_sql_nonempty(const char *text)
{
    return tp_sql_if(text[0] != '\0', tp_sql_text(text));
}

/* There is no journal, so an unfinished database is unusable. Returns NULL with *err set. */
struct tp_database *tp_database_create(struct tp_output *output, struct tp_error *err);
void tp_database_destroy(struct tp_database *database);

/* Makes the copy of a text now, for a value that many rows repeat. It lasts as long as `arena`,
 * which must last until the next tp_database_flush(). */
struct tp_arena;
struct tp_sql_value tp_sql_keep(struct tp_database *database, struct tp_arena *arena,
                                struct tp_sql_value value);

/* Queues a row. `statement` is a constant, which either ends in VALUES or goes on with expressions
 * for one row. */
void tp_database_insert(struct tp_database *database, const char *statement,
                        const struct tp_sql_value *values, size_t count);

/* `target` is such as "label (key, value)". With the default, OR ABORT, SQLite would keep what it
 * needs to undo each statement. */
#define TP_INSERT(database, target, ...)                                                           \
    tp_database_insert(database, "INSERT OR FAIL INTO " target " VALUES",                          \
                       (const struct tp_sql_value[]){__VA_ARGS__},                                 \
                       sizeof((struct tp_sql_value[]){__VA_ARGS__}) / sizeof(struct tp_sql_value))

/* Writes the queued rows. */
void tp_database_flush(struct tp_database *database);

/* Flushes, and runs statements that return no rows. */
void tp_database_run(struct tp_database *database, const char *sql);

/* The same, for every table that has `column`: "DELETE FROM table WHERE condition". */
void tp_database_delete(struct tp_database *database, const char *column, const char *condition);

TP_MUST_USE bool tp_database_ok(const struct tp_database *database, struct tp_error *err);

/* Completes the file and leaves it in the output, ready to be committed. */
TP_MUST_USE bool tp_database_finish(struct tp_database *database, struct tp_error *err);

#endif
