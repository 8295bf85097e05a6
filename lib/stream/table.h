/* Rows of one kind that a writer has not encoded yet. Most code uses tp_put_KIND() from
 * stream/records.h; the calls here serve those, and code that handles any kind. */
#ifndef TP_STREAM_TABLE_H
#define TP_STREAM_TABLE_H

#include "base/buffer.h"
#include "base/intern.h"
#include "stream/batch.h"
#include "stream/repeats.h"

enum {
    TP_TABLE_ROWS = TP_FUZZING ? 16 : 4096, /* a hot kind's batch stays in the second-level cache */
    TP_TABLE_STRIDE = TP_TABLE_ROWS + 8,    /* so that a row's cells fall in different cache sets */
};

struct tp_table {
    size_t rows;
    size_t room; /* the table is full at this many rows; 0 while it has no cells */

    /* Row r of column c is cells[c * TP_TABLE_STRIDE + r]: a number, a string's id, or a list's
     * length. The items of column c's lists follow one another in lists[c]. */
    uint64_t *cells;
    struct tp_buffer *lists;
    size_t list_bytes;
    struct tp_origins origins;

    struct tp_schema *schema;
    bool declared;
    size_t declared_columns; /* how many the stream has been told of */
    struct tp_interner *strings;

    uint32_t defined;            /* a definition's highest id */
    struct tp_interner distinct; /* the rows that were interned */
    TP_VEC(uint32_t) distinct_ids;
};

/* Set each built-in column of a new row once. Other columns start as zero or empty. */
struct tp_new_row {
    struct tp_table *table;
    uint64_t *cells;
};

static inline void tp_set_number(struct tp_new_row row, size_t column, uint64_t value)
{
    row.cells[column * TP_TABLE_STRIDE] = value;
}

/* Returns the id of a text that is not empty. */
uint32_t tp_table_string_id(struct tp_table *table, const char *text);

/* These copy what they are given. A NULL text is "". */
static inline void tp_set_text(struct tp_new_row row, size_t column, const char *text)
{
    bool is_empty = text == NULL || text[0] == '\0';

    tp_set_number(row, column, is_empty ? 0 : tp_table_string_id(row.table, text));
}

void tp_set_texts(struct tp_new_row row, size_t column, struct tp_texts texts);
void tp_append_list_items(struct tp_table *table, size_t column, const void *items, size_t size);

static inline void tp_set_numbers(struct tp_new_row row, size_t column, struct tp_numbers numbers)
{
    tp_set_number(row, column, numbers.count);
    if (numbers.count > 0)
        tp_append_list_items(row.table, column, numbers.items, numbers.count * sizeof(uint64_t));
}

static inline void tp_set_bytes(struct tp_new_row row, size_t column, struct tp_bytes bytes)
{
    tp_set_number(row, column, bytes.count);
    if (bytes.count > 0)
        tp_append_list_items(row.table, column, bytes.items, bytes.count);
}

/* Says, at most once, where the bytes of the event that was added last were copied from. Then only
 * those that differ from the thread's previous copy need to travel. */
static inline void tp_set_last_origin(struct tp_table *table, uint64_t thread, uint64_t address)
{
    TP_PUSH(&table->origins.rows, (struct tp_origin){table->rows - 1, thread, address});
}

/* Returns a cell of the row that was added last, which can be changed until the next is added. */
static inline uint64_t *tp_last_cell(struct tp_table *table, size_t column)
{
    return &table->cells[column * TP_TABLE_STRIDE + table->rows - 1];
}

/* The rest is for the writer. */
void tp_table_init(struct tp_table *table, struct tp_schema *schema, struct tp_interner *strings);
void tp_table_deinit(struct tp_table *table);

/* Allocate and free the cells of a table that has no rows. It starts without them. */
void tp_table_take_room(struct tp_table *table);
void tp_table_give_up_room(struct tp_table *table);

/* Gives storage to the columns that the schema has gained beyond `old_count`. */
void tp_table_widen(struct tp_table *table, size_t old_count);
void tp_table_clear(struct tp_table *table);
uint32_t tp_table_define_last(struct tp_table *table);
uint32_t tp_table_intern_last(struct tp_table *table);

#endif
