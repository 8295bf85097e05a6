/* The bounds-checked way to read bytes.
 *
 * A read that does not fit returns zero, leaves the position alone and sets `overrun`, which stays
 * set. So a parser reads a whole structure and then checks once. Integers are little-endian and
 * need no alignment. */
#ifndef TP_BASE_CURSOR_H
#define TP_BASE_CURSOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "base/compiler.h"

struct tp_cursor {
    const uint8_t *next;
    size_t left;
    bool overrun;
};

static inline struct tp_cursor tp_cursor_over(const void *bytes, size_t size)
{
    return (struct tp_cursor){.next = bytes, .left = size};
}

static inline bool tp_skip(struct tp_cursor *cursor, uint64_t size)
{
    if (TP_UNLIKELY(size > cursor->left)) {
        cursor->overrun = true;
        return false;
    }
    if (size > 0) /* a zeroed cursor is empty, and C allows no sum with NULL */
        cursor->next += size;
    cursor->left -= size;
    return true;
}

/* Returns the next `size` bytes, or NULL. */
static inline const uint8_t *tp_take(struct tp_cursor *cursor, uint64_t size)
{
    const uint8_t *bytes = cursor->next;

    return tp_skip(cursor, size) ? bytes : NULL;
}

/* Returns `count` items of `item_size` bytes, or NULL. The product cannot overflow. */
static inline const uint8_t *tp_take_array(struct tp_cursor *cursor, uint64_t count,
                                           size_t item_size)
{
    uint64_t size;

    if (__builtin_mul_overflow(count, item_size, &size))
        size = UINT64_MAX;
    return tp_take(cursor, size);
}

/* Returns a cursor over the next `size` bytes. If they are missing, both cursors are overrun. */
static inline struct tp_cursor tp_take_cursor(struct tp_cursor *cursor, uint64_t size)
{
    struct tp_cursor part = {.next = cursor->next};

    if (tp_skip(cursor, size))
        part.left = size;
    else
        part.overrun = true;
    return part;
}

/* Returns a cursor over the bytes from `offset` on. Past the end, it is empty and overrun. */
static inline struct tp_cursor tp_cursor_from(struct tp_cursor bytes, uint64_t offset)
{
    if (!tp_skip(&bytes, offset))
        tp_skip(&bytes, bytes.left);
    return bytes;
}

/* Reads an unsigned integer of `size` bytes, at most 8. */
static inline uint64_t tp_uint(struct tp_cursor *cursor, size_t size)
{
    const uint8_t *bytes = cursor->next;
    uint64_t value = 0;

    if (size > 0 && tp_skip(cursor, size))
        memcpy(&value, bytes, size);
    return value;
}

static inline uint8_t tp_u8(struct tp_cursor *cursor)
{
    return (uint8_t)tp_uint(cursor, 1);
}

static inline uint16_t tp_u16(struct tp_cursor *cursor)
{
    return (uint16_t)tp_uint(cursor, 2);
}

static inline uint32_t tp_u32(struct tp_cursor *cursor)
{
    return (uint32_t)tp_uint(cursor, 4);
}

static inline uint64_t tp_u64(struct tp_cursor *cursor)
{
    return tp_uint(cursor, 8);
}

/* Reads a big-endian unsigned integer of `size` bytes, at most 8. */
uint64_t tp_uint_big_endian(struct tp_cursor *cursor, size_t size);

enum { TP_LEB_MAX_BYTES = 10, TP_LEB_BITS_PER_BYTE = 7, TP_LEB_MORE = 0x80 };

/* Read LEB128 (protobuf's varint, when unsigned) of up to 10 bytes. A longer one is an overrun. */
static inline uint64_t tp_uleb(struct tp_cursor *cursor)
{
    uint64_t value = 0;

    if (cursor->left > 0 && cursor->next[0] < TP_LEB_MORE) { /* most take one byte */
        cursor->left--;
        return *cursor->next++;
    }
    for (size_t i = 0; i < cursor->left && i < TP_LEB_MAX_BYTES; i++) {
        uint8_t byte = cursor->next[i];

        value |= (uint64_t)(byte & ~TP_LEB_MORE) << (TP_LEB_BITS_PER_BYTE * i);
        if ((byte & TP_LEB_MORE) == 0) {
            tp_skip(cursor, i + 1);
            return value;
        }
    }
    cursor->overrun = true;
    return 0;
}

int64_t tp_sleb(struct tp_cursor *cursor);

/* Returns the string that ends at the next NUL, in place, or "" if there is no NUL. */
const char *tp_take_string(struct tp_cursor *cursor);

/* The same for the string at `offset` in a table of strings. */
const char *tp_string_at(struct tp_cursor strings, uint64_t offset);

/* Tells whether the next bytes are those of `prefix`, without moving. */
bool tp_next_is(const struct tp_cursor *cursor, const char *prefix);

#endif
