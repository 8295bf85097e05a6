#include "sinks/jsonl/printer.h"

#include <inttypes.h>

#include "base/text.h"

enum { C1_LEAD_BYTE = 0xc2, FIRST_AFTER_C1 = 0xa0, DELETE = 0x7f };

/* yajl would leave DEL and the C1 controls as they are, and terminals obey those. */
static void append_escaped(struct tp_buffer *json, const uint8_t *text)
{
    const uint8_t *copied = text;

    for (; *text != '\0'; text++) {
        bool is_c1 = text[0] == C1_LEAD_BYTE && text[1] < FIRST_AFTER_C1;
        bool is_control = *text < ' ' || *text == DELETE || is_c1;

        if (!is_control && *text != '"' && *text != '\\')
            continue;
        tp_append(json, copied, (size_t)(text - copied));
        text += is_c1;
        tp_append_format(json, is_control ? "\\u%04x" : "\\%c", *text);
        copied = text + 1;
    }
    tp_append(json, copied, (size_t)(text - copied));
}

void tp_append_json_string(struct tp_buffer *json, const char *text)
{
    struct tp_buffer repaired = {0};
    size_t size = strlen(text);

    if (!tp_is_utf8(text, size)) {
        tp_append_utf8(&repaired, text, size);
        text = tp_buffer_string(&repaired);
    }
    tp_append_byte(json, '"');
    append_escaped(json, (const uint8_t *)text);
    tp_append_byte(json, '"');
    tp_buffer_deinit(&repaired);
}

static bool prints_json(const struct tp_printer *printer)
{
    return printer->fields.count == 0;
}

static struct tp_printed_field *field_named(const struct tp_printer *printer, const char *key)
{
    for (size_t i = 0; i < printer->fields.count; i++) {
        if (tp_equal(printer->fields.items[i].key, key))
            return &printer->fields.items[i];
    }
    return NULL;
}

bool tp_printer_wants(const struct tp_printer *printer, const char *kind)
{
    for (size_t i = 0; i < printer->kinds.count; i++) {
        if (tp_equal(printer->kinds.items[i], kind))
            return true;
    }
    return printer->kinds.count == 0;
}

bool tp_printer_wants_key(const struct tp_printer *printer, const char *key)
{
    return prints_json(printer) || field_named(printer, key) != NULL;
}

/* Returns where a value goes, after its key or separator; or NULL if it is not wanted. */
static struct tp_buffer *start_value(struct tp_printer *printer, const char *key, char separator)
{
    if (printer->in_list) {
        if (printer->list_text != NULL && printer->list_size++ > 0)
            tp_append_byte(printer->list_text, prints_json(printer) ? ',' : (uint8_t)separator);
        return printer->list_text;
    }
    if (prints_json(printer)) {
        tp_append_byte(&printer->line, printer->line.size == 0 ? '{' : ',');
        tp_append_json_string(&printer->line, key);
        tp_append_byte(&printer->line, ':');
        return &printer->line;
    }

    struct tp_printed_field *field = field_named(printer, key);
    if (field == NULL)
        return NULL;
    field->seen = printer->row_has_field = true;
    return &field->text;
}

void tp_print_json(struct tp_printer *printer, const char *key, const char *json)
{
    struct tp_buffer *text = start_value(printer, key, ',');

    if (text != NULL)
        tp_append_string(text, json);
}

void tp_print_number(struct tp_printer *printer, const char *key, int64_t value)
{
    struct tp_buffer *text = start_value(printer, key, ',');
    char digits[sizeof "-9223372036854775808"];

    if (text != NULL)
        tp_append(text, digits, (size_t)snprintf(digits, sizeof digits, "%" PRId64, value));
}

void tp_print_address(struct tp_printer *printer, const char *key, uint64_t value)
{
    struct tp_buffer *text = start_value(printer, key, ',');
    const char *format = prints_json(printer) ? "\"0x%" PRIx64 "\"" : "0x%" PRIx64;
    char digits[sizeof "\"0xffffffffffffffff\""];

    if (text != NULL)
        tp_append(text, digits, (size_t)snprintf(digits, sizeof digits, format, value));
}

void tp_print_bool(struct tp_printer *printer, const char *key, bool value)
{
    tp_print_json(printer, key, value ? "true" : "false");
}

void tp_print_text(struct tp_printer *printer, const char *key, const char *text)
{
    struct tp_buffer *place = start_value(printer, key, ';');

    if (place != NULL && prints_json(printer))
        tp_append_json_string(place, text);
    else if (place != NULL)
        tp_append_printable(place, text);
}

void tp_begin_list(struct tp_printer *printer, const char *key)
{
    printer->list_text = start_value(printer, key, ',');
    printer->list_size = 0;
    printer->in_list = true;
    if (prints_json(printer))
        tp_append_byte(&printer->line, '[');
}

void tp_end_list(struct tp_printer *printer)
{
    printer->in_list = false;
    if (prints_json(printer))
        tp_append_byte(&printer->line, ']');
}

void tp_begin_row(struct tp_printer *printer, const char *kind)
{
    printer->line.size = 0;
    printer->has_rows = true;
    printer->row_has_field = false;
    for (size_t i = 0; i < printer->fields.count; i++)
        printer->fields.items[i].text.size = 0;
    tp_print_text(printer, "kind", kind);
}

static void complete_line(struct tp_printer *printer, uint32_t stream_number)
{
    tp_print_number(printer, "stream", stream_number);
    if (prints_json(printer))
        tp_append_string(&printer->line, "}\n");

    for (size_t i = 0; printer->row_has_field && i < printer->fields.count; i++) {
        const struct tp_buffer *text = &field_named(printer, printer->fields.items[i].key)->text;

        tp_append(&printer->line, text->bytes, text->size);
        tp_append_byte(&printer->line, i + 1 < printer->fields.count ? '\t' : '\n');
    }
}

static void write_and_clear(struct tp_buffer *text, FILE *file)
{
    if (text->size > 0)
        fwrite(text->bytes, 1, text->size, file);
    text->size = 0;
}

void tp_end_row(struct tp_printer *printer, uint32_t stream_number)
{
    complete_line(printer, stream_number);
    write_and_clear(&printer->withheld, printer->file);
    write_and_clear(&printer->line, printer->file);
}

void tp_end_row_withheld(struct tp_printer *printer, uint32_t stream_number)
{
    complete_line(printer, stream_number);
    write_and_clear(&printer->withheld, printer->file);
    tp_append(&printer->withheld, printer->line.bytes, printer->line.size);
}

bool tp_printer_missed(const struct tp_printer *printer, const char *key)
{
    const struct tp_printed_field *field = field_named(printer, key);

    return printer->has_rows && field != NULL && !field->seen;
}

void tp_printer_finish(struct tp_printer *printer)
{
    write_and_clear(&printer->withheld, printer->file);
}

void tp_printer_deinit(struct tp_printer *printer)
{
    for (size_t i = 0; i < printer->fields.count; i++)
        tp_buffer_deinit(&printer->fields.items[i].text);
    free(printer->fields.items);
    free(printer->kinds.items);
    tp_map_deinit(&printer->numbers_in_use);
    tp_buffer_deinit(&printer->line);
    tp_buffer_deinit(&printer->withheld);
}
