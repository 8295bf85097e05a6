#include "stream/repeats.h"

#include "base/limits.h"

enum {
    BLOCK = 64, /* bytes compared at a time; a shorter repeat would not pay */
    REMEMBERED_THREADS = 64,
};

struct repeat {
    uint32_t own_size; /* of the column's own bytes that come before it */
    uint32_t size;
    uint32_t distance;
};

/* A row, by its place in the column. */
struct copy {
    uint64_t address;
    size_t start;
    size_t size;
};

struct finder {
    struct tp_repeats *found;
    const uint8_t *bytes;
    size_t described; /* the bytes before this offset are described already */
};

static void add_repeat(struct finder *finder, size_t start, size_t end, size_t distance)
{
    struct repeat repeat = {(uint32_t)(start - finder->described), (uint32_t)(end - start),
                            (uint32_t)distance};

    tp_append(&finder->found->repeats, &repeat, sizeof repeat);
    finder->found->own_size -= repeat.size;
    finder->described = end;
}

/* Returns where the blocks from `start` on first differ from those at `distance` before them. */
static size_t end_of_repeat(const uint8_t *bytes, size_t start, size_t end, size_t distance)
{
    /* Most repeats are long, and memcmp() is quickest over many blocks at once. */
    for (size_t step = (size_t)8 * BLOCK; step >= BLOCK; step /= 8) {
        while (end - start >= step && memcmp(bytes + start, bytes + start - distance, step) == 0)
            start += step;
    }
    return start;
}

static void compare_copies(struct finder *finder, struct copy copy, struct copy earlier)
{
    uint64_t first_address = TP_MAX(copy.address, earlier.address);
    uint64_t skipped = first_address - copy.address;
    uint64_t earlier_skipped = first_address - earlier.address;

    if (skipped >= copy.size || earlier_skipped >= earlier.size)
        return;

    size_t start = copy.start + skipped;
    size_t end = start + TP_MIN(copy.size - skipped, earlier.size - earlier_skipped);
    size_t distance = start - (earlier.start + earlier_skipped);

    while (start + BLOCK <= end) {
        size_t repeat_end = end_of_repeat(finder->bytes, start, end, distance);

        if (repeat_end > start)
            add_repeat(finder, start, repeat_end, distance);
        start = repeat_end + BLOCK;
    }
}

bool tp_find_repeats(struct tp_repeats *found, struct tp_bytes bytes, const uint64_t *lengths,
                     const struct tp_origins *origins)
{
    struct finder finder = {.found = found, .bytes = bytes.items};
    struct copy latest[REMEMBERED_THREADS] = {0};
    size_t row = 0;
    size_t start = 0;

    if (bytes.count > TP_MAX_REPEATING_BYTES)
        return false;
    found->own_size = bytes.count;
    found->repeats.size = 0;
    for (size_t i = 0; i < origins->rows.count; i++) {
        const struct tp_origin *origin = &origins->rows.items[i];
        struct copy *earlier = &latest[origin->thread % REMEMBERED_THREADS];

        while (row < origin->row)
            start += lengths[row++];

        struct copy copy = {origin->address, start, lengths[row]};

        compare_copies(&finder, copy, *earlier);
        *earlier = copy;
    }
    return found->repeats.size > 0;
}

void tp_append_own_bytes(struct tp_buffer *buffer, const struct tp_repeats *found,
                         struct tp_bytes bytes)
{
    struct tp_cursor rest = tp_cursor_over(bytes.items, bytes.count);
    struct repeat repeat;

    for (size_t offset = 0; offset < found->repeats.size; offset += sizeof repeat) {
        memcpy(&repeat, found->repeats.bytes + offset, sizeof repeat);
        tp_append(buffer, rest.next, repeat.own_size);
        tp_skip(&rest, repeat.own_size + repeat.size);
    }
    tp_append(buffer, rest.next, rest.left);
}

bool tp_restore_repeats(struct tp_cursor own_bytes, struct tp_cursor repeats, uint8_t *bytes,
                        size_t size)
{
    size_t done = 0;

    while (repeats.left > 0) {
        size_t own_size = tp_u32(&repeats);
        size_t repeat_size = tp_u32(&repeats);
        size_t distance = tp_u32(&repeats);

        if (repeats.overrun || own_size > own_bytes.left || own_size > size - done)
            return false;
        if (own_size > 0)
            memcpy(bytes + done, tp_take(&own_bytes, own_size), own_size);
        done += own_size;
        if (repeat_size > size - done || repeat_size > distance || distance > done)
            return false;
        memcpy(bytes + done, bytes + done - distance, repeat_size);
        done += repeat_size;
    }
    if (own_bytes.left != size - done)
        return false;
    if (own_bytes.left > 0)
        memcpy(bytes + done, own_bytes.next, own_bytes.left);
    return true;
}
