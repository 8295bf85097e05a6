#include "base/json_writer.h"

#include <math.h>
#include <yajl/yajl_gen.h>

#include "base/text.h"

struct tp_json_writer {
    yajl_gen generator;
    FILE *file;
    bool escapes_tags;
    char latest;
    struct tp_buffer repaired;
};

static void print(void *context, const char *piece, size_t size)
{
    struct tp_json_writer *json = context;

    for (size_t i = 0; i < size; i++) {
        if (piece[i] == '<' && json->escapes_tags)
            fputs("\\u003c", json->file);
        else if (piece[i] != '\n' || json->latest != '\n') /* yajl leaves a blank line in [] */
            putc_unlocked(piece[i], json->file);
        json->latest = piece[i];
    }
}

struct tp_json_writer *tp_json_writer_open(FILE *file, enum tp_json_style style)
{
    struct tp_json_writer *json = TP_NEW(struct tp_json_writer);

    json->generator = yajl_gen_alloc(NULL);
    if (json->generator == NULL)
        tp_out_of_memory();
    json->file = file;
    json->escapes_tags = style == TP_JSON_IN_HTML;
    yajl_gen_config(json->generator, yajl_gen_print_callback, print, json);
    yajl_gen_config(json->generator, yajl_gen_beautify, style == TP_JSON_INDENTED);
    yajl_gen_config(json->generator, yajl_gen_indent_string, "  ");
    return json;
}

void tp_json_writer_close(struct tp_json_writer *json)
{
    yajl_gen_free(json->generator);
    tp_buffer_deinit(&json->repaired);
    free(json);
}

static void write_string(struct tp_json_writer *json, const char *text)
{
    json->repaired.size = 0;
    tp_append_utf8(&json->repaired, text, strlen(text));
    text = tp_buffer_string(&json->repaired);
    yajl_gen_string(json->generator, (const unsigned char *)text, json->repaired.size);
}

static yajl_gen after_key(struct tp_json_writer *json, const char *key)
{
    if (key != NULL)
        write_string(json, key);
    return json->generator;
}

void tp_json_begin_object(struct tp_json_writer *json, const char *key)
{
    yajl_gen_map_open(after_key(json, key));
}

void tp_json_end_object(struct tp_json_writer *json)
{
    yajl_gen_map_close(json->generator);
}

void tp_json_begin_array(struct tp_json_writer *json, const char *key)
{
    yajl_gen_array_open(after_key(json, key));
}

void tp_json_end_array(struct tp_json_writer *json)
{
    yajl_gen_array_close(json->generator);
}

void tp_json_put_null(struct tp_json_writer *json, const char *key)
{
    yajl_gen_null(after_key(json, key));
}

void tp_json_put_bool(struct tp_json_writer *json, const char *key, bool value)
{
    yajl_gen_bool(after_key(json, key), value);
}

void tp_json_put_integer(struct tp_json_writer *json, const char *key, int64_t value)
{
    yajl_gen_integer(after_key(json, key), value);
}

void tp_json_put_real(struct tp_json_writer *json, const char *key, double value)
{
    const double largest_exact = 0x1p53;
    char digits[sizeof "-1.23456789012345e-308"];

    if (!isfinite(value))
        tp_json_put_null(json, key);
    else if (value == round(value) && fabs(value) <= largest_exact)
        tp_json_put_integer(json, key, (int64_t)value);
    else
        yajl_gen_number(after_key(json, key), digits,
                        (size_t)snprintf(digits, sizeof digits, "%.15g", value));
}

void tp_json_put_text(struct tp_json_writer *json, const char *key, const char *text)
{
    after_key(json, key);
    write_string(json, text);
}

void tp_json_put_format(struct tp_json_writer *json, const char *key, const char *format, ...)
{
    struct tp_buffer text = {0};
    va_list arguments;

    va_start(arguments, format);
    tp_append_vformat(&text, format, arguments);
    va_end(arguments);
    tp_json_put_text(json, key, tp_buffer_string(&text));
    tp_buffer_deinit(&text);
}
