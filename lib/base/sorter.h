/* A stable sort of any amount of data in bounded memory.
 *
 * Add every item, then take them back in order of key. Items with equal keys keep their order.
 * What does not fit in memory goes to one unlinked file in $TMPDIR, as sorted runs. */
#ifndef TP_BASE_SORTER_H
#define TP_BASE_SORTER_H

#include "base/error.h"
#include "base/limits.h"

/* The usual budget. */
#define TP_SORTER_MEMORY (16 * TP_MIB)

struct tp_sorted {
    uint64_t key;
    const uint8_t *bytes; /* not aligned; good until the next call */
    size_t size;
};

/* It uses about `memory` bytes, besides the largest item and 4 KiB for each run. Both
 * `memory` and each item must be under 4 GiB. */
struct tp_sorter *tp_sorter_create(size_t memory);
void tp_sorter_destroy(struct tp_sorter *sorter);

/* Adds an item and returns its `size` bytes, for the caller to fill before the next call. */
uint8_t *tp_sorter_reserve(struct tp_sorter *sorter, uint64_t key, size_t size);

/* Adds a copy of an item. */
void tp_sorter_add(struct tp_sorter *sorter, uint64_t key, const void *bytes, size_t size);

/* Takes the next item; add nothing after the first call. Returns false at the end, and from the
 * moment that the scratch file fails. */
TP_MUST_USE bool tp_sorter_next(struct tp_sorter *sorter, struct tp_sorted *item);

/* Fails if the scratch file has failed. Call it after the last item, and earlier if you like. */
TP_MUST_USE bool tp_sorter_check(const struct tp_sorter *sorter, struct tp_error *err);

struct tp_keyed {
    uint64_t key;
    uint64_t value;
};

/* The stable sort in memory that the sorter is built on. It merges the ascending stretches where
 * they are few, as with one for each processor, and is otherwise a radix sort. */
void tp_sort_keyed(struct tp_keyed *items, size_t count);

#endif
