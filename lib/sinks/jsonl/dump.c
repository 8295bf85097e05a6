#include "sinks/jsonl/dump.h"

#include <inttypes.h>

#include "base/map.h"
#include "base/text.h"
#include "stream/view.h"
#include "stream/warning.h"

/* JSON tools keep integers exact only up to here. */
#define LARGEST_EXACT_NUMBER ((uint64_t)1 << 53)

static const char *take_text(struct tp_dump *dump)
{
    const char *text = tp_buffer_string(&dump->text);

    dump->text.size = 0;
    return text;
}

static void print_texts(struct tp_printer *printer, const char *key, struct tp_texts texts)
{
    tp_begin_list(printer, key);
    for (size_t i = 0; i < texts.count; i++)
        tp_print_text(printer, key, texts.items[i]);
    tp_end_list(printer);
}

static bool print_header(void *state, struct tp_stream *stream, struct tp_error *err TP_UNUSED)
{
    struct tp_dump *dump = state;
    struct tp_printer *printer = stream->context;
    const struct tp_header *header = &stream->header;

    *dump = (struct tp_dump){.printer = printer, .stream = stream, .number = 1};
    while (tp_map_get(&printer->numbers_in_use, dump->number) != 0)
        dump->number++;
    tp_map_set(&printer->numbers_in_use, dump->number, true);
    if (!tp_printer_wants(printer, "header"))
        return true;

    tp_begin_row(printer, "header");
    tp_begin_list(printer, "version");
    tp_print_number(printer, NULL, TP_FORMAT_MAJOR);
    tp_print_number(printer, NULL, TP_FORMAT_MINOR);
    tp_end_list(printer);
    tp_print_text(printer, "source", header->source);
    tp_print_text(printer, "input", header->input);
    tp_print_text(printer, "clock", header->clock);
    tp_append_format(&dump->text, "%" PRId64, header->origin);
    tp_print_text(printer, "origin", take_text(dump));
    tp_print_text(printer, "order", tp_order_names[header->order]);
    print_texts(printer, "labels", header->labels);
    tp_end_row(printer, dump->number);
    return true;
}

static void append_member(struct tp_buffer *json, char before, const char *key, const char *text)
{
    tp_append_byte(json, (uint8_t)before);
    tp_append_json_string(json, key);
    tp_append_byte(json, ':');
    tp_append_json_string(json, text);
}

static void append_counter(struct tp_buffer *json, const struct tp_loss_counter *counter)
{
    char *message = tp_warning_message(counter);

    append_member(json, '{', "stage", counter->stage);
    append_member(json, ',', "name", counter->cause.name);
    append_member(json, ',', "severity", counter->cause.severity == TP_NOTE ? "note" : "warning");
    append_member(json, ',', "message", message);
    if (!tp_equal(message, counter->cause.message))
        append_member(json, ',', "template", counter->cause.message);
    append_member(json, ',', "detail", counter->detail);
    if (counter->total > 0)
        tp_append_format(json, ",\"total\":%" PRId64, (int64_t)counter->total);
    tp_append_format(json, ",\"count\":%" PRId64 ",\"uncounted\":%s}", (int64_t)counter->count,
                     counter->cause.uncounted ? "true" : "false");
    free(message);
}

static void print_end(struct tp_dump *dump)
{
    struct tp_printer *printer = dump->printer;
    const struct tp_stream *stream = dump->stream;

    tp_begin_row(printer, "end");
    tp_print_text(printer, "status", stream->failure == NULL ? "ok" : "failed");
    tp_print_text(printer, "error", stream->failure == NULL ? "" : stream->failure);
    tp_begin_list(printer, "losses");
    for (size_t i = 0; i < stream->upstream.list.count; i++) {
        append_counter(&dump->text, &stream->upstream.list.items[i]);
        tp_print_json(printer, NULL, take_text(dump));
    }
    tp_end_list(printer);
    if (stream->failure == NULL)
        tp_end_row_withheld(printer, dump->number);
    else
        tp_end_row(printer, dump->number);
}

static void close_dump(void *state)
{
    struct tp_dump *dump = state;

    if (dump->stream == NULL)
        return;
    if (tp_printer_wants(dump->printer, "end"))
        print_end(dump);
    tp_map_set(&dump->printer->numbers_in_use, dump->number, 0);
    tp_interner_deinit(&dump->declared);
    tp_buffer_deinit(&dump->text);
    free(dump->frames.items);
}

/* Built-in columns need no schema row. */
static void print_schema(struct tp_dump *dump, const struct tp_schema *schema)
{
    size_t declared_before = dump->declared.keys.count;

    if (schema->column_count == schema->known_count || !tp_printer_wants(dump->printer, "schema"))
        return;
    tp_append_format(&dump->text, "%zu %s", schema->column_count, schema->name);
    tp_intern_string(&dump->declared, take_text(dump));
    if (dump->declared.keys.count == declared_before)
        return;

    for (size_t i = schema->known_count; i < schema->column_count; i++)
        append_member(&dump->text, i == schema->known_count ? '{' : ',', schema->columns[i].name,
                      schema->columns[i].notation);
    tp_append_byte(&dump->text, '}');
    tp_begin_row(dump->printer, "schema");
    tp_print_text(dump->printer, "name", schema->name);
    tp_print_json(dump->printer, "columns", take_text(dump));
    tp_end_row(dump->printer, dump->number);
}

static void print_number(struct tp_dump *dump, const char *key, const struct tp_column_type *type,
                         uint64_t value)
{
    bool too_large = type->base == TP_TYPE_U64 && value > LARGEST_EXACT_NUMBER;

    if (type->base == TP_TYPE_ADDRESS || too_large) {
        tp_print_address(dump->printer, key, value);
    } else if (type->base == TP_TYPE_BOOL) {
        tp_print_bool(dump->printer, key, value != 0);
    } else if (type->base == TP_TYPE_ENUM) {
        size_t size;
        const char *name = tp_enum_name(type, value, &size);

        tp_append(&dump->text, name, size);
        tp_print_text(dump->printer, key, take_text(dump));
    } else if (type->base == TP_TYPE_I32) {
        tp_print_number(dump->printer, key, (int32_t)value);
    } else {
        tp_print_number(dump->printer, key, (int64_t)value);
    }
}

static void print_cell(struct tp_dump *dump, const struct tp_batch *batch, size_t column,
                       size_t row)
{
    const struct tp_column_type *type = &batch->schema->columns[column];

    if (type->shape == TP_SHAPE_NUMBER) {
        print_number(dump, type->name, type, tp_number_at(batch, column, row));
    } else if (type->shape == TP_SHAPE_TEXT) {
        tp_print_text(dump->printer, type->name, tp_text_at(batch, column, row));
    } else if (type->shape == TP_SHAPE_TEXTS) {
        print_texts(dump->printer, type->name, tp_texts_at(batch, column, row));
    } else if (type->shape == TP_SHAPE_BYTES) {
        struct tp_bytes bytes = tp_bytes_at(batch, column, row);

        tp_append_hex(&dump->text, bytes.items, bytes.count);
        tp_print_text(dump->printer, type->name, take_text(dump));
    } else {
        struct tp_numbers numbers = tp_numbers_at(batch, column, row);

        tp_begin_list(dump->printer, type->name);
        for (size_t i = 0; i < numbers.count; i++)
            print_number(dump, type->name, type, numbers.items[i]);
        tp_end_list(dump->printer);
    }
}

static void print_view(struct tp_dump *dump, const struct tp_view *view,
                       const struct tp_batch *batch, size_t row, uint32_t item)
{
    union tp_value values[TP_MAX_COLUMNS];

    view->read(batch, row, item, values);
    for (size_t i = 0; i < view->key_count; i++) {
        const struct tp_view_key *key = &view->keys[i];

        if (key->is_hidden)
            continue;
        if (tp_type_of_key(key)->base == TP_TYPE_STRING)
            tp_print_text(dump->printer, key->name, values[i].text);
        else
            print_number(dump, key->name, tp_type_of_key(key), values[i].number);
    }
}

static void print_items(struct tp_dump *dump, const struct tp_view *view,
                        const struct tp_batch *batch, size_t row)
{
    struct tp_numbers items = tp_numbers_at(batch, (size_t)view->list, row);

    for (size_t i = 0; i < items.count && tp_printer_wants(dump->printer, view->name); i++) {
        tp_begin_row(dump->printer, view->name);
        print_view(dump, view, batch, row, (uint32_t)items.items[i]);
        tp_end_row(dump->printer, dump->number);
    }
}

static void print_row(struct tp_dump *dump, const struct tp_batch *batch, size_t row)
{
    const struct tp_schema *schema = batch->schema;

    tp_begin_row(dump->printer, schema->name);
    for (size_t column = 0; column < schema->column_count; column++) {
        if (tp_printer_wants_key(dump->printer, schema->columns[column].name))
            print_cell(dump, batch, column, row);
    }
    if (tp_views[schema->kind].added != NULL)
        print_view(dump, tp_views[schema->kind].added, batch, row, 0);
    else if (schema->role == TP_ROLE_EVENT)
        tp_dump_names(dump, batch, row);
    tp_end_row(dump->printer, dump->number);
}

static bool print_batch(void *state, const struct tp_batch *batch, struct tp_error *err TP_UNUSED)
{
    struct tp_dump *dump = state;
    const struct tp_view *items = tp_views[batch->schema->kind].items;
    bool wanted = tp_printer_wants(dump->printer, batch->schema->name);

    print_schema(dump, batch->schema);
    for (size_t row = 0; row < batch->count; row++) {
        if (items != NULL && !tp_is_marker(batch, row))
            print_items(dump, items, batch, row);
        else if (wanted)
            print_row(dump, batch, row);
    }
    return true;
}

struct tp_stage tp_dump_stage(struct tp_printer *printer)
{
    uint64_t keeps = TP_DUMP_NAMES_KEEPS;

    for (enum tp_kind kind = 0; kind < TP_KIND_COUNT; kind++) {
        keeps |= tp_views[kind].added != NULL ? tp_views[kind].added->keeps : 0;
        keeps |= tp_views[kind].items != NULL ? tp_views[kind].items->keeps : 0;
    }

    return (struct tp_stage){
        .context = printer,
        .state_size = sizeof(struct tp_dump),
        .keeps = keeps,
        .open = print_header,
        .otherwise = print_batch,
        .close = close_dump,
    };
}
