/* Interning: one copy and one id for each distinct string, or any other run of bytes.
 *
 * Ids count from 1 in order of first sight, so a parallel array makes this a hash table for any
 * key. A struct used as a key must have no padding. */
#ifndef TP_BASE_INTERN_H
#define TP_BASE_INTERN_H

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/memory.h"

struct tp_interned {
    const void *bytes; /* aligned to 8, followed by a NUL, and never moved */
    size_t size;
};

/* Zeroed is empty. */
struct tp_interner {
    TP_VEC(struct tp_interned) keys; /* id - 1 is the index; keys.count is the newest id */
    struct tp_interner_slot *slots;
    size_t capacity;
    struct tp_arena arena;
};

/* Returns the key's id, adding the key if it is new. */
uint32_t tp_intern(struct tp_interner *interner, const void *bytes, size_t size);

/* Returns the key's id, or 0. */
uint32_t tp_intern_find(const struct tp_interner *interner, const void *bytes, size_t size);

static inline const void *tp_interned(const struct tp_interner *interner, uint32_t id)
{
    return interner->keys.items[id - 1].bytes;
}

/* Returns the interner's own copy of `text`: equal strings give equal pointers. */
const char *tp_intern_string(struct tp_interner *interner, const char *text);

/* Leaves the interner empty and usable. */
void tp_interner_deinit(struct tp_interner *interner);

#endif
