/* Passing rows on. stream/stream.h has the contracts. */
#include "base/map.h"
#include "stream/stream.h"
#include "stream/writer.h"

static bool is_renumbered(const struct tp_stream *stream, enum tp_kind kind)
{
    return tp_kinds_have(stream->renumbered_kinds, kind) &&
           tp_schemas[kind].role == TP_ROLE_DEFINITION;
}

static void copy_numbers(struct tp_new_row added, size_t place, struct tp_numbers numbers,
                         const struct tp_stream *stream, enum tp_kind target)
{
    if (!is_renumbered(stream, target)) {
        tp_set_numbers(added, place, numbers);
        return;
    }
    tp_set_number(added, place, numbers.count);
    for (size_t i = 0; i < numbers.count; i++) {
        uint64_t id = tp_renumbered(stream, target, (uint32_t)numbers.items[i]);

        tp_append_list_items(added.table, place, &id, sizeof id);
    }
}

static void copy_cell(struct tp_new_row added, size_t place, const struct tp_batch *batch,
                      size_t column, size_t row)
{
    const struct tp_column_type *type = &batch->schema->columns[column];
    uint64_t cell = tp_number_at(batch, column, row);

    switch (type->shape) {
    case TP_SHAPE_NUMBER:
        if (type->base == TP_TYPE_REF)
            cell = tp_renumbered(batch->stream, type->target, (uint32_t)cell);
        tp_set_number(added, place, cell);
        break;
    case TP_SHAPE_TEXT:
        tp_set_text(added, place, tp_text_at(batch, column, row));
        break;
    case TP_SHAPE_NUMBERS:
        copy_numbers(added, place, tp_numbers_at(batch, column, row), batch->stream, type->target);
        break;
    case TP_SHAPE_TEXTS:
        tp_set_texts(added, place, tp_texts_at(batch, column, row));
        break;
    case TP_SHAPE_BYTES:
        tp_set_bytes(added, place, tp_bytes_at(batch, column, row));
        break;
    }
}

static bool carry_to(struct tp_table *table, const struct tp_batch *batch, size_t row,
                     struct tp_error *err)
{
    const struct tp_schema *schema = batch->schema;

    for (size_t column = schema->known_count; column < schema->column_count; column++) {
        int place = tp_writer_column(batch->stream->out, table, &schema->columns[column], err);

        if (place < 0)
            return false;
        if ((size_t)place >= table->schema->known_count) /* never overwrite a built-in column */
            copy_cell((struct tp_new_row){table, table->cells + table->rows - 1}, (size_t)place,
                      batch, column, row);
    }
    return true;
}

bool tp_carry(enum tp_kind kind, const struct tp_batch *batch, size_t row, struct tp_error *err)
{
    return carry_to(&batch->stream->out->tables[kind], batch, row, err);
}

/* Gives the definition that was just copied its id in the output. */
static void number_copy(struct tp_stream *stream, struct tp_table *table, uint32_t id)
{
    enum tp_kind kind = table->schema->kind;

    if (!is_renumbered(stream, kind)) {
        table->defined = TP_MAX(table->defined, id);
        return;
    }

    uint32_t revised_id = tp_renumbered(stream, kind, id);
    if (revised_id != 0 && table->schema->revisable)
        table->cells[table->rows - 1] = revised_id;
    else if (table->schema->interned)
        tp_renumber(stream, kind, id, tp_table_intern_last(table));
    else
        tp_renumber(stream, kind, id, tp_table_define_last(table));
}

static bool copy_row(struct tp_table *table, const struct tp_batch *batch, size_t row,
                     struct tp_error *err)
{
    struct tp_new_row added = tp_add_row_to(batch->stream->out, table);

    for (size_t column = 0; column < batch->schema->known_count; column++)
        copy_cell(added, column, batch, column, row);
    if (!carry_to(table, batch, row, err))
        return false;
    if (batch->schema->role == TP_ROLE_DEFINITION)
        number_copy(batch->stream, table, (uint32_t)tp_number_at(batch, 0, row));
    return true;
}

bool tp_forward_row(const struct tp_batch *batch, size_t row, struct tp_error *err)
{
    struct tp_table *table = tp_writer_table(batch->stream->out, batch->schema, err);

    return table != NULL && copy_row(table, batch, row, err);
}

/* A batch can be copied as bytes unless it holds string ids, which each writer assigns itself, or
 * ids that this stage renumbers. */
static bool can_pass_as_encoded(const struct tp_batch *batch)
{
    const struct tp_schema *schema = batch->schema;

    if (batch->encoded.left == 0 || is_renumbered(batch->stream, schema->kind))
        return false;
    for (size_t column = 0; column < schema->column_count; column++) {
        const struct tp_column_type *type = &schema->columns[column];

        if (type->base == TP_TYPE_STRING || is_renumbered(batch->stream, type->target))
            return false;
    }
    return true;
}

/* Events that hold only built-in numbers and strings can be copied a column at a time. */
static bool can_copy_by_column(const struct tp_batch *batch)
{
    const struct tp_schema *schema = batch->schema;

    if (schema->role != TP_ROLE_EVENT || schema->column_count > schema->known_count)
        return false;
    for (size_t column = 0; column < schema->column_count; column++) {
        const struct tp_column_type *type = &schema->columns[column];

        if (tp_is_list(type) || is_renumbered(batch->stream, type->target))
            return false;
    }
    return true;
}

/* A column repeats a few strings, and within a batch each has one address. */
static void copy_texts(struct tp_new_row added, const struct tp_batch *batch, size_t column,
                       size_t first, size_t end)
{
    enum { SLOTS = 64 };
    const char *texts[SLOTS] = {0};
    uint64_t ids[SLOTS] = {0};

    for (size_t row = first; row < end; row++, added.cells++) {
        const char *text = tp_text_at(batch, column, row);
        size_t slot = tp_hash_u64((uintptr_t)text) % SLOTS;

        if (texts[slot] != text) {
            tp_set_text(added, column, text);
            texts[slot] = text;
            ids[slot] = added.cells[column * TP_TABLE_STRIDE];
        }
        tp_set_number(added, column, ids[slot]);
    }
}

static void copy_by_column(struct tp_table *table, const struct tp_batch *batch)
{
    for (size_t first = 0, end; first < batch->count; first = end) {
        struct tp_new_row added = tp_add_row_to(batch->stream->out, table);

        end = TP_MIN(batch->count, first + 1 + table->room - table->rows);
        table->rows += end - first - 1;
        for (size_t column = 0; column < batch->schema->known_count; column++) {
            uint64_t *cells = &added.cells[column * TP_TABLE_STRIDE];

            if (batch->schema->columns[column].shape == TP_SHAPE_TEXT) {
                copy_texts(added, batch, column, first, end);
                continue;
            }
            for (size_t row = first; row < end; row++)
                cells[row - first] = tp_number_at(batch, column, row);
        }
    }
}

bool tp_forward(const struct tp_batch *batch, struct tp_error *err)
{
    struct tp_stream *stream = batch->stream;
    struct tp_table *table = tp_writer_table(stream->out, batch->schema, err);

    if (table == NULL)
        return false;
    if (can_pass_as_encoded(batch)) {
        tp_writer_put_encoded(stream->out, table, batch->encoded);
        if (batch->schema->role == TP_ROLE_DEFINITION)
            table->defined = TP_MAX(table->defined, stream->defined[batch->schema->kind]);
        return true;
    }
    if (can_copy_by_column(batch)) {
        copy_by_column(table, batch);
        return true;
    }
    for (size_t row = 0; row < batch->count; row++) {
        if (!copy_row(table, batch, row, err))
            return false;
    }
    return true;
}

static bool copy_rows_with_lists(struct tp_table *table, const struct tp_batch *batch, size_t first,
                                 size_t column, struct tp_lists lists, struct tp_error *err)
{
    const uint64_t *items = lists.items.items;

    for (size_t i = 0; i < lists.rows; items += lists.lengths[i++]) {
        struct tp_new_row added = tp_add_row_to(batch->stream->out, table);

        for (size_t place = 0; place < batch->schema->known_count; place++) {
            if (place == column)
                tp_set_numbers(added, place, (struct tp_numbers){items, lists.lengths[i]});
            else
                copy_cell(added, place, batch, place, first + i);
        }
        if (!carry_to(table, batch, first + i, err))
            return false;
    }
    return true;
}

bool tp_forward_with_lists(const struct tp_batch *batch, size_t first, size_t column,
                           const struct tp_tails *lists, struct tp_error *err)
{
    struct tp_writer *out = batch->stream->out;
    struct tp_table *table = tp_writer_table(out, batch->schema, err);

    if (table == NULL)
        return false;

    /* A large batch is split, so that it stays within the limits of a record. */
    if (lists->rows == batch->count && can_pass_as_encoded(batch) &&
        batch->encoded.left <= TP_MAX_PIECE_BYTES &&
        tp_count_whole_items(lists) <= TP_MAX_SHARING_LIST_ITEMS) {
        tp_writer_put_amended(out, table, batch->body, column, lists);
        return true;
    }

    tp_tails_room room = {0};
    bool ok = copy_rows_with_lists(table, batch, first, column, tp_whole_lists(lists, &room), err);

    free(room.items);
    return ok;
}

void tp_renumber(struct tp_stream *stream, enum tp_kind kind, uint32_t id, uint32_t new_id)
{
    TP_EXTEND(&stream->renumbered[kind], (size_t)id + 1);
    stream->renumbered[kind].items[id] = new_id;
}
