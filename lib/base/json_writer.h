/* Writes one JSON document as it goes, so that its size costs no memory.
 *
 * Each value takes its `key`, which is NULL for an item of an array and for the document itself.
 * Text comes out as valid UTF-8. A failed write shows when the output is committed. */
#ifndef TP_BASE_JSON_WRITER_H
#define TP_BASE_JSON_WRITER_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "base/compiler.h"

enum tp_json_style {
    TP_JSON_COMPACT,
    TP_JSON_INDENTED,
    TP_JSON_IN_HTML, /* compact, with `<` escaped, since it could end the script element */
};

struct tp_json_writer *tp_json_writer_open(FILE *file, enum tp_json_style style);
void tp_json_writer_close(struct tp_json_writer *json); /* leaves the file open */

void tp_json_begin_object(struct tp_json_writer *json, const char *key);
void tp_json_end_object(struct tp_json_writer *json);
void tp_json_begin_array(struct tp_json_writer *json, const char *key);
void tp_json_end_array(struct tp_json_writer *json);

void tp_json_put_null(struct tp_json_writer *json, const char *key);
void tp_json_put_bool(struct tp_json_writer *json, const char *key, bool value);
void tp_json_put_integer(struct tp_json_writer *json, const char *key, int64_t value);

/* Whole numbers up to 2^53 are exact, and others have 15 digits. One that is not finite is null. */
void tp_json_put_real(struct tp_json_writer *json, const char *key, double value);

void tp_json_put_text(struct tp_json_writer *json, const char *key, const char *text);
void tp_json_put_format(struct tp_json_writer *json, const char *key, const char *format, ...)
    TP_PRINTF(3, 4);

#endif
