#include "sinks/jsonl/dump.h"

#include <inttypes.h>

#include "base/map.h"
#include "base/text.h"
#include "model/names.h"
#include "stream/view.h"
#include "stream/warning.h"

/* JSON tools keep integers exact only up to here. */
#define LARGEST_EXACT_NUMBER ((uint64_t)1 << 53)

/* One stream that is being printed. */
struct dump {
    struct tp_printer *printer;
    const struct tp_stream *stream;
    uint32_t number;
    struct tp_interner declared; /* the columns that are not built in and have had a schema row */
    struct tp_buffer text;
    TP_VEC(uint32_t) frames;
};

static const char *take_text(struct dump *dump)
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
    struct dump *dump = state;
    struct tp_printer *printer = stream->context;
    const struct tp_header *header = &stream->header;

    *dump = (struct dump){.printer = printer, .stream = stream, .number = 1};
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

static void print_end(struct dump *dump)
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
    struct dump *dump = state;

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
static void print_schema(struct dump *dump, const struct tp_schema *schema)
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

static void print_number(struct dump *dump, const char *key, const struct tp_column_type *type,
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

static void print_cell(struct dump *dump, const struct tp_batch *batch, size_t column, size_t row)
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

static void print_stack(struct dump *dump, uint32_t callsite)
{
    const struct tp_stream *stream = dump->stream;

    if (!tp_printer_wants_key(dump->printer, "stack"))
        return;
    for (; callsite != 0; callsite = tp_callsite_of(stream, callsite)->parent)
        TP_PUSH(&dump->frames, tp_callsite_of(stream, callsite)->frame);

    tp_begin_list(dump->printer, "stack");
    while (dump->frames.count > 0) {
        const struct tp_frame *frame =
            tp_frame_of(stream, dump->frames.items[--dump->frames.count]);

        tp_append_frame_name(&dump->text, stream, frame);
        tp_print_text(dump->printer, NULL, take_text(dump));
        for (size_t i = 0; i < frame->inline_names.count; i++)
            tp_print_text(dump->printer, NULL, frame->inline_names.items[i]);
    }
    tp_end_list(dump->printer);
}

static uint32_t id_at(const struct tp_batch *batch, int column, size_t row)
{
    return (uint32_t)tp_number_at(batch, (size_t)column, row);
}

/* Prints what an event's ids stand for, so that the row can be read without its definitions. */
static void print_names(struct dump *dump, const struct tp_batch *batch, size_t row)
{
    const struct tp_stream *stream = dump->stream;
    const struct tp_traits *columns = &tp_traits[batch->schema->kind];
    struct tp_printer *printer = dump->printer;

    if (columns->thread_id != TP_ABSENT) {
        const struct tp_thread *thread =
            tp_thread_of(stream, id_at(batch, columns->thread_id, row));

        if (columns->tid == TP_ABSENT) {
            tp_print_number(printer, "pid", thread->pid);
            tp_print_number(printer, "tid", thread->tid);
        }
        tp_append_thread_name(&dump->text, thread);
        tp_print_text(printer, "thread", take_text(dump));
    }
    if (batch->schema->kind == TP_KIND_SLICE) {
        uint32_t leaf = tp_callsite_of(stream, id_at(batch, columns->callsite, row))->frame;

        tp_append_frame_name(&dump->text, stream, tp_frame_of(stream, leaf));
        tp_print_text(printer, "name", take_text(dump));
        return;
    }
    if (columns->event_id != TP_ABSENT)
        tp_print_text(printer, "event",
                      tp_event_of(stream, id_at(batch, columns->event_id, row))->name);
    if (columns->method_id != TP_ABSENT) {
        tp_append_method_name(&dump->text,
                              tp_method_of(stream, id_at(batch, columns->method_id, row)));
        tp_print_text(printer, "method", take_text(dump));
    }
    if (columns->callsite != TP_ABSENT)
        print_stack(dump, id_at(batch, columns->callsite, row));
}

static void print_view(struct dump *dump, const struct tp_view *view, const struct tp_batch *batch,
                       size_t row, uint32_t item)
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

static void print_items(struct dump *dump, const struct tp_view *view, const struct tp_batch *batch,
                        size_t row)
{
    struct tp_numbers items = tp_numbers_at(batch, (size_t)view->list, row);

    for (size_t i = 0; i < items.count && tp_printer_wants(dump->printer, view->name); i++) {
        tp_begin_row(dump->printer, view->name);
        print_view(dump, view, batch, row, (uint32_t)items.items[i]);
        tp_end_row(dump->printer, dump->number);
    }
}

static void print_row(struct dump *dump, const struct tp_batch *batch, size_t row)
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
        print_names(dump, batch, row);
    tp_end_row(dump->printer, dump->number);
}

static bool print_batch(void *state, const struct tp_batch *batch, struct tp_error *err TP_UNUSED)
{
    struct dump *dump = state;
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
    uint64_t keeps = TP_KINDS(EVENT) | TP_KINDS(THREAD) | TP_KINDS(METHOD) | TP_KINDS(MAPPING) |
                     TP_KINDS(FRAME) | TP_KINDS(CALLSITE);

    for (enum tp_kind kind = 0; kind < TP_KIND_COUNT; kind++) {
        keeps |= tp_views[kind].added != NULL ? tp_views[kind].added->keeps : 0;
        keeps |= tp_views[kind].items != NULL ? tp_views[kind].items->keeps : 0;
    }

    return (struct tp_stage){
        .context = printer,
        .state_size = sizeof(struct dump),
        .keeps = keeps,
        .open = print_header,
        .otherwise = print_batch,
        .close = close_dump,
    };
}
