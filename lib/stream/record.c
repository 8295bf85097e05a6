#include "stream/record.h"

#include "base/text.h"

enum { RECORD_ELEMENTS = 3, LONGEST_VALUE_HEAD = 5 };

static int append_packed(void *buffer, const char *bytes, size_t size)
{
    tp_append(buffer, bytes, size);
    return 0;
}

msgpack_packer tp_record_begin(struct tp_buffer *buffer, const char *kind, uint32_t stream_id)
{
    msgpack_packer packer;

    msgpack_packer_init(&packer, buffer, append_packed);
    msgpack_pack_array(&packer, RECORD_ELEMENTS);
    tp_pack_text(&packer, kind);
    msgpack_pack_uint32(&packer, stream_id);
    return packer;
}

void tp_pack_text(msgpack_packer *packer, const char *text)
{
    size_t size = text != NULL ? strlen(text) : 0;

    if (tp_is_utf8(text, size))
        msgpack_pack_str_with_body(packer, text, size);
    else
        msgpack_pack_bin_with_body(packer, text, size);
}

/* What follows the head of a msgpack value. */
struct extent {
    uint64_t bytes;
    uint64_t values;
};

/* Reads a value's type byte and length. The cases are the formats of the msgpack specification. */
static struct extent read_head(struct tp_cursor *head)
{
    uint8_t type = tp_u8(head);

    if (type >= 0x80 && type <= 0x8f) /* fixmap */
        return (struct extent){.values = 2 * (uint64_t)(type & 0x0f)};
    if (type >= 0x90 && type <= 0x9f) /* fixarray */
        return (struct extent){.values = type & 0x0f};
    if (type >= 0xa0 && type <= 0xbf) /* fixstr */
        return (struct extent){.bytes = type & 0x1f};
    if (type >= 0xc4 && type <= 0xc6) /* bin */
        return (struct extent){.bytes = tp_uint_big_endian(head, 1U << (type - 0xc4))};
    if (type >= 0xc7 && type <= 0xc9) /* ext */
        return (struct extent){.bytes = 1 + tp_uint_big_endian(head, 1U << (type - 0xc7))};
    if (type >= 0xca && type <= 0xd3) /* float, uint and int */
        return (struct extent){.bytes = 1U << (type & 3)};
    if (type >= 0xd4 && type <= 0xd8) /* fixext */
        return (struct extent){.bytes = 1 + (1U << (type - 0xd4))};
    if (type >= 0xd9 && type <= 0xdb) /* str */
        return (struct extent){.bytes = tp_uint_big_endian(head, 1U << (type - 0xd9))};
    if (type == 0xdc || type == 0xdd) /* array */
        return (struct extent){.values = tp_uint_big_endian(head, 2U << (type - 0xdc))};
    if (type == 0xde || type == 0xdf) /* map */
        return (struct extent){.values = 2 * tp_uint_big_endian(head, 2U << (type - 0xde))};
    return (struct extent){0};
}

struct measure {
    uint64_t size;
    uint64_t body_start;
    bool cut;
};

/* msgpack-c allocates for whatever count a value declares, so walk the heads before it sees them.
 * This never asks the source for a byte past the record, which on a live pipe would wait. */
static bool measure_record(struct tp_source *source, struct measure *measure, struct tp_error *err)
{
    uint64_t declared = 1;

    for (uint64_t seen = 0; seen < declared; seen++) {
        struct tp_cursor head = {.overrun = true};
        struct extent extent = {0};

        if (seen == RECORD_ELEMENTS)
            measure->body_start = measure->size;
        for (size_t wanted = 1; head.overrun && wanted <= LONGEST_VALUE_HEAD; wanted++) {
            head = tp_source_peek(source, measure->size + wanted);
            tp_skip(&head, measure->size);
            extent = read_head(&head);
        }
        measure->cut = head.overrun;
        if (measure->cut)
            return true;

        measure->size = tp_source_peek(source, 0).left - head.left + extent.bytes;
        declared += extent.values;
        if (measure->size > TP_MAX_RECORD_BYTES || declared > TP_MAX_RECORD_VALUES)
            return tp_fail(err, "a record is over the limit of %zu MiB or %zu values",
                           TP_MAX_RECORD_BYTES / TP_MIB, TP_MAX_RECORD_VALUES);
    }
    measure->cut = tp_source_peek(source, measure->size).left < measure->size;
    return true;
}

static bool unpack_record(struct tp_record *record, struct tp_cursor bytes, struct tp_error *err)
{
    size_t used = 0;

    if (msgpack_unpack_next(&record->unpacked, (const char *)bytes.next, bytes.left, &used) !=
        MSGPACK_UNPACK_SUCCESS)
        return tp_fail(err, "a record is not msgpack, or is nested more than %d deep",
                       TP_MAX_RECORD_NESTING);

    msgpack_object_array elements = tp_object_items(record->unpacked.data);
    if (elements.size != RECORD_ELEMENTS || elements.ptr[0].type != MSGPACK_OBJECT_STR ||
        elements.ptr[1].type != MSGPACK_OBJECT_POSITIVE_INTEGER ||
        elements.ptr[1].via.u64 > UINT32_MAX || elements.ptr[2].type != MSGPACK_OBJECT_MAP)
        return tp_fail(err, "the stream is damaged: expected a record of [kind, stream id, body]");

    record->kind = elements.ptr[0];
    record->stream_id = (uint32_t)elements.ptr[1].via.u64;
    record->body = elements.ptr[2];
    return true;
}

bool tp_record_read(struct tp_record *record, struct tp_source *source, bool *cut,
                    struct tp_error *err)
{
    struct measure measure = {0};

    record->offset = tp_source_offset(source);
    if (!measure_record(source, &measure, err))
        return false;
    *cut = measure.cut;
    if (measure.cut)
        return tp_fail(err, "the stream is cut inside a record; the stage that wrote it died, or "
                            "the file is incomplete");

    record->encoded_body = tp_source_take(source, measure.size);
    return unpack_record(record, record->encoded_body, err) &&
           tp_skip(&record->encoded_body, measure.body_start);
}

void tp_record_deinit(struct tp_record *record)
{
    msgpack_unpacked_destroy(&record->unpacked);
}

msgpack_object tp_object_field(msgpack_object map, const char *key)
{
    for (uint32_t i = 0; map.type == MSGPACK_OBJECT_MAP && i < map.via.map.size; i++) {
        if (tp_object_is(map.via.map.ptr[i].key, key))
            return map.via.map.ptr[i].val;
    }
    return (msgpack_object){.type = MSGPACK_OBJECT_NIL};
}

msgpack_object_array tp_object_items(msgpack_object array)
{
    return array.type == MSGPACK_OBJECT_ARRAY ? array.via.array : (msgpack_object_array){0};
}

uint64_t tp_object_number(msgpack_object number)
{
    switch (number.type) {
    case MSGPACK_OBJECT_POSITIVE_INTEGER:
        return number.via.u64;
    case MSGPACK_OBJECT_NEGATIVE_INTEGER:
        return (uint64_t)number.via.i64;
    case MSGPACK_OBJECT_BOOLEAN:
        return number.via.boolean;
    default:
        return 0;
    }
}

struct tp_cursor tp_object_bytes(msgpack_object text)
{
    if (text.type == MSGPACK_OBJECT_STR && text.via.str.size > 0)
        return tp_cursor_over(text.via.str.ptr, text.via.str.size);
    if (text.type == MSGPACK_OBJECT_BIN && text.via.bin.size > 0)
        return tp_cursor_over(text.via.bin.ptr, text.via.bin.size);
    return tp_cursor_over("", 0);
}

char *tp_object_text(msgpack_object text, struct tp_arena *arena)
{
    struct tp_cursor bytes = tp_object_bytes(text);

    return tp_arena_copy(arena, bytes.next, bytes.left);
}

bool tp_object_is(msgpack_object text, const char *expected)
{
    struct tp_cursor bytes = tp_object_bytes(text);

    return bytes.left == strlen(expected) && tp_next_is(&bytes, expected);
}
