#include "stream/tails.h"

#include "base/limits.h"
#include "base/map.h"

enum {
    LEAST_MEAN_LENGTH = 3, /* a reference takes about as long to handle as this many items */
    REMEMBERED_LISTS = 512,
};

struct list {
    const uint64_t *end;
    uint32_t length;
    uint32_t row;
};

/* The first item is left out: it nearly always differs. */
static size_t shared_length(struct list list, struct list earlier)
{
    if (list.length == 0)
        return 0;
    return tp_shared_tail(list.end, earlier.end, TP_MIN(list.length - 1, earlier.length));
}

/* Guesses the best list to share with: the latest of this length that had this second item, which
 * in a stack is the nearest caller. If there is none, it takes the previous list. */
static struct list likest(struct list *remembered, struct list list, struct list previous)
{
    if (list.length < 2)
        return previous;

    uint64_t second = *(list.end - list.length + 1);
    struct list *slot = &remembered[tp_hash_u64(second + list.length) % REMEMBERED_LISTS];
    struct list found = *slot;

    *slot = list;
    return found.length == list.length && *(found.end - found.length + 1) == second ? found
                                                                                    : previous;
}

/* Copies the first counts[row] items of each list. */
static void copy_starts(uint64_t *to, struct tp_lists lists, const uint64_t *counts)
{
    const uint64_t *list = lists.items.items;

    for (size_t row = 0; row < lists.rows; list += lists.lengths[row++]) {
        for (size_t i = 0; i < counts[row]; i++)
            *to++ = list[i];
    }
}

bool tp_share_tails(struct tp_tails *tails, tp_tails_room *room, struct tp_lists lists)
{
    size_t rows = lists.rows;
    size_t count = lists.items.count;

    if (count < rows * LEAST_MEAN_LENGTH || count > TP_MAX_SHARING_LIST_ITEMS)
        return false;
    TP_RESERVE(room, 3 * rows + count);

    uint64_t *own_lengths = room->items;
    uint64_t *shared_lengths = own_lengths + rows;
    uint64_t *distances = shared_lengths + rows;
    uint64_t *own_items = distances + rows;
    struct list remembered[REMEMBERED_LISTS] = {0};
    struct list previous = {.end = lists.items.items};
    size_t own_count = 0;

    for (uint32_t row = 0; row < rows; row++) {
        struct list list = {previous.end + lists.lengths[row], (uint32_t)lists.lengths[row], row};
        struct list earlier = likest(remembered, list, previous);
        size_t shared = shared_length(list, earlier);

        own_lengths[row] = list.length - shared;
        shared_lengths[row] = shared;
        distances[row] = row - earlier.row;
        own_count += own_lengths[row];
        previous = list;
    }
    if (own_count + rows * LEAST_MEAN_LENGTH >= count)
        return false;
    copy_starts(own_items, lists, own_lengths);
    *tails = (struct tp_tails){own_lengths, shared_lengths, distances, own_items, own_count, rows};
    return true;
}

bool tp_place_tails(const struct tp_tails *tails, const uint64_t *own_starts, uint64_t *starts)
{
    starts[0] = 0;
    for (size_t row = 0; row < tails->rows; row++) {
        uint64_t shared = tails->shared_lengths[row];
        uint64_t distance = tails->distances[row];

        if (shared > 0 && (distance == 0 || distance > row ||
                           shared > starts[row - distance + 1] - starts[row - distance]))
            return false;
        starts[row + 1] = starts[row] + (own_starts[row + 1] - own_starts[row]) + shared;
    }
    return true;
}

void tp_restore_tails(const struct tp_tails *tails, const uint64_t *starts, uint64_t *items)
{
    const uint64_t *own = tails->own_items;

    for (size_t row = 0; row < tails->rows; row++) {
        size_t shared = tails->shared_lengths[row];
        uint64_t *tail = items + starts[row + 1] - shared;

        for (uint64_t *item = items + starts[row]; item < tail; item++)
            *item = *own++;
        if (shared > 0)
            memcpy(tail, items + starts[row - tails->distances[row] + 1] - shared,
                   shared * sizeof *items);
    }
}

size_t tp_count_whole_items(const struct tp_tails *tails)
{
    size_t count = tails->own_count;

    for (size_t row = 0; row < tails->rows; row++)
        count += tails->shared_lengths[row];
    return count;
}

struct tp_lists tp_whole_lists(const struct tp_tails *tails, tp_tails_room *room)
{
    size_t count = tp_count_whole_items(tails);

    TP_RESERVE(room, 2 * tails->rows + 1 + count);

    uint64_t *lengths = room->items;
    uint64_t *starts = lengths + tails->rows;
    uint64_t *items = starts + tails->rows + 1;

    starts[0] = 0;
    for (size_t row = 0; row < tails->rows; row++) {
        lengths[row] = tails->own_lengths[row] + tails->shared_lengths[row];
        starts[row + 1] = starts[row] + lengths[row];
    }
    tp_restore_tails(tails, starts, items);
    return (struct tp_lists){lengths, tails->rows, {items, count}};
}
