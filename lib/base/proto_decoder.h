/* A quicker tp_proto_unpack() for a small message that comes very many times.
 *
 * protobuf-c scans a message twice and searches for each field. This makes one pass, with a table
 * by field number. It handles integers, strings, short lists of integers and single nested
 * messages, and leaves a message with anything else to protobuf-c. Unknown fields are dropped.
 * Without it, tokenizing a Chrome trace takes nearly twice as long. */
#ifndef TP_BASE_PROTO_DECODER_H
#define TP_BASE_PROTO_DECODER_H

#include "base/protobuf.h"

struct tp_proto_decoder *tp_proto_decoder_create(const ProtobufCMessageDescriptor *descriptor);
void tp_proto_decoder_destroy(struct tp_proto_decoder *decoder);

/* Returns NULL if `bytes` do not fit the descriptor. The message is good until the next call, or
 * until `arena` is reset. */
const void *tp_proto_decode(struct tp_proto_decoder *decoder, const void *bytes, size_t size,
                            struct tp_arena *arena);

#endif
