/* Reads JSON lines as streams: the inverse of sinks/jsonl. docs/json-lines.md describes the rows.
 */
#ifndef TP_SOURCES_JSONL_LOAD_H
#define TP_SOURCES_JSONL_LOAD_H

#include "stream/input.h"

TP_MUST_USE bool tp_load_json_lines(struct tp_input *input, struct tp_error *err);

#endif
