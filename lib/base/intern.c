#include "base/intern.h"

#include <string.h>

#define XXH_INLINE_ALL /* so that no tool loads one more library */
#include <xxhash.h>

enum { FIRST_CAPACITY = 16 };

struct tp_interner_slot {
    uint32_t hash;
    uint32_t id; /* 0 marks a free slot */
};

static uint32_t hash_bytes(const void *bytes, size_t size)
{
    return (uint32_t)XXH3_64bits(bytes, size);
}

static bool key_is(const struct tp_interned *key, const void *bytes, size_t size)
{
    return key->size == size && (size == 0 || memcmp(key->bytes, bytes, size) == 0);
}

/* Returns the slot that holds the key, or the free one where it belongs. */
static struct tp_interner_slot *find_slot(const struct tp_interner *interner, uint32_t hash,
                                          const void *bytes, size_t size)
{
    size_t mask = interner->capacity - 1;

    for (size_t index = hash & mask;; index = (index + 1) & mask) {
        struct tp_interner_slot *slot = &interner->slots[index];

        if (slot->id == 0)
            return slot;
        if (slot->hash == hash && key_is(&interner->keys.items[slot->id - 1], bytes, size))
            return slot;
    }
}

static void grow(struct tp_interner *interner)
{
    size_t capacity = interner->capacity == 0 ? FIRST_CAPACITY : interner->capacity * 2;
    struct tp_interner_slot *slots = tp_alloc(capacity, sizeof *slots);

    for (size_t i = 0; i < interner->capacity; i++) {
        struct tp_interner_slot slot = interner->slots[i];
        size_t index = slot.hash & (capacity - 1);

        if (slot.id == 0)
            continue;
        while (slots[index].id != 0)
            index = (index + 1) & (capacity - 1);
        slots[index] = slot;
    }
    free(interner->slots);
    interner->slots = slots;
    interner->capacity = capacity;
}

uint32_t tp_intern(struct tp_interner *interner, const void *bytes, size_t size)
{
    if (interner->keys.count >= interner->capacity / 2)
        grow(interner);

    uint32_t hash = hash_bytes(bytes, size);
    struct tp_interner_slot *slot = find_slot(interner, hash, bytes, size);

    if (slot->id == 0) {
        struct tp_interned key = {tp_arena_copy(&interner->arena, bytes, size), size};

        TP_PUSH(&interner->keys, key);
        *slot = (struct tp_interner_slot){.hash = hash, .id = (uint32_t)interner->keys.count};
    }
    return slot->id;
}

uint32_t tp_intern_find(const struct tp_interner *interner, const void *bytes, size_t size)
{
    if (interner->capacity == 0)
        return 0;
    return find_slot(interner, hash_bytes(bytes, size), bytes, size)->id;
}

const char *tp_intern_string(struct tp_interner *interner, const char *text)
{
    return tp_interned(interner, tp_intern(interner, text, strlen(text)));
}

void tp_interner_deinit(struct tp_interner *interner)
{
    free(interner->keys.items);
    free(interner->slots);
    tp_arena_deinit(&interner->arena);
    *interner = (struct tp_interner){0};
}
