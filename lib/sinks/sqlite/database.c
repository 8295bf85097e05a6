#include "sinks/sqlite/database.h"

#include <sqlite3.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/file.h"
#include "base/map.h"
#include "base/text.h"

/* Starting a statement costs as much as inserting a row, so each one takes many. The widest table
 * must stay within 999 values a statement, which is all that SQLite allows before version 3.32. */
enum { ROWS_PER_INSERT = 32 };

static const char settings[] = "PRAGMA page_size = 16384;"
                               "PRAGMA journal_mode = OFF;"
                               "PRAGMA synchronous = OFF;"
                               "PRAGMA locking_mode = EXCLUSIVE;"
                               "PRAGMA foreign_keys = OFF;" /* a row may precede its parent */
                               "PRAGMA cache_size = -8192;" /* KiB */
                               "PRAGMA threads = 2;"        /* for sorting indexes */
                               "BEGIN;";

/* The rows that wait for one table. */
struct queue {
    size_t column_count;
    sqlite3_stmt *insert_one;
    sqlite3_stmt *insert_many;
    TP_VEC(struct tp_sql_value) values;
    struct tp_arena texts;
};

struct tp_database {
    sqlite3 *connection;
    struct tp_output *output;
    int scratch; /* the database's file where the output cannot be it, or -1 */
    TP_VEC(struct queue) queues;
    struct tp_map queue_numbers; /* by the address of the statement */
    struct tp_buffer text;
    bool failed;
    struct tp_error fault;
};

static void check(struct tp_database *database, int result)
{
    if (result == SQLITE_OK || result == SQLITE_DONE || database->failed)
        return;
    database->failed = true;
    tp_error_set(&database->fault, "cannot write: %s", sqlite3_errmsg(database->connection));
    tp_error_in(&database->fault,
                database->scratch >= 0 ? tp_scratch_folder() : database->output->name);
}

/* Nobody else has the file, so it gets no locks, which some network file systems refuse. */
static int open_file(struct tp_database *database, const char *path)
{
    /* SQLite would take a relative path that starts with `file:` for a URI. */
    char *plain_path = tp_format("%s%s", path[0] == '/' ? "" : "./", path);
    int result = sqlite3_open_v2(plain_path, &database->connection,
                                 SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, "unix-none");

    free(plain_path);
    return result;
}

/* SQLite takes no path of over 512 bytes, and silently opens a file read-only if the umask has
 * made it so. */
static bool connect_to_output(struct tp_database *database)
{
    const char *path = database->output->temporary_path;

    if (path != NULL && open_file(database, path) == SQLITE_OK &&
        sqlite3_db_readonly(database->connection, "main") == 0)
        return true;
    sqlite3_close(database->connection);
    database->connection = NULL;
    return false;
}

/* SQLite must seek, and opens files only by name. */
static bool connect_to_scratch(struct tp_database *database, struct tp_error *err)
{
    char *path = tp_format("%s/tracepipe.XXXXXX", tp_scratch_folder());
    sigset_t previous = tp_block_signals();

    database->scratch = mkstemp(path);
    if (database->scratch >= 0) {
        fchmod(database->scratch, S_IRUSR | S_IWUSR); /* whatever the umask */
        check(database, open_file(database, path));
        unlink(path);
    } else {
        tp_error_set_errno(err, tp_scratch_folder(), "cannot make a temporary file");
    }
    tp_restore_signals(previous);
    free(path);
    return database->scratch >= 0;
}

/* SQLite ignores a journal that is empty or starts with a zero. */
static bool is_live_journal(const char *path)
{
    int fd = tp_open_regular(path);
    char first = 0;

    if (fd < 0)
        return false;

    bool is_live = read(fd, &first, 1) == 1 && first != 0;

    close(fd);
    return is_live;
}

/* SQLite pairs a journal with its database by name alone, so the next reader would apply the old
 * database's journal to the new one. */
static bool check_no_journal(const struct tp_output *output, struct tp_error *err)
{
    static const char *const suffixes[] = {"-wal", "-journal"};
    bool ok = true;

    for (size_t i = 0; i < TP_COUNT_OF(suffixes) && ok && output->temporary_path != NULL; i++) {
        char *path = tp_format("%s%s", output->target_path, suffixes[i]);

        if (is_live_journal(path))
            ok =
                tp_fail_in(err, path,
                           "this journal of an older database would corrupt the new one; close the "
                           "program that has it open, or delete it");
        free(path);
    }
    return ok;
}

struct tp_database *tp_database_create(struct tp_output *output, struct tp_error *err)
{
    struct tp_database *database = TP_NEW(struct tp_database);

    database->output = output;
    database->scratch = -1;
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0); /* or every allocation takes a lock */
    if (check_no_journal(output, err) &&
        (connect_to_output(database) || connect_to_scratch(database, err))) {
        tp_database_run(database, settings);
        if (tp_database_ok(database, err))
            return database;
    }
    tp_database_destroy(database);
    return NULL;
}

void tp_database_destroy(struct tp_database *database)
{
    if (database == NULL)
        return;
    for (size_t i = 0; i < database->queues.count; i++) {
        struct queue *queue = &database->queues.items[i];

        sqlite3_finalize(queue->insert_one);
        sqlite3_finalize(queue->insert_many);
        free(queue->values.items);
        tp_arena_deinit(&queue->texts);
    }
    sqlite3_close(database->connection);
    if (database->scratch >= 0)
        close(database->scratch);
    free(database->queues.items);
    tp_map_deinit(&database->queue_numbers);
    tp_buffer_deinit(&database->text);
    free(database);
}

static sqlite3_stmt *prepare_insert(struct tp_database *database, const char *statement,
                                    size_t column_count, size_t row_count)
{
    const char *expressions = strstr(statement, " VALUES") + strlen(" VALUES");
    struct tp_buffer sql = {0};
    sqlite3_stmt *prepared = NULL;

    tp_append(&sql, statement, (size_t)(expressions - statement));
    for (size_t row = 0; row < row_count; row++) {
        tp_append_format(&sql, "%s%s", row == 0 ? "" : ",", expressions);
        for (size_t column = 0; expressions[0] == '\0' && column < column_count; column++)
            tp_append_format(&sql, "%c?%s", column == 0 ? '(' : ',',
                             column + 1 == column_count ? ")" : "");
    }
    check(database,
          sqlite3_prepare_v2(database->connection, tp_buffer_string(&sql), -1, &prepared, NULL));
    tp_buffer_deinit(&sql);
    return prepared;
}

static struct queue *queue_for(struct tp_database *database, const char *statement,
                               size_t column_count)
{
    uint32_t number = tp_map_number(&database->queue_numbers, (uintptr_t)statement);

    if (number > database->queues.count) {
        struct queue queue = {
            .column_count = column_count,
            .insert_one = prepare_insert(database, statement, column_count, 1),
            .insert_many = prepare_insert(database, statement, column_count, ROWS_PER_INSERT),
        };

        TP_PUSH(&database->queues, queue);
    }
    return &database->queues.items[number - 1];
}

static int bind_value(sqlite3_stmt *statement, int parameter, const struct tp_sql_value *value)
{
    if (value->type == TP_SQL_INTEGER)
        return sqlite3_bind_int64(statement, parameter, value->integer);
    if (value->type == TP_SQL_NULL)
        return sqlite3_bind_null(statement, parameter);
    if (value->type == TP_SQL_REAL)
        return sqlite3_bind_double(statement, parameter, value->real);
    return sqlite3_bind_text(statement, parameter, value->text, value->size, SQLITE_STATIC);
}

static void drain(struct tp_database *database, struct queue *queue)
{
    bool is_full = queue->values.count == queue->column_count * ROWS_PER_INSERT;
    sqlite3_stmt *statement = is_full ? queue->insert_many : queue->insert_one;
    size_t step = is_full ? queue->values.count : queue->column_count;

    for (size_t first = 0; first < queue->values.count && !database->failed; first += step) {
        for (size_t i = 0; i < step; i++)
            check(database, bind_value(statement, (int)i + 1, &queue->values.items[first + i]));
        check(database, sqlite3_step(statement));
        sqlite3_reset(statement);
    }
    queue->values.count = 0;
    tp_arena_reset(&queue->texts);
}

struct tp_sql_value tp_sql_keep(struct tp_database *database, struct tp_arena *arena,
                                struct tp_sql_value value)
{
    struct tp_buffer *text = &database->text;

    if (value.type != TP_SQL_TEXT)
        return value;
    text->size = 0;
    tp_append_utf8(text, value.text, strlen(value.text));
    return (struct tp_sql_value){.type = TP_SQL_LASTING_TEXT,
                                 .size = (int)text->size,
                                 .text = tp_arena_copy(arena, tp_buffer_string(text), text->size)};
}

void tp_database_insert(struct tp_database *database, const char *statement,
                        const struct tp_sql_value *values, size_t count)
{
    struct queue *queue = queue_for(database, statement, count);

    TP_RESERVE(&queue->values, count * ROWS_PER_INSERT);
    for (size_t i = 0; i < count; i++)
        queue->values.items[queue->values.count++] =
            tp_sql_keep(database, &queue->texts, values[i]);
    if (queue->values.count == count * ROWS_PER_INSERT)
        drain(database, queue);
}

void tp_database_flush(struct tp_database *database)
{
    for (size_t i = 0; i < database->queues.count; i++)
        drain(database, &database->queues.items[i]);
}

void tp_database_run(struct tp_database *database, const char *sql)
{
    tp_database_flush(database);
    if (!database->failed)
        check(database, sqlite3_exec(database->connection, sql, NULL, NULL, NULL));
}

static int append_first_column(void *text, TP_UNUSED int count, char **values,
                               TP_UNUSED char **names)
{
    tp_append_string(text, values[0]);
    return SQLITE_OK;
}

void tp_database_delete(struct tp_database *database, const char *column, const char *condition)
{
    struct tp_buffer statements = {0};
    char *query = tp_format("SELECT 'DELETE FROM ' || t.name || ' WHERE %s;'"
                            " FROM sqlite_master AS t, pragma_table_info(t.name) AS c"
                            " WHERE t.type = 'table' AND c.name = '%s'",
                            condition, column);

    check(database,
          sqlite3_exec(database->connection, query, append_first_column, &statements, NULL));
    tp_database_run(database, tp_buffer_string(&statements));
    tp_buffer_deinit(&statements);
    free(query);
}

bool tp_database_ok(const struct tp_database *database, struct tp_error *err)
{
    if (database->failed)
        *err = database->fault;
    return !database->failed;
}

static bool copy_scratch(const struct tp_database *database, struct tp_error *err)
{
    char bytes[1 << 16];
    ssize_t size;

    while ((size = read(database->scratch, bytes, sizeof bytes)) > 0) {
        if (!tp_write_all(database->output->descriptor.fd, bytes, (size_t)size))
            return tp_fail_errno(err, database->output->name, "cannot write");
    }
    return size == 0 || tp_fail_errno(err, tp_scratch_folder(), "cannot read a temporary file");
}

bool tp_database_finish(struct tp_database *database, struct tp_error *err)
{
    tp_database_run(database, "COMMIT");
    return tp_database_ok(database, err) && (database->scratch < 0 || copy_scratch(database, err));
}
