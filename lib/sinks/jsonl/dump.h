/* Streams as JSON lines. docs/json-lines.md describes the rows. */
#ifndef TP_SINKS_JSONL_DUMP_H
#define TP_SINKS_JSONL_DUMP_H

#include "sinks/jsonl/printer.h"
#include "stream/records.h"

/* A stage that prints every stream to `printer`. */
struct tp_stage tp_dump_stage(struct tp_printer *printer);

#endif
