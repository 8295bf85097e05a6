/* protobuf-c on our arena and buffer, and a walk over the fields of an encoded message. */
#ifndef TP_BASE_PROTOBUF_H
#define TP_BASE_PROTOBUF_H

#include <protobuf-c/protobuf-c.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/cursor.h"

/* Returns a message that lives in `arena`, or NULL if `bytes` do not fit the descriptor or would
 * unpack to more than the limits allow. */
void *tp_proto_unpack(const ProtobufCMessageDescriptor *descriptor, struct tp_cursor bytes,
                      struct tp_arena *arena);

/* Sets an optional field. */
#define TP_SET(message, field, value) ((message).has_##field = true, (message).field = (value))

/* Appends the encoding of `message`. */
void tp_proto_pack(struct tp_buffer *buffer, const ProtobufCMessage *message);

/* Appends `message` as field `number` of an enclosing message, such as a packet of a trace. */
void tp_proto_pack_field(struct tp_buffer *buffer, uint32_t number,
                         const ProtobufCMessage *message);

enum { TP_PROTO_WIRE_TYPE_BITS = 3 };

struct tp_proto_field {
    uint32_t number;
    ProtobufCWireType wire_type;
    uint64_t value;         /* of a scalar; the length of a length-prefixed field */
    struct tp_cursor bytes; /* the content of a length-prefixed field; otherwise empty */
};

/* Reads a field's tag and then its value or length, but no content. Returns false if they are
 * malformed or incomplete; only the latter sets the cursor's `overrun`. */
static inline bool tp_proto_field_head(struct tp_cursor *cursor, struct tp_proto_field *field)
{
    uint64_t tag = tp_uleb(cursor);

    *field = (struct tp_proto_field){
        .number = (uint32_t)(tag >> TP_PROTO_WIRE_TYPE_BITS),
        .wire_type = (ProtobufCWireType)(tag & ((1U << TP_PROTO_WIRE_TYPE_BITS) - 1)),
    };
    if (field->wire_type == PROTOBUF_C_WIRE_TYPE_VARINT ||
        field->wire_type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED)
        field->value = tp_uleb(cursor);
    else if (field->wire_type == PROTOBUF_C_WIRE_TYPE_64BIT)
        field->value = tp_u64(cursor);
    else if (field->wire_type == PROTOBUF_C_WIRE_TYPE_32BIT)
        field->value = tp_u32(cursor);
    else
        return false;
    return !cursor->overrun && field->number != 0 && tag <= UINT32_MAX;
}

/* Reads the next field whole. Returns false at the end of the message, and also at a malformed
 * field, for which it sets the cursor's `overrun`. */
static inline bool tp_proto_next_field(struct tp_cursor *cursor, struct tp_proto_field *field)
{
    enum { WIRE_TYPE_MASK = (1 << TP_PROTO_WIRE_TYPE_BITS) - 1 };
    const uint8_t *next = cursor->next;

    /* Most fields are a small number: one byte of tag, and one of value. */
    if (cursor->left >= 2 && !cursor->overrun &&
        (next[0] & (TP_LEB_MORE | WIRE_TYPE_MASK)) == PROTOBUF_C_WIRE_TYPE_VARINT && next[0] != 0 &&
        next[1] < TP_LEB_MORE) {
        *field =
            (struct tp_proto_field){.number = next[0] >> TP_PROTO_WIRE_TYPE_BITS, .value = next[1]};
        return tp_skip(cursor, 2);
    }
    if (cursor->left == 0)
        return false;
    if (!tp_proto_field_head(cursor, field))
        cursor->overrun = true;
    else if (field->wire_type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED)
        field->bytes = tp_take_cursor(cursor, field->value);
    return !cursor->overrun;
}

#endif
