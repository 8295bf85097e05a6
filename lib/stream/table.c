#include "stream/table.h"

/* A batch with this much in its lists is large enough, and still fits the cache and the pipe. */
#define FULL_LIST_BYTES (256 * TP_KIB)

enum { NARROW_COLUMNS = 8, WIDE_TABLE_ROWS = TP_TABLE_ROWS / 4 };

/* Large batches of frames and the like gain no speed, and take memory in every stage. */
static size_t full_rows(const struct tp_table *table)
{
    bool is_wide =
        table->schema->role == TP_ROLE_DEFINITION && table->schema->known_count > NARROW_COLUMNS;

    return is_wide ? WIDE_TABLE_ROWS : TP_TABLE_ROWS;
}

void tp_table_init(struct tp_table *table, struct tp_schema *schema, struct tp_interner *strings)
{
    table->schema = schema;
    table->strings = strings;
    table->lists = tp_alloc(TP_MAX_COLUMNS, sizeof *table->lists);
}

void tp_table_deinit(struct tp_table *table)
{
    for (size_t column = 0; table->lists != NULL && column < TP_MAX_COLUMNS; column++)
        tp_buffer_deinit(&table->lists[column]);
    free(table->lists);
    free(table->cells);
    free(table->origins.rows.items);
    tp_interner_deinit(&table->distinct);
    free(table->distinct_ids.items);
}

static void zero_cells(struct tp_table *table, size_t first_column, size_t first_row, size_t rows)
{
    for (size_t column = first_column; column < table->schema->column_count; column++)
        memset(&table->cells[column * TP_TABLE_STRIDE + first_row], 0, rows * sizeof(uint64_t));
}

void tp_table_take_room(struct tp_table *table)
{
    table->cells =
        tp_resize(NULL, table->schema->column_count * TP_TABLE_STRIDE, sizeof *table->cells);
    zero_cells(table, table->schema->known_count, 0, TP_TABLE_ROWS);
    table->room = full_rows(table);
}

void tp_table_give_up_room(struct tp_table *table)
{
    free(table->cells);
    table->cells = NULL;
    table->room = 0;
}

void tp_table_widen(struct tp_table *table, size_t old_count)
{
    if (table->cells == NULL)
        return;

    size_t cell_count = table->schema->column_count * TP_TABLE_STRIDE;

    table->cells = tp_resize(table->cells, cell_count, sizeof *table->cells);
    zero_cells(table, old_count, 0, TP_TABLE_ROWS);
}

void tp_table_clear(struct tp_table *table)
{
    zero_cells(table, table->schema->known_count, 0, table->rows);
    for (size_t column = 0; column < table->schema->column_count; column++)
        table->lists[column].size = 0;
    table->list_bytes = 0;
    table->origins.rows.count = 0;
    table->rows = 0;
    table->room = full_rows(table);
}

uint32_t tp_table_string_id(struct tp_table *table, const char *text)
{
    return tp_intern(table->strings, text, strlen(text));
}

void tp_append_list_items(struct tp_table *table, size_t column, const void *items, size_t size)
{
    tp_append(&table->lists[column], items, size);
    table->list_bytes += size;
    if (table->list_bytes >= FULL_LIST_BYTES)
        table->room = table->rows;
}

void tp_set_texts(struct tp_new_row row, size_t column, struct tp_texts texts)
{
    tp_set_number(row, column, texts.count);
    for (size_t i = 0; i < texts.count; i++) {
        const char *text = texts.items[i];
        uint64_t id = text == NULL || text[0] == '\0' ? 0 : tp_table_string_id(row.table, text);

        tp_append_list_items(row.table, column, &id, sizeof id);
    }
}

uint32_t tp_table_define_last(struct tp_table *table)
{
    table->cells[table->rows - 1] = ++table->defined;
    return table->defined;
}

static uint64_t last_cell(const struct tp_table *table, size_t column)
{
    return table->cells[column * TP_TABLE_STRIDE + table->rows - 1];
}

/* The bytes that the last row has at the end of a column's list. */
static size_t last_list_size(const struct tp_table *table, size_t column)
{
    const struct tp_column_type *type = &table->schema->columns[column];

    if (!tp_is_list(type))
        return 0;
    return last_cell(table, column) * (type->shape == TP_SHAPE_BYTES ? 1 : sizeof(uint64_t));
}

/* The key leaves out the id and any empty cells, so it stays the same when the table gains columns.
 */
static void describe_last_row(const struct tp_table *table, struct tp_buffer *key)
{
    key->size = 0;
    for (size_t column = 1; column < table->schema->column_count; column++) {
        const struct tp_buffer *list = &table->lists[column];
        uint64_t cell = last_cell(table, column);

        if (cell == 0)
            continue;

        size_t list_size = last_list_size(table, column);
        uint8_t *entry = tp_buffer_extend(key, 1 + sizeof cell);

        entry[0] = (uint8_t)column;
        memcpy(entry + 1, &cell, sizeof cell);
        if (list_size > 0)
            tp_append(key, list->bytes + list->size - list_size, list_size);
    }
}

static void drop_last_row(struct tp_table *table)
{
    for (size_t column = 0; column < table->schema->column_count; column++) {
        size_t list_size = last_list_size(table, column);

        table->lists[column].size -= list_size;
        table->list_bytes -= list_size;
    }
    table->rows--;
    zero_cells(table, table->schema->known_count, table->rows, 1);
}

uint32_t tp_table_intern_last(struct tp_table *table)
{
    struct tp_buffer *key = &table->lists[0]; /* unused, since column 0 is the id */

    describe_last_row(table, key);

    uint32_t number = tp_intern(&table->distinct, tp_buffer_string(key), key->size);
    if (number > table->distinct_ids.count)
        TP_PUSH(&table->distinct_ids, tp_table_define_last(table));
    else
        drop_last_row(table);
    return table->distinct_ids.items[number - 1];
}
