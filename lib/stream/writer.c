#include "stream/writer.h"

#include "base/text.h"
#include "stream/control.h"
#include "stream/numbers.h"

static msgpack_packer begin_record(struct tp_writer *out, const char *kind)
{
    return tp_record_begin(tp_channel_buffer(out->channel), kind, out->id);
}

struct tp_writer *tp_writer_open(struct tp_channel *channel, const struct tp_header *header)
{
    struct tp_writer *out = TP_NEW(struct tp_writer);

    out->channel = channel;
    out->id = tp_channel_claim_id(channel);

    msgpack_packer packer = begin_record(out, TP_RECORD_HEADER);
    tp_pack_header(&packer, header);
    tp_channel_commit(channel);
    return out;
}

void tp_writer_close(struct tp_writer *out, const struct tp_loss_counters *counters,
                     const char *failure)
{
    tp_writer_flush(out);

    msgpack_packer packer = begin_record(out, TP_RECORD_END);
    tp_pack_end(&packer, counters, failure);
    tp_channel_commit_end(out->channel, out->id);

    for (size_t kind = 0; kind < TP_KIND_COUNT; kind++)
        tp_table_deinit(&out->tables[kind]);
    for (size_t i = 0; i < out->unknown_tables.count; i++) {
        tp_table_deinit(out->unknown_tables.items[i]);
        free(out->unknown_tables.items[i]);
    }
    free(out->unknown_tables.items);
    tp_interner_deinit(&out->strings);
    tp_arena_deinit(&out->arena);
    free(out->tails_room.items);
    tp_buffer_deinit(&out->repeats.repeats);
    free(out);
}

bool tp_writer_check_names(const struct tp_writer *out, struct tp_error *err)
{
    for (size_t i = 0; i < out->strings.keys.count; i++) {
        if (out->strings.keys.items[i].size > TP_MAX_NAME_BYTES)
            return tp_fail(err, TP_LONG_NAME_TEXT);
    }
    return true;
}

/* Writes one record of the strings not yet written, of about TP_MAX_PIECE_BYTES. */
static void write_strings(struct tp_writer *out)
{
    const struct tp_interned *strings = out->strings.keys.items;
    size_t first = out->strings_written;
    size_t end = first;

    for (size_t size = 0; end < out->strings.keys.count && size < TP_MAX_PIECE_BYTES; end++)
        size += strings[end].size + sizeof(uint64_t);

    msgpack_packer packer = begin_record(out, TP_RECORD_STRINGS);
    msgpack_pack_map(&packer, 2);
    tp_pack_text(&packer, "first");
    msgpack_pack_uint64(&packer, first + 1);
    tp_pack_text(&packer, "texts");
    msgpack_pack_array(&packer, end - first);
    for (size_t i = first; i < end; i++)
        tp_pack_text(&packer, strings[i].bytes);
    tp_channel_commit(out->channel);
    out->strings_written = end;
}

static void declare(struct tp_writer *out, struct tp_table *table)
{
    if (table->declared && table->declared_columns == table->schema->column_count)
        return;

    msgpack_packer packer = begin_record(out, TP_RECORD_SCHEMA);
    tp_pack_schema(&packer, table->schema);
    tp_channel_commit(out->channel);
    table->declared = true;
    table->declared_columns = table->schema->column_count;
}

static void pack_numbers(msgpack_packer *packer, const uint64_t *values, size_t count,
                         struct tp_narrowing plan)
{
    msgpack_pack_array(packer, 2);
    msgpack_pack_int64(packer, (int64_t)plan.base);
    msgpack_pack_bin(packer, count * plan.width);
    tp_narrow(tp_buffer_extend(packer->data, count * plan.width), values, count, plan);
}

static void pack_narrowest(msgpack_packer *packer, const uint64_t *values, size_t count,
                           size_t least_width)
{
    pack_numbers(packer, values, count, tp_plan_narrowing(values, count, least_width));
}

static void pack_tails(msgpack_packer *packer, const struct tp_tails *tails)
{
    msgpack_pack_array(packer, 4);
    pack_narrowest(packer, tails->own_lengths, tails->rows, 0);
    pack_narrowest(packer, tails->own_items, tails->own_count, 1);
    pack_narrowest(packer, tails->shared_lengths, tails->rows, 0);
    pack_narrowest(packer, tails->distances, tails->rows, 0);
}

static void pack_number_lists(struct tp_writer *out, msgpack_packer *packer, struct tp_lists lists)
{
    struct tp_tails tails;

    if (tp_share_tails(&tails, &out->tails_room, lists)) {
        pack_tails(packer, &tails);
        return;
    }
    msgpack_pack_array(packer, 2);
    pack_narrowest(packer, lists.lengths, lists.rows, 0);
    pack_narrowest(packer, lists.items.items, lists.items.count, 1);
}

static void pack_lists(struct tp_writer *out, msgpack_packer *packer, const struct tp_table *table,
                       size_t column)
{
    const uint64_t *lengths = &table->cells[column * TP_TABLE_STRIDE];
    const struct tp_buffer *list = &table->lists[column];
    struct tp_numbers items = {(const uint64_t *)list->bytes, list->size / sizeof(uint64_t)};

    if (table->schema->columns[column].shape != TP_SHAPE_BYTES) {
        pack_number_lists(out, packer, (struct tp_lists){lengths, table->rows, items});
        return;
    }

    struct tp_repeats *found = &out->repeats;
    struct tp_bytes bytes = {list->bytes, list->size};
    bool has_repeats = tp_find_repeats(found, bytes, lengths, &table->origins);

    msgpack_pack_array(packer, has_repeats ? 3 : 2);
    pack_narrowest(packer, lengths, table->rows, 0);
    if (!has_repeats) {
        msgpack_pack_bin_with_body(packer, bytes.items, bytes.count);
        return;
    }
    msgpack_pack_bin(packer, found->own_size);
    tp_append_own_bytes(packer->data, found, bytes);
    msgpack_pack_bin_with_body(packer, found->repeats.bytes, found->repeats.size);
}

/* The caller packs each column's name and cells. */
static msgpack_packer begin_batch(struct tp_writer *out, struct tp_table *table, size_t rows,
                                  size_t columns)
{
    declare(out, table);

    msgpack_packer packer = begin_record(out, table->schema->name);
    msgpack_pack_map(&packer, 2);
    tp_pack_text(&packer, "rows");
    msgpack_pack_uint64(&packer, rows);
    tp_pack_text(&packer, "columns");
    msgpack_pack_map(&packer, columns);
    return packer;
}

static void write_table(struct tp_writer *out, struct tp_table *table)
{
    if (table->rows == 0)
        return;

    const struct tp_schema *schema = table->schema;
    struct tp_narrowing plans[TP_MAX_COLUMNS];
    bool present[TP_MAX_COLUMNS]; /* a column of zeros is left out */
    size_t present_count = 0;

    for (size_t column = 0; column < schema->column_count; column++) {
        plans[column] = tp_plan_narrowing(&table->cells[column * TP_TABLE_STRIDE], table->rows, 0);
        present[column] = plans[column].width != 0 || plans[column].base != 0;
        present_count += present[column];
    }

    msgpack_packer packer = begin_batch(out, table, table->rows, present_count);
    for (size_t column = 0; column < schema->column_count; column++) {
        const struct tp_column_type *type = &schema->columns[column];

        if (!present[column])
            continue;
        tp_pack_text(&packer, type->name);
        if (tp_is_list(type))
            pack_lists(out, &packer, table, column);
        else
            pack_numbers(&packer, &table->cells[column * TP_TABLE_STRIDE], table->rows,
                         plans[column]);
    }
    tp_channel_commit(out->channel);
    tp_table_clear(table);
}

bool tp_writer_is_crowded(const struct tp_writer *out)
{
    enum { MANY_STREAMS = 64, MANY_UNKNOWN_KINDS = 16 };

    return out->id > MANY_STREAMS || out->unknown_tables.count > MANY_UNKNOWN_KINDS;
}

static void flush_table(struct tp_writer *out, struct tp_table *table)
{
    write_table(out, table);
    if (tp_writer_is_crowded(out))
        tp_table_give_up_room(table);
}

void tp_writer_flush(struct tp_writer *out)
{
    while (out->strings_written < out->strings.keys.count)
        write_strings(out);
    for (size_t kind = 0; kind < TP_KIND_COUNT; kind++)
        flush_table(out, &out->tables[kind]);
    for (size_t i = 0; i < out->unknown_tables.count; i++)
        flush_table(out, out->unknown_tables.items[i]);
}

static void start_table(struct tp_writer *out, struct tp_table *table, const char *kind_name)
{
    tp_table_init(table, tp_schema_create(&out->arena, kind_name), &out->strings);
}

void tp_writer_make_room(struct tp_writer *out, struct tp_table *table)
{
    if (table->schema == NULL)
        start_table(out, table, tp_schemas[table - out->tables].name);
    else if (table->cells != NULL)
        tp_writer_flush(out);
    if (table->cells == NULL)
        tp_table_take_room(table);
}

static struct tp_table *find_table(struct tp_writer *out, const struct tp_schema *schema)
{
    if (schema->kind != TP_KIND_UNKNOWN)
        return &out->tables[schema->kind];
    for (size_t i = 0; i < out->unknown_tables.count; i++) {
        if (tp_equal(out->unknown_tables.items[i]->schema->name, schema->name))
            return out->unknown_tables.items[i];
    }
    TP_PUSH(&out->unknown_tables, TP_NEW(struct tp_table));
    return TP_LAST(&out->unknown_tables);
}

int tp_writer_column(struct tp_writer *out, struct tp_table *table,
                     const struct tp_column_type *type, struct tp_error *err)
{
    size_t old_count = table->schema->column_count;

    if (!tp_schema_declare(table->schema, &out->arena, type->name, type->notation, err))
        return -1;
    if (table->schema->column_count > old_count)
        tp_table_widen(table, old_count);
    return tp_column_named(table->schema, type->name);
}

struct tp_table *tp_writer_table(struct tp_writer *out, const struct tp_schema *schema,
                                 struct tp_error *err)
{
    struct tp_table *table = find_table(out, schema);

    if (table->schema == NULL)
        start_table(out, table, schema->name);
    for (size_t column = schema->known_count; column < schema->column_count; column++) {
        if (tp_writer_column(out, table, &schema->columns[column], err) < 0)
            return NULL;
    }
    return table;
}

void tp_writer_put_encoded(struct tp_writer *out, struct tp_table *table, struct tp_cursor body)
{
    tp_writer_flush(out);
    declare(out, table);
    begin_record(out, table->schema->name);
    tp_append(tp_channel_buffer(out->channel), body.next, body.left);
    tp_channel_commit(out->channel);
}

void tp_writer_put_amended(struct tp_writer *out, struct tp_table *table,
                           const struct msgpack_object *body, size_t column,
                           const struct tp_tails *lists)
{
    const char *name = table->schema->columns[column].name;
    msgpack_object_map columns = tp_object_field(*body, "columns").via.map;
    size_t kept = 0;

    for (uint32_t i = 0; i < columns.size; i++)
        kept += !tp_object_is(columns.ptr[i].key, name);
    tp_writer_flush(out);

    msgpack_packer packer = begin_batch(out, table, lists->rows, kept + 1);
    for (uint32_t i = 0; i < columns.size; i++) {
        if (tp_object_is(columns.ptr[i].key, name))
            continue;
        msgpack_pack_object(&packer, columns.ptr[i].key);
        msgpack_pack_object(&packer, columns.ptr[i].val);
    }
    tp_pack_text(&packer, name);
    pack_tails(&packer, lists);
    tp_channel_commit(out->channel);
}
