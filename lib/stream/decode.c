#include "stream/decode.h"

#include <inttypes.h>

#include "stream/numbers.h"
#include "stream/repeats.h"
#include "stream/tails.h"

/* Stands for every absent column. It is never written. Without const it goes in .bss, and takes no
 * room in the binary. */
static uint64_t zeros[TP_MAX_BATCH_ROWS + 1];
static const char *const no_text[] = {""};

void tp_string_table_add(struct tp_string_table *table, msgpack_object body, struct tp_arena *arena)
{
    uint64_t first = tp_object_number(tp_object_field(body, "first"));
    msgpack_object_array texts = tp_object_items(tp_object_field(body, "texts"));

    for (uint32_t i = 0; i < texts.size; i++) {
        TP_PUSH(&table->texts, tp_object_text(texts.ptr[i], arena));
        if (first + i == table->texts.count && table->in_order + 1 == table->texts.count)
            table->in_order++;
        else if (first + i - 1 < table->in_order)
            table->texts.items[first + i - 1] = TP_LAST(&table->texts);
        else
            tp_map_set(&table->indexes, first + i, table->texts.count);
    }
}

void tp_string_table_deinit(struct tp_string_table *table)
{
    tp_map_deinit(&table->indexes);
    free(table->texts.items);
}

void tp_blank_batch(struct tp_batch *batch, const struct tp_schema *schema)
{
    batch->schema = schema;
    batch->count = 1;
    batch->encoded = (struct tp_cursor){0};
    for (size_t column = 0; column < schema->column_count; column++) {
        batch->columns[column] = (struct tp_column){
            .cells = zeros, .numbers = zeros, .texts = no_text, .bytes = (const uint8_t *)zeros};
    }
}

void tp_batch_part(struct tp_batch *part, const struct tp_batch *whole, size_t first, size_t end)
{
    part->stream = whole->stream;
    part->schema = whole->schema;
    part->count = end - first;
    part->body = whole->body;
    part->encoded = part->count == whole->count ? whole->encoded : (struct tp_cursor){0};
    for (size_t column = 0; column < whole->schema->column_count; column++) {
        part->columns[column] = whole->columns[column];
        part->columns[column].cells += first;
        if (whole->columns[column].distances != NULL) {
            part->columns[column].shared_lengths += first;
            part->columns[column].distances += first;
        }
    }
}

struct decoder {
    const struct tp_decoding *with;
    const struct tp_column_type *type; /* of the column being decoded */
    size_t list_items;                 /* in the columns so far */
    struct tp_error *err;
};

static bool fail_column(const struct decoder *decoder, const char *fault)
{
    return tp_fail(decoder->err, "column %s.%s %s", decoder->with->schema->name,
                   decoder->type->name, fault);
}

/* Decodes [base, bin] into a new array with one spare element. */
static uint64_t *decode_numbers(const struct decoder *decoder, msgpack_object object, size_t count,
                                size_t least_width)
{
    msgpack_object_array pair = tp_object_items(object);

    if (pair.size != 2 || pair.ptr[1].type != MSGPACK_OBJECT_BIN) {
        fail_column(decoder, "is not [base, bin]");
        return NULL;
    }

    struct tp_cursor narrow = tp_object_bytes(pair.ptr[1]);
    size_t width = count > 0 ? narrow.left / count : least_width;
    bool power_of_two = (width & (width - 1)) == 0;

    if (width * count != narrow.left || width < least_width || width > 8 || !power_of_two) {
        fail_column(decoder, "has the wrong size for its rows");
        return NULL;
    }

    uint64_t *values = tp_arena_alloc(decoder->with->arena, (count + 1) * sizeof *values);
    tp_widen(values, narrow.next, count,
             (struct tp_narrowing){tp_object_number(pair.ptr[0]), width});
    return values;
}

static bool look_up_texts(const struct decoder *decoder, const uint64_t *ids, size_t count,
                          struct tp_column *column)
{
    const struct tp_string_table *strings = decoder->with->strings;
    const char **texts = tp_arena_alloc(decoder->with->arena, count * sizeof *texts);

    for (size_t i = 0; i < count; i++) {
        uint64_t position =
            ids[i] <= strings->in_order ? ids[i] : tp_map_get(&strings->indexes, ids[i]);

        if (position == 0 && ids[i] != 0)
            return fail_column(decoder, "uses a string that is not defined");
        texts[i] = position != 0 ? strings->texts.items[position - 1] : "";
    }
    column->texts = texts;
    return true;
}

/* A definition's references to its own kind are checked with its ids. */
static bool check_range(const struct decoder *decoder, const uint64_t *values, size_t count)
{
    const struct tp_column_type *type = decoder->type;
    bool to_own_kind = type->target == decoder->with->schema->kind && !tp_is_list(type);

    if (type->base == TP_TYPE_ENUM && !tp_all_at_most(values, count, type->value_count - 1))
        return fail_column(decoder, "has a value that this release does not know");
    if (type->base == TP_TYPE_REF && !to_own_kind &&
        !tp_all_at_most(values, count, decoder->with->stream->defined[type->target]))
        return fail_column(decoder, "refers to an id that is not defined");
    return true;
}

static bool decode_scalars(const struct decoder *decoder, msgpack_object object, size_t rows,
                           struct tp_column *column)
{
    uint64_t *cells = decode_numbers(decoder, object, rows, 0);

    if (cells == NULL)
        return false;
    column->cells = cells;
    if (decoder->type->shape == TP_SHAPE_NUMBER)
        return check_range(decoder, cells, rows);
    if (!look_up_texts(decoder, cells, rows, column))
        return false;
    for (size_t row = 0; row < rows; row++)
        cells[row] = row;
    return true;
}

/* Turns each list's length into its start, and puts the total after them. */
static bool lengths_to_starts(const struct decoder *decoder, uint64_t *cells, size_t rows)
{
    uint64_t start = 0;

    if (!tp_all_at_most(cells, rows, TP_MAX_RECORD_BYTES))
        return fail_column(decoder, "has a list that is longer than any record");
    for (size_t row = 0; row < rows; row++) {
        uint64_t length = cells[row];

        cells[row] = start;
        start += length;
    }
    cells[rows] = start;
    return true;
}

static bool decode_bytes(const struct decoder *decoder, msgpack_object object, size_t size,
                         struct tp_column *column)
{
    struct tp_cursor bytes = tp_object_bytes(object);

    if (bytes.left != size)
        return fail_column(decoder, "has the wrong size for its rows");
    column->bytes = bytes.next;
    return true;
}

static bool count_list_items(struct decoder *decoder, size_t count)
{
    decoder->list_items += count;
    if (decoder->list_items > TP_MAX_BATCH_LIST_ITEMS)
        return fail_column(decoder, "is over the limit on list items in one batch");
    return true;
}

/* `parts` is [own bytes, repeats]. */
static bool decode_repeating_bytes(struct decoder *decoder, const msgpack_object *parts,
                                   size_t size, struct tp_column *column)
{
    if (size > TP_MAX_REPEATING_BYTES)
        return fail_column(decoder, "is over the limit on bytes in a column that has repeats");
    if (!count_list_items(decoder, size))
        return false;

    uint8_t *bytes = tp_arena_alloc(decoder->with->arena, size);

    if (!tp_restore_repeats(tp_object_bytes(parts[0]), tp_object_bytes(parts[1]), bytes, size))
        return fail_column(decoder, "has repeats that do not fit its rows");
    column->bytes = bytes;
    return true;
}

/* Completes lists that so far have only their own items. `parts` is [lengths, distances]. */
static bool append_tails(struct decoder *decoder, const msgpack_object *parts, size_t rows,
                         struct tp_column *column)
{
    struct tp_arena *arena = decoder->with->arena;
    struct tp_tails tails = {.own_items = column->numbers, .rows = rows};

    if ((tails.shared_lengths = decode_numbers(decoder, parts[0], rows, 0)) == NULL ||
        (tails.distances = decode_numbers(decoder, parts[1], rows, 0)) == NULL)
        return false;

    uint64_t *starts = tp_arena_alloc(arena, (rows + 1) * sizeof *starts);
    if (!tp_place_tails(&tails, column->cells, starts))
        return fail_column(decoder, "shares a tail that is not there");
    if (starts[rows] > TP_MAX_SHARING_LIST_ITEMS)
        return fail_column(decoder, "is over the limit on items in lists that share tails");
    if (!count_list_items(decoder, starts[rows] - column->cells[rows]))
        return false;

    uint64_t *items = tp_arena_alloc(arena, starts[rows] * sizeof *items);
    tp_restore_tails(&tails, starts, items);
    column->cells = starts;
    column->numbers = items;
    column->shared_lengths = tails.shared_lengths;
    column->distances = tails.distances;
    return true;
}

static bool decode_lists(struct decoder *decoder, msgpack_object object, size_t rows,
                         struct tp_column *column)
{
    msgpack_object_array parts = tp_object_items(object);
    bool has_tails = parts.size == 4 && decoder->type->shape != TP_SHAPE_BYTES;
    bool has_repeats = parts.size == 3 && decoder->type->shape == TP_SHAPE_BYTES;

    if (parts.size != 2 && !has_tails && !has_repeats)
        return fail_column(decoder, "is not [lengths, items]");

    uint64_t *cells = decode_numbers(decoder, parts.ptr[0], rows, 0);
    if (cells == NULL || !lengths_to_starts(decoder, cells, rows))
        return false;
    column->cells = cells;
    column->shared_lengths = column->distances = NULL; /* a record may name a column twice */

    size_t count = cells[rows];
    if (has_repeats)
        return decode_repeating_bytes(decoder, &parts.ptr[1], count, column);
    if (decoder->type->shape == TP_SHAPE_BYTES)
        return decode_bytes(decoder, parts.ptr[1], count, column);

    if (!count_list_items(decoder, count))
        return false;
    column->numbers = decode_numbers(decoder, parts.ptr[1], count, 1);
    if (column->numbers == NULL || !check_range(decoder, column->numbers, count))
        return false;
    if (has_tails && !append_tails(decoder, &parts.ptr[2], rows, column))
        return false;
    return decoder->type->shape != TP_SHAPE_TEXTS ||
           look_up_texts(decoder, column->numbers, column->cells[rows], column);
}

/* Ids run on from 1, and a row refers only to earlier rows of its kind, so there are no cycles. */
static bool accept_definitions(const struct tp_batch *batch, struct tp_error *err)
{
    const struct tp_schema *schema = batch->schema;
    uint32_t *defined = &batch->stream->defined[schema->kind];

    for (size_t row = 0; row < batch->count; row++) {
        uint64_t id = tp_number_at(batch, 0, row);
        bool is_revision = schema->revisable && id >= 1 && id <= *defined;

        if (!is_revision && (id != (uint64_t)*defined + 1 || id == UINT32_MAX))
            return tp_fail(err, "%s %" PRIu64 " follows %s %" PRIu32 "; ids must count up from 1",
                           schema->name, id, schema->name, *defined);
        *defined += !is_revision;
    }
    for (size_t column = 0; column < schema->column_count; column++) {
        const struct tp_column_type *type = &schema->columns[column];

        if (type->target != schema->kind || tp_is_list(type))
            continue;
        for (size_t row = 0; row < batch->count; row++) {
            if (tp_number_at(batch, column, row) >= tp_number_at(batch, 0, row))
                return tp_fail(err, "column %s.%s refers to a later row", schema->name, type->name);
        }
    }
    return true;
}

static int find_column(const struct tp_schema *schema, msgpack_object name, size_t first_guess)
{
    for (size_t step = 0; step < schema->column_count; step++) {
        size_t column = (first_guess + step) % schema->column_count;

        if (tp_object_is(name, schema->columns[column].name))
            return (int)column;
    }
    return -1;
}

static bool decode_batch(const struct tp_decoding *decoding, const struct tp_record *record,
                         struct tp_batch *batch, struct tp_error *err)
{
    const struct tp_schema *schema = decoding->schema;
    struct decoder decoder = {.with = decoding, .err = err};
    uint64_t rows = tp_object_number(tp_object_field(record->body, "rows"));
    msgpack_object columns = tp_object_field(record->body, "columns");

    if (columns.type != MSGPACK_OBJECT_MAP || columns.via.map.size > schema->column_count)
        return tp_fail(err, "a batch of %s has no map of its declared columns", schema->name);
    if (rows > TP_MAX_BATCH_ROWS)
        return tp_fail(err, "a batch of %s is over the limit of %d rows", schema->name,
                       TP_MAX_BATCH_ROWS);

    tp_blank_batch(batch, schema);
    batch->stream = decoding->stream;
    batch->count = rows;
    batch->encoded = record->encoded_body;
    batch->body = &record->body;

    for (uint32_t i = 0; i < columns.via.map.size; i++) {
        const msgpack_object_kv *entry = &columns.via.map.ptr[i];
        int column = find_column(schema, entry->key, i);

        if (column < 0)
            return tp_fail(err, "column %s.%s is not declared", schema->name,
                           tp_object_text(entry->key, decoding->arena));
        decoder.type = &schema->columns[column];

        bool ok = tp_is_list(decoder.type)
                      ? decode_lists(&decoder, entry->val, rows, &batch->columns[column])
                      : decode_scalars(&decoder, entry->val, rows, &batch->columns[column]);
        if (!ok)
            return false;
    }
    return schema->role != TP_ROLE_DEFINITION || accept_definitions(batch, err);
}

bool tp_decode_batch(const struct tp_decoding *decoding, const struct tp_record *record,
                     struct tp_batch *batch, struct tp_error *err)
{
    if (decode_batch(decoding, record, batch, err))
        return true;
    tp_error_at(err, record->offset);
    return false;
}
