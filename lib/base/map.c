#include "base/map.h"

#include "base/memory.h"

enum { FIRST_CAPACITY = 16 };

static void grow(struct tp_map *map)
{
    struct tp_map old = *map;
    const struct tp_map_entry *entry;
    size_t position = 0;

    map->capacity = old.capacity == 0 ? FIRST_CAPACITY : old.capacity * 2;
    map->slots = tp_alloc(map->capacity, sizeof *map->slots);
    while ((entry = tp_map_next(&old, &position)) != NULL)
        *tp_map_slot(map, entry->key) = *entry;
    free(old.slots);
}

/* Frees a slot, and pulls back the later entries whose probes passed through it. */
static void vacate(struct tp_map *map, size_t hole)
{
    size_t mask = map->capacity - 1;

    for (size_t at = (hole + 1) & mask; map->slots[at].value != 0; at = (at + 1) & mask) {
        size_t from_home = (at - tp_hash_u64(map->slots[at].key)) & mask;
        size_t from_hole = (at - hole) & mask;

        if (from_home >= from_hole) {
            map->slots[hole] = map->slots[at];
            hole = at;
        }
    }
    map->slots[hole] = (struct tp_map_entry){0};
    map->count--;
}

void tp_map_set(struct tp_map *map, uint64_t key, uint64_t value)
{
    if (map->count >= map->capacity / 2)
        grow(map);

    struct tp_map_entry *slot = tp_map_slot(map, key);
    bool present = slot->value != 0;

    if (value != 0) {
        *slot = (struct tp_map_entry){.key = key, .value = value};
        map->count += !present;
    } else if (present) {
        vacate(map, (size_t)(slot - map->slots));
    }
}

const struct tp_map_entry *tp_map_next(const struct tp_map *map, size_t *position)
{
    while (*position < map->capacity) {
        const struct tp_map_entry *entry = &map->slots[(*position)++];

        if (entry->value != 0)
            return entry;
    }
    return NULL;
}

void tp_map_deinit(struct tp_map *map)
{
    free(map->slots);
    *map = (struct tp_map){0};
}
