#include "base/protobuf.h"

#include "base/limits.h"

struct budget {
    struct tp_arena *arena;
    size_t left;
};

static void *allocate(void *context, size_t size)
{
    struct budget *budget = context;

    if (size > budget->left)
        return NULL;
    budget->left -= size;
    return tp_arena_alloc(budget->arena, size);
}

static void leave_to_arena(TP_UNUSED void *context, TP_UNUSED void *pointer)
{
}

/* protobuf-c has no limits of its own. It spends a whole struct on two bytes of input, and each
 * time that a single message field comes again it copies the lists merged so far, which is
 * quadratic. It recurses as deep as messages nest, so none in schemas/ may contain itself. */
void *tp_proto_unpack(const ProtobufCMessageDescriptor *descriptor, struct tp_cursor bytes,
                      struct tp_arena *arena)
{
    size_t in_proportion = descriptor->sizeof_message + bytes.left * TP_MAX_PROTOBUF_GROWTH;
    struct budget budget = {arena, TP_MIN(in_proportion, TP_MAX_PROTOBUF_UNPACKED_BYTES)};
    ProtobufCAllocator allocator = {allocate, leave_to_arena, &budget};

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

/* protobuf-c does not export its varint encoder. */
static void append_varint(struct tp_buffer *buffer, uint64_t value)
{
    for (; value >= TP_LEB_MORE; value >>= TP_LEB_BITS_PER_BYTE)
        tp_append_byte(buffer, (uint8_t)(value | TP_LEB_MORE));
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
