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

/* Prints the names of an event's thread, event, method and stack. */
void tp_dump_names(struct tp_dump *dump, const struct tp_batch *batch, size_t row);

#define TP_DUMP_NAMES_KEEPS                                                                        \
    (TP_KINDS(EVENT) | TP_KINDS(THREAD) | TP_KINDS(METHOD) | TP_KINDS(MAPPING) | TP_KINDS(FRAME) | \
     TP_KINDS(CALLSITE))

#endif
