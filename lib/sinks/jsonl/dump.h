/* Streams as JSON lines. docs/json-lines.md describes the rows. */
#ifndef TP_SINKS_JSONL_DUMP_H
#define TP_SINKS_JSONL_DUMP_H

#include "sinks/jsonl/printer.h"
#include "stream/records.h"

/* A stage that prints every stream to `printer`. */
struct tp_stage tp_dump_stage(struct tp_printer *printer);

/* One stream that is being printed. */
struct tp_dump {
    struct tp_printer *printer;
    const struct tp_stream *stream;
    uint32_t number;
    struct tp_interner declared; /* the columns that are not built in and have had a schema row */
    struct tp_buffer text;
    TP_VEC(uint32_t) frames;
};

/* Prints a number under its column's name, in the form that the column's type calls for. */
void tp_dump_number(struct tp_dump *dump, const struct tp_column_type *type, uint64_t value);

/* How a kind's rows are made readable. Either function may be NULL. */
struct tp_dump_view {
    enum tp_kind kind;
    uint64_t keeps; /* the definitions that it looks up */

    /* Prints keys that follow from the row's ids. */
    void (*add_keys)(struct tp_dump *dump, const struct tp_batch *batch, size_t row);

    /* Prints the row as rows of another kind, and returns true; or returns false. */
    bool (*print_instead)(struct tp_dump *dump, const struct tp_batch *batch, size_t row);
};

/* An event with no view of its own gets the names of its thread, event, method and stack. */
struct tp_dump_view tp_dump_view_of(enum tp_kind kind);

extern const struct tp_dump_view tp_dump_etm_view;

#endif
