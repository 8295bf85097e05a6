#include "base/proto_decoder.h"

enum { LISTED_NUMBERS = 64, LONGEST_LIST = 4 };

enum shape { UNKNOWN, INTEGER_32, INTEGER_64, LIST_64, STRING, MESSAGE, FOR_PROTOBUF_C };

/* Where one field goes. */
struct slot {
    enum shape shape;
    unsigned offset;
    unsigned quantifier_offset; /* of its has_ flag, or of a list's length */
    struct tp_proto_decoder *nested;
    uint64_t list[LONGEST_LIST];
};

struct tp_proto_decoder {
    const ProtobufCMessageDescriptor *descriptor;
    uint8_t *blank; /* a message with no fields */
    uint8_t *message;
    bool has_required_field;
    struct slot slots[LISTED_NUMBERS];
};

static enum shape shape_of(const ProtobufCFieldDescriptor *field)
{
    bool is_64_bit = field->type == PROTOBUF_C_TYPE_INT64 || field->type == PROTOBUF_C_TYPE_UINT64;

    if (field->label == PROTOBUF_C_LABEL_REPEATED && is_64_bit)
        return LIST_64;
    if (field->label != PROTOBUF_C_LABEL_OPTIONAL || (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF))
        return FOR_PROTOBUF_C;
    if (field->type == PROTOBUF_C_TYPE_INT32 || field->type == PROTOBUF_C_TYPE_UINT32)
        return INTEGER_32;
    if (field->type == PROTOBUF_C_TYPE_STRING)
        return STRING;
    if (field->type == PROTOBUF_C_TYPE_MESSAGE)
        return MESSAGE;
    return is_64_bit ? INTEGER_64 : FOR_PROTOBUF_C;
}

/* No message in schemas/ contains itself, which bounds the recursion in this file. */
// NOLINTBEGIN(misc-no-recursion)

struct tp_proto_decoder *tp_proto_decoder_create(const ProtobufCMessageDescriptor *descriptor)
{
    struct tp_proto_decoder *decoder = TP_NEW(struct tp_proto_decoder);

    decoder->descriptor = descriptor;
    decoder->blank = tp_alloc(1, descriptor->sizeof_message);
    decoder->message = tp_alloc(1, descriptor->sizeof_message);
    protobuf_c_message_init(descriptor, decoder->blank);
    for (unsigned i = 0; i < descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &descriptor->fields[i];

        decoder->has_required_field |= field->label == PROTOBUF_C_LABEL_REQUIRED;
        if (field->id >= LISTED_NUMBERS)
            continue;

        struct slot *slot = &decoder->slots[field->id];

        *slot = (struct slot){.shape = shape_of(field),
                              .offset = field->offset,
                              .quantifier_offset = field->quantifier_offset};
        if (slot->shape == MESSAGE)
            slot->nested = tp_proto_decoder_create(field->descriptor);
    }
    return decoder;
}

void tp_proto_decoder_destroy(struct tp_proto_decoder *decoder)
{
    if (decoder == NULL)
        return;
    for (size_t number = 0; number < LISTED_NUMBERS; number++)
        tp_proto_decoder_destroy(decoder->slots[number].nested);
    free(decoder->blank);
    free(decoder->message);
    free(decoder);
}

/* These return false to leave the whole message to protobuf-c. */
static bool decode(struct tp_proto_decoder *decoder, const void *start, size_t size,
                   struct tp_arena *arena);

static inline bool store_integer(uint8_t *message, struct slot *slot, uint64_t value)
{
    void *member = message + slot->offset;
    void *quantifier = message + slot->quantifier_offset;

    switch (slot->shape) {
    case INTEGER_32:
        *(uint32_t *)member = (uint32_t)value;
        *(protobuf_c_boolean *)quantifier = true;
        return true;
    case INTEGER_64:
        *(uint64_t *)member = value;
        *(protobuf_c_boolean *)quantifier = true;
        return true;
    case LIST_64:
        if (*(size_t *)quantifier == LONGEST_LIST)
            return false;
        slot->list[(*(size_t *)quantifier)++] = value;
        *(uint64_t **)member = slot->list;
        return true;
    default:
        return false;
    }
}

static bool store_bytes(uint8_t *message, const struct slot *slot, struct tp_cursor bytes,
                        struct tp_arena *arena)
{
    void **member = (void **)(message + slot->offset);

    if (slot->shape == STRING) {
        *member = tp_arena_copy(arena, bytes.next, bytes.left);
        return true;
    }
    if (slot->shape != MESSAGE || *member != NULL) /* a second one is merged with the first */
        return false;
    *member = slot->nested->message;
    return decode(slot->nested, bytes.next, bytes.left, arena);
}

static bool decode(struct tp_proto_decoder *decoder, const void *start, size_t size,
                   struct tp_arena *arena)
{
    struct tp_cursor bytes = tp_cursor_over(start, size);
    uint8_t *message = decoder->message;
    struct tp_proto_field field;
    bool ok = !decoder->has_required_field;

    memcpy(message, decoder->blank, decoder->descriptor->sizeof_message);
    while (ok && tp_proto_next_field(&bytes, &field)) {
        if (field.number >= LISTED_NUMBERS) {
            ok = protobuf_c_message_descriptor_get_field(decoder->descriptor, field.number) == NULL;
            continue;
        }

        struct slot *slot = &decoder->slots[field.number];

        if (slot->shape == UNKNOWN)
            continue;
        if (field.wire_type == PROTOBUF_C_WIRE_TYPE_VARINT)
            ok = store_integer(message, slot, field.value);
        else
            ok = field.wire_type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED &&
                 store_bytes(message, slot, field.bytes, arena);
    }
    return ok && !bytes.overrun;
}

// NOLINTEND(misc-no-recursion)

const void *tp_proto_decode(struct tp_proto_decoder *decoder, const void *bytes, size_t size,
                            struct tp_arena *arena)
{
    if (decode(decoder, bytes, size, arena))
        return decoder->message;
    return tp_proto_unpack(decoder->descriptor, tp_cursor_over(bytes, size), arena);
}
