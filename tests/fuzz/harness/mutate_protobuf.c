#include "mutate.h"

#include "base/protobuf.h"

enum { MOST_GROWTH = 64, RAW_ONE_IN = 8, MAX_DEPTH = 8 };
enum change { DROP, REPEAT, ALTER, CHOICES = 8 };

static void append_varint(struct tp_buffer *out, uint64_t value)
{
    for (; value >= TP_LEB_MORE; value /= TP_LEB_MORE)
        tp_append_byte(out, (uint8_t)value | TP_LEB_MORE);
    tp_append_byte(out, (uint8_t)value);
}

static void append_raw_mutant(struct tp_buffer *out, struct tp_cursor bytes)
{
    size_t room = bytes.left + MOST_GROWTH;
    uint8_t *copy = memcpy(tp_buffer_extend(out, room), bytes.next, bytes.left);

    out->size -= room - LLVMFuzzerMutate(copy, bytes.left, room);
}

static uint64_t mutant_number(uint64_t value, unsigned *seed)
{
    switch (rand_r(seed) % 3) {
    case 0:
        return value + (uint64_t)(rand_r(seed) % 5 - 2);
    case 1:
        return fuzz_extreme_number(seed);
    default:
        LLVMFuzzerMutate((uint8_t *)&value, sizeof value, sizeof value);
        return value;
    }
}

/* Returns 0 unless it is a message. */
static size_t count_fields(struct tp_cursor message)
{
    struct tp_proto_field field;
    size_t count = 0;

    while (tp_proto_next_field(&message, &field))
        count++;
    return message.overrun ? 0 : count;
}

static void append_mutant(struct tp_buffer *out, struct tp_cursor message, unsigned *seed,
                          int depth)
{
    size_t count = count_fields(message);

    if (count == 0 || depth == MAX_DEPTH || rand_r(seed) % RAW_ONE_IN == 0) {
        append_raw_mutant(out, message);
        return;
    }

    struct tp_cursor rest = message;
    struct tp_cursor chosen = message;
    struct tp_proto_field field = {0};
    enum change change = rand_r(seed) % CHOICES;

    for (size_t i = rand_r(seed) % count + 1; i > 0; i--) {
        chosen = rest;
        tp_proto_next_field(&rest, &field);
    }
    chosen.left -= rest.left;
    tp_append(out, message.next, (change == REPEAT ? rest.next : chosen.next) - message.next);
    if (change >= ALTER && field.wire_type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED) {
        struct tp_buffer content = {0};

        append_mutant(&content, field.bytes, seed, depth + 1);
        append_varint(out, tp_uleb(&chosen));
        append_varint(out, content.size);
        tp_append(out, content.bytes, content.size);
        tp_buffer_deinit(&content);
    } else if (change >= ALTER) {
        append_varint(out, (uint64_t)field.number << TP_PROTO_WIRE_TYPE_BITS);
        append_varint(out, mutant_number(field.value, seed));
    }
    tp_append(out, rest.next, rest.left);
    if (change == REPEAT)
        tp_append(out, chosen.next, chosen.left);
}

size_t fuzz_mutate_protobuf(uint8_t *bytes, size_t size, size_t max_size, unsigned seed)
{
    struct tp_buffer mutant = {0};

    append_mutant(&mutant, tp_cursor_over(bytes, size), &seed, 0);
    if (mutant.size > 0 && mutant.size <= max_size) {
        size = mutant.size;
        memcpy(bytes, mutant.bytes, size);
    }
    tp_buffer_deinit(&mutant);
    return size;
}
