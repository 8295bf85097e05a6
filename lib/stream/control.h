/* The bodies of the header, schema and end records, packed and unpacked side by side. */
#ifndef TP_STREAM_CONTROL_H
#define TP_STREAM_CONTROL_H

#include "stream/record.h"

void tp_pack_header(msgpack_packer *packer, const struct tp_header *header);
TP_MUST_USE bool tp_unpack_header(msgpack_object body, struct tp_header *header,
                                  struct tp_arena *arena, struct tp_error *err);

/* Fails on a version that this build cannot read. */
TP_MUST_USE bool tp_check_version(uint64_t major, uint64_t minor, struct tp_error *err);

void tp_pack_schema(msgpack_packer *packer, const struct tp_schema *schema);
/* Adds the declared columns to the schema of the kind that the body names. */
TP_MUST_USE bool tp_unpack_columns(msgpack_object body, struct tp_schema *schema,
                                   struct tp_arena *arena, struct tp_error *err);

void tp_pack_end(msgpack_packer *packer, const struct tp_loss_counters *counters,
                 const char *failure);
/* Adds to *counters. Returns NULL for a good end, or why the stream failed. */
const char *tp_unpack_end(msgpack_object body, struct tp_loss_counters *counters);

#endif
