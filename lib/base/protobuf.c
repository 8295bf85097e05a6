#include "base/protobuf.h"

enum { VARINT_BITS = 7 };

static void *allocate(void *arena, size_t size)
{
    return tp_arena_alloc(arena, size);
}

static void leave_to_arena(TP_UNUSED void *arena, TP_UNUSED void *pointer)
{
}

void *tp_proto_unpack(const ProtobufCMessageDescriptor *descriptor, struct tp_cursor bytes,
                      struct tp_arena *arena)
{
    ProtobufCAllocator allocator = {allocate, leave_to_arena, arena};

    return protobuf_c_message_unpack(descriptor, &allocator, bytes.left, bytes.next);
}

struct appender {
    ProtobufCBuffer base;
    struct tp_buffer *buffer;
};

static void append(ProtobufCBuffer *base, size_t size, const uint8_t *bytes)
{
    tp_append(((struct appender *)base)->buffer, bytes, size);
}

void tp_proto_pack(struct tp_buffer *buffer, const ProtobufCMessage *message)
{
    struct appender appender = {{append}, buffer};

    protobuf_c_message_pack_to_buffer(message, &appender.base);
}

static void append_varint(struct tp_buffer *buffer, uint64_t value)
{
    for (; value >= TP_VARINT_MORE; value >>= VARINT_BITS)
        tp_append_byte(buffer, (uint8_t)(value | TP_VARINT_MORE));
    tp_append_byte(buffer, (uint8_t)value);
}

void tp_proto_pack_field(struct tp_buffer *buffer, uint32_t number, const ProtobufCMessage *message)
{
    size_t size = protobuf_c_message_get_packed_size(message);

    append_varint(buffer, (uint64_t)number << TP_PROTO_WIRE_TYPE_BITS |
                              PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED);
    append_varint(buffer, size);
    protobuf_c_message_pack(message, tp_buffer_extend(buffer, size));
}
