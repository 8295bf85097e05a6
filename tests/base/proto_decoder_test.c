#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/map.h"
#include "base/proto_decoder.h"
#include "schemas/perfetto.pb-c.h"

static uint64_t draw(uint64_t *seed, uint64_t range)
{
    return tp_hash_u64(++*seed) % range;
}

static void append_varint(struct tp_buffer *bytes, uint64_t value)
{
    for (; value >= TP_LEB_MORE; value >>= TP_LEB_BITS_PER_BYTE)
        tp_append_byte(bytes, (uint8_t)(value | TP_LEB_MORE));
    tp_append_byte(bytes, (uint8_t)value);
}

/* Mostly fields as the schema has them, and some with an unknown number or the wrong type. */
// NOLINTNEXTLINE(misc-no-recursion)
static void append_fields(struct tp_buffer *bytes, const ProtobufCMessageDescriptor *descriptor,
                          uint64_t *seed)
{
    const ProtobufCFieldDescriptor *field = descriptor->fields;

    for (uint64_t left = draw(seed, 8); left > 0; left--) {
        if (draw(seed, 3) != 0)
            field = &descriptor->fields[draw(seed, descriptor->n_fields)];

        uint64_t number = draw(seed, 10) == 0 ? 1 + draw(seed, 100) : field->id;
        struct tp_buffer content = {0};

        if (field->type == PROTOBUF_C_TYPE_MESSAGE)
            append_fields(&content, field->descriptor, seed);
        else if (field->type == PROTOBUF_C_TYPE_STRING || field->type == PROTOBUF_C_TYPE_DOUBLE)
            tp_append(&content, "abcdefgh", draw(seed, 2) * 8);
        else {
            append_varint(bytes, number << TP_PROTO_WIRE_TYPE_BITS);
            append_varint(bytes, tp_hash_u64(*seed) >> draw(seed, 64));
            continue;
        }
        append_varint(bytes,
                      number << TP_PROTO_WIRE_TYPE_BITS | PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED);
        append_varint(bytes, content.size);
        tp_append(bytes, content.bytes, content.size);
        tp_buffer_deinit(&content);
    }
}

static struct tp_buffer known_fields_of(const Perfetto__TrackEvent *event)
{
    Perfetto__TrackEvent copy = *event;
    struct tp_buffer bytes = {0};

    copy.base.n_unknown_fields = 0;
    if (copy.legacy_event != NULL)
        copy.legacy_event->base.n_unknown_fields = 0;
    tp_proto_pack(&bytes, &copy.base);
    return bytes;
}

static void gives_what_protobuf_c_gives(TP_UNUSED void **state)
{
    const ProtobufCMessageDescriptor *descriptor = &perfetto__track_event__descriptor;
    struct tp_proto_decoder *decoder = tp_proto_decoder_create(descriptor);
    struct tp_arena arena = {0};
    struct tp_buffer bytes = {0};
    uint64_t seed = 0;
    int refused = 0;

    for (int round = 0; round < 20000; round++) {
        bytes.size = 0;
        tp_arena_reset(&arena);
        append_fields(&bytes, descriptor, &seed);
        bytes.size -= bytes.size > 0 && draw(&seed, 10) == 0;

        struct tp_cursor input = tp_cursor_over(tp_buffer_string(&bytes), bytes.size);
        const Perfetto__TrackEvent *expected = tp_proto_unpack(descriptor, input, &arena);
        const Perfetto__TrackEvent *event =
            tp_proto_decode(decoder, input.next, input.left, &arena);

        assert_int_equal(event == NULL, expected == NULL);
        if (event == NULL || expected == NULL) {
            refused++;
            continue;
        }

        struct tp_buffer ours = known_fields_of(event), theirs = known_fields_of(expected);

        assert_int_equal(ours.size, theirs.size);
        assert_memory_equal(ours.bytes, theirs.bytes, ours.size);
        tp_buffer_deinit(&ours);
        tp_buffer_deinit(&theirs);
    }
    assert_in_range(refused, 1000, 10000);
    tp_buffer_deinit(&bytes);
    tp_arena_deinit(&arena);
    tp_proto_decoder_destroy(decoder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(gives_what_protobuf_c_gives)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
