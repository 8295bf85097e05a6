#include "filters/merge/extra.h"

#include "filters/merge/keys.h"

static bool is_empty(const struct tp_batch *batch, size_t column, size_t row)
{
    const struct tp_column_type *type = &batch->schema->columns[column];

    if (tp_is_list(type))
        return tp_list_size_at(batch, column, row) == 0;
    if (type->shape == TP_SHAPE_TEXT)
        return tp_text_at(batch, column, row)[0] == '\0';
    return tp_number_at(batch, column, row) == 0;
}

static void pack_cell(struct tp_buffer *cells, const struct tp_batch *batch, size_t column,
                      size_t row)
{
    switch (batch->schema->columns[column].shape) {
    case TP_SHAPE_NUMBER:
        tp_key_add_number(cells, tp_number_at(batch, column, row));
        break;
    case TP_SHAPE_TEXT:
        tp_key_add_text(cells, tp_text_at(batch, column, row));
        break;
    case TP_SHAPE_NUMBERS:
        tp_key_add_numbers(cells, tp_numbers_at(batch, column, row));
        break;
    case TP_SHAPE_TEXTS:
        tp_key_add_texts(cells, tp_texts_at(batch, column, row));
        break;
    case TP_SHAPE_BYTES:
        tp_key_add_number(cells, tp_list_size_at(batch, column, row));
        tp_append(cells, tp_bytes_at(batch, column, row).items,
                  tp_list_size_at(batch, column, row));
        break;
    }
}

static int compare_names(const void *left, const void *right)
{
    return strcmp((*(const struct tp_column_type *const *)left)->name,
                  (*(const struct tp_column_type *const *)right)->name);
}

void tp_pack_extra_cells(struct tp_buffer *cells, const struct tp_batch *batch, size_t row)
{
    const struct tp_schema *schema = batch->schema;
    const struct tp_column_type *filled[TP_MAX_COLUMNS];
    size_t count = 0;

    for (size_t column = schema->known_count; column < schema->column_count; column++) {
        if (schema->columns[column].base != TP_TYPE_REF && !is_empty(batch, column, row))
            filled[count++] = &schema->columns[column];
    }
    tp_sort(filled, count, sizeof *filled, compare_names);

    cells->size = 0;
    for (size_t i = 0; i < count; i++) {
        tp_key_add_text(cells, filled[i]->name);
        tp_key_add_text(cells, filled[i]->notation);
        pack_cell(cells, batch, (size_t)(filled[i] - schema->columns), row);
    }
}

static void put_cell(struct tp_table *table, size_t column, struct tp_cursor *cells,
                     struct tp_arena *scratch)
{
    struct tp_new_row row = {table, table->cells + table->rows - 1};
    size_t size;

    switch (table->schema->columns[column].shape) {
    case TP_SHAPE_NUMBER:
        tp_set_number(row, column, tp_u64(cells));
        break;
    case TP_SHAPE_TEXT:
        tp_set_text(row, column, tp_take_string(cells));
        break;
    case TP_SHAPE_NUMBERS:
        tp_set_numbers(row, column, tp_key_take_numbers(cells, scratch));
        break;
    case TP_SHAPE_TEXTS:
        tp_set_texts(row, column, tp_key_take_texts(cells, scratch));
        break;
    case TP_SHAPE_BYTES:
        size = tp_u64(cells);
        tp_set_bytes(row, column, (struct tp_bytes){tp_take(cells, size), size});
        break;
    }
}

void tp_put_extra_cells(struct tp_writer *out, enum tp_kind kind, struct tp_cursor cells,
                        struct tp_arena *scratch)
{
    while (cells.left > 0) {
        struct tp_column_type type = {0};
        struct tp_error err = {0};

        type.name = tp_take_string(&cells);
        type.notation = tp_take_string(&cells);

        int column = tp_writer_column(out, &out->tables[kind], &type, &err);
        if (column < 0)
            abort(); /* the caller has checked that they fit */
        put_cell(&out->tables[kind], (size_t)column, &cells, scratch);
    }
}
