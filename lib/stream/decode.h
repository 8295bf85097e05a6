/* Turns a batch record into a checked struct tp_batch. */
#ifndef TP_STREAM_DECODE_H
#define TP_STREAM_DECODE_H

#include "base/map.h"
#include "stream/record.h"
#include "stream/stream.h"

/* A stream's strings. Zeroed is empty. */
struct tp_string_table {
    size_t in_order;       /* up to this id, a text's index + 1 is its id */
    struct tp_map indexes; /* any other id to index + 1 */
    TP_VEC(const char *) texts;
};

/* Adds the strings of a `strings` record, copied to `arena`. */
void tp_string_table_add(struct tp_string_table *table, msgpack_object body,
                         struct tp_arena *arena);
void tp_string_table_deinit(struct tp_string_table *table);

struct tp_decoding {
    struct tp_stream *stream; /* its `defined` counts grow by the batch's definitions */
    const struct tp_schema *schema;
    const struct tp_string_table *strings;
    struct tp_arena *arena; /* for the columns */
};

TP_MUST_USE bool tp_decode_batch(const struct tp_decoding *decoding, const struct tp_record *record,
                                 struct tp_batch *batch, struct tp_error *err);

/* Makes *batch one row whose every column is zero or empty. */
void tp_blank_batch(struct tp_batch *batch, const struct tp_schema *schema);

/* Makes *part rows [first, end) of `whole`. */
void tp_batch_part(struct tp_batch *part, const struct tp_batch *whole, size_t first, size_t end);

#endif
