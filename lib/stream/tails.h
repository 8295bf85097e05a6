/* Stacks are lists that start at the leaf, so most end as an earlier one in their batch does. Such
 * a list travels as its own first items and a reference to that tail. */
#ifndef TP_STREAM_TAILS_H
#define TP_STREAM_TAILS_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/memory.h"
#include "stream/batch.h"

/* Returns how many items, up to `most`, are the same before the ends of two lists. */
static inline size_t tp_shared_tail(const uint64_t *end, const uint64_t *other_end, size_t most)
{
    size_t shared = 0;

    /* Most often all are, which memcmp() is quickest to tell. */
    if (most == 0 || memcmp(end - most, other_end - most, most * sizeof *end) == 0)
        return most;
    while (*(end - shared - 1) == *(other_end - shared - 1))
        shared++;
    return shared;
}

/* Row r is own_lengths[r] of the `own_items`, and then the last shared_lengths[r] items of the row
 * that lies distances[r] before it. */
struct tp_tails {
    const uint64_t *own_lengths;
    const uint64_t *shared_lengths;
    const uint64_t *distances;
    const uint64_t *own_items;
    size_t own_count;
    size_t rows;
};

/* Room for tp_share_tails() to work in. Zeroed is empty; free `items`. */
typedef TP_VEC(uint64_t) tp_tails_room;

/* Describes `lists` by arrays in `room`. Returns false if they share too little for that to pay. */
bool tp_share_tails(struct tp_tails *tails, tp_tails_room *room, struct tp_lists lists);

/* How many items the lists have, shared ones included. */
size_t tp_count_whole_items(const struct tp_tails *tails);

/* The reverse of tp_share_tails(), for tails that are known to be there. */
struct tp_lists tp_whole_lists(const struct tp_tails *tails, tp_tails_room *room);

/* Given where each row's own items start, and their total after that, sets the same for the whole
 * lists. Returns false if a row asks for a tail that is not there. */
TP_MUST_USE bool tp_place_tails(const struct tp_tails *tails, const uint64_t *own_starts,
                                uint64_t *starts);

/* Writes the whole lists at the places that tp_place_tails() gave. */
void tp_restore_tails(const struct tp_tails *tails, const uint64_t *starts, uint64_t *items);

#endif
