/* Records as msgpack: [kind, stream id, body]. docs/stream-format.md specifies them. */
#ifndef TP_STREAM_RECORD_H
#define TP_STREAM_RECORD_H

#include <msgpack.h>

#include "base/source.h"
#include "stream/header.h"

/* The kinds of record that are not batches. */
#define TP_RECORD_HEADER "tracepipe"
#define TP_RECORD_SCHEMA "schema"
#define TP_RECORD_STRINGS "strings"
#define TP_RECORD_END "end"

/* Starts a record in `buffer`. The caller packs the body. */
msgpack_packer tp_record_begin(struct tp_buffer *buffer, const char *kind, uint32_t stream_id);

/* Packs a `str`, or a `bin` if the text is not UTF-8. NULL is "". */
void tp_pack_text(msgpack_packer *packer, const char *text);

/* Start it zeroed. It borrows from the source until the next read. */
struct tp_record {
    uint64_t offset;
    msgpack_object kind;
    uint32_t stream_id;
    msgpack_object body;
    struct tp_cursor encoded_body;
    msgpack_unpacked unpacked;
};

/* Reads the next record. The source must not be at its end; ending inside a record is an error,
 * which also sets *cut. */
TP_MUST_USE bool tp_record_read(struct tp_record *record, struct tp_source *source, bool *cut,
                                struct tp_error *err);
void tp_record_deinit(struct tp_record *record);

/* Lenient accessors: what is absent or of another type is nil, 0, "" or empty. */
msgpack_object tp_object_field(msgpack_object map, const char *key);
msgpack_object_array tp_object_items(msgpack_object array);
uint64_t tp_object_number(msgpack_object number);
struct tp_cursor tp_object_bytes(msgpack_object text);
char *tp_object_text(msgpack_object text, struct tp_arena *arena);
bool tp_object_is(msgpack_object text, const char *expected);

#endif
