/* Prints rows of keys and values: each as a line of JSON, or as chosen fields between tabs. */
#ifndef TP_SINKS_JSONL_PRINTER_H
#define TP_SINKS_JSONL_PRINTER_H

#include <stdbool.h>
#include <stdio.h>

#include "base/buffer.h"
#include "base/map.h"

struct tp_printed_field {
    const char *key;
    struct tp_buffer text;
    bool seen; /* in any row so far */
};

/* Set `file`, add any kinds and fields, and zero the rest. */
struct tp_printer {
    FILE *file;
    TP_VEC(const char *) kinds;             /* the rows to print; none means all */
    TP_VEC(struct tp_printed_field) fields; /* none means JSON */

    struct tp_map numbers_in_use; /* by the streams that are open */
    struct tp_buffer line;
    struct tp_buffer withheld;
    bool has_rows;
    bool row_has_field;
    bool in_list;
    size_t list_size;
    struct tp_buffer *list_text; /* where the items go; NULL if nowhere */
};

bool tp_printer_wants(const struct tp_printer *printer, const char *kind);
bool tp_printer_wants_key(const struct tp_printer *printer, const char *key);

/* Begin a row only if its kind is wanted. */
void tp_begin_row(struct tp_printer *printer, const char *kind);
void tp_end_row(struct tp_printer *printer, uint32_t stream_number);

/* The same, but the row is printed only once another follows it or the printer finishes. So a run
 * that dies in between leaves no good end row. */
void tp_end_row_withheld(struct tp_printer *printer, uint32_t stream_number);

/* Between tp_begin_list() and tp_end_list(), values are items and their key is ignored. */
void tp_print_number(struct tp_printer *printer, const char *key, int64_t value);
void tp_print_address(struct tp_printer *printer, const char *key, uint64_t value);
void tp_print_bool(struct tp_printer *printer, const char *key, bool value);
void tp_print_text(struct tp_printer *printer, const char *key, const char *text);
void tp_print_json(struct tp_printer *printer, const char *key, const char *json);
void tp_begin_list(struct tp_printer *printer, const char *key);
void tp_end_list(struct tp_printer *printer);

/* Tells whether there were rows, and none had this field. */
bool tp_printer_missed(const struct tp_printer *printer, const char *key);

void tp_printer_finish(struct tp_printer *printer);
void tp_printer_deinit(struct tp_printer *printer);

/* Appends `text` in quotes, as valid UTF-8 that is safe on a terminal. */
void tp_append_json_string(struct tp_buffer *json, const char *text);

#endif
