#include "sources/perfetto/v8_string.h"

#include "base/cursor.h"

enum {
    HIGH_SURROGATES = 0xd800,
    LOW_SURROGATES = 0xdc00,
    SURROGATE_BITS = 10,
    FIRST_PAIRED = 0x10000,
    REPLACEMENT = 0xfffd,
};

static void append_character(struct tp_buffer *text, uint32_t character)
{
    static const uint8_t leads[] = {0x00, 0xc0, 0xe0, 0xf0};
    int trailing = (character >= 0x80) + (character >= 0x800) + (character >= FIRST_PAIRED);

    tp_append_byte(text, (uint8_t)(leads[trailing] | character >> 6 * trailing));
    while (trailing-- > 0)
        tp_append_byte(text, 0x80 | (character >> 6 * trailing & 0x3f));
}

static bool is_among(uint32_t unit, uint32_t surrogates)
{
    return unit >> SURROGATE_BITS == surrogates >> SURROGATE_BITS;
}

static uint32_t take_unit(struct tp_cursor *units, bool big_endian)
{
    return big_endian ? (uint32_t)tp_uint_big_endian(units, sizeof(uint16_t)) : tp_u16(units);
}

static void append_utf16(struct tp_buffer *text, ProtobufCBinaryData bytes, bool big_endian)
{
    struct tp_cursor units = tp_cursor_over(bytes.data, bytes.len);

    while (units.left >= sizeof(uint16_t)) {
        uint32_t unit = take_unit(&units, big_endian);
        struct tp_cursor ahead = units;
        uint32_t next = take_unit(&ahead, big_endian);

        if (is_among(unit, HIGH_SURROGATES) && is_among(next, LOW_SURROGATES)) {
            unit = FIRST_PAIRED + ((unit - HIGH_SURROGATES) << SURROGATE_BITS) +
                   (next - LOW_SURROGATES);
            units = ahead;
        } else if (is_among(unit, HIGH_SURROGATES) || is_among(unit, LOW_SURROGATES)) {
            unit = REPLACEMENT;
        }
        append_character(text, unit);
    }
}

void tp_perfetto_append_v8_string(struct tp_buffer *text, const Perfetto__V8String *string)
{
    if (string == NULL)
        return;
    for (size_t i = 0; i < string->latin1.len; i++)
        append_character(text, string->latin1.data[i]);
    append_utf16(text, string->utf16_le, false);
    append_utf16(text, string->utf16_be, true);
}
