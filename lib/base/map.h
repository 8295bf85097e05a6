/* A hash table from 64-bit keys to nonzero 64-bit values, usually ids counted from 1.
 * For keys of any other shape, see base/intern.h. */
#ifndef TP_BASE_MAP_H
#define TP_BASE_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/compiler.h"

struct tp_map_entry {
    uint64_t key;
    uint64_t value; /* 0 marks a free slot */
};

/* Zeroed is empty. Open addressing with linear probing, at most half full. */
struct tp_map {
    struct tp_map_entry *slots;
    size_t capacity; /* 0 or a power of two */
    size_t count;
};

static inline uint64_t tp_pair(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

/* Spreads every bit of `key` over the low bits of the result. */
static inline uint64_t tp_hash_u64(uint64_t key)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15U;

    key *= golden_ratio;
    key = (key ^ key >> 32) * golden_ratio;
    return key ^ key >> 32;
}

/* Returns the slot that holds `key`, or the free one where it belongs. Needs a capacity. */
static inline struct tp_map_entry *tp_map_slot(const struct tp_map *map, uint64_t key)
{
    size_t mask = map->capacity - 1;
    size_t index = tp_hash_u64(key) & mask;

    while (map->slots[index].key != key && map->slots[index].value != 0)
        index = (index + 1) & mask;
    return &map->slots[index];
}

/* Returns 0 if `key` is absent. */
static inline uint64_t tp_map_get(const struct tp_map *map, uint64_t key)
{
    return map->capacity == 0 ? 0 : tp_map_slot(map, key)->value;
}

/* Adds or replaces. A value of 0 removes the key. */
void tp_map_set(struct tp_map *map, uint64_t key, uint64_t value);

/* Numbers keys from 1 in order of first sight, in a map that is used for nothing else. */
static inline uint32_t tp_map_number(struct tp_map *map, uint64_t key)
{
    uint64_t number = tp_map_get(map, key);

    if (number == 0) {
        number = map->count + 1;
        tp_map_set(map, key, number);
    }
    return (uint32_t)number;
}

/* Visits the entries in no useful order; start *position at 0. Returns NULL after the last. */
const struct tp_map_entry *tp_map_next(const struct tp_map *map, size_t *position);

/* Leaves the map empty and usable. */
void tp_map_deinit(struct tp_map *map);

#endif
