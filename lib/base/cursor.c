#include "base/cursor.h"

uint64_t tp_uint_big_endian(struct tp_cursor *cursor, size_t size)
{
    const uint8_t *bytes = tp_take(cursor, size);
    uint64_t value = 0;

    for (size_t i = 0; bytes != NULL && i < size; i++)
        value = value << 8 | bytes[i];
    return value;
}

int64_t tp_sleb(struct tp_cursor *cursor)
{
    size_t left_before = cursor->left;
    uint64_t value = tp_uleb(cursor);
    size_t bits = (left_before - cursor->left) * TP_LEB_BITS_PER_BYTE;
    bool negative = bits > 0 && bits < 64 && (value >> (bits - 1)) != 0;

    if (negative)
        value |= UINT64_MAX << bits;
    return (int64_t)value;
}

const char *tp_take_string(struct tp_cursor *cursor)
{
    const uint8_t *start = cursor->next;
    const uint8_t *nul = cursor->left > 0 ? memchr(start, '\0', cursor->left) : NULL;

    if (nul == NULL) {
        cursor->overrun = true;
        return "";
    }
    tp_skip(cursor, (size_t)(nul - start) + 1);
    return (const char *)start;
}

const char *tp_string_at(struct tp_cursor strings, uint64_t offset)
{
    return tp_skip(&strings, offset) ? tp_take_string(&strings) : "";
}

bool tp_next_is(const struct tp_cursor *cursor, const char *prefix)
{
    size_t size = strlen(prefix);

    return cursor->left >= size && memcmp(cursor->next, prefix, size) == 0;
}
