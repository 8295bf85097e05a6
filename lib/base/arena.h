/* Many small allocations that never move and are released together. */
#ifndef TP_BASE_ARENA_H
#define TP_BASE_ARENA_H

#include <stddef.h>

#include "base/compiler.h"

/* Zeroed is empty. */
struct tp_arena {
    struct tp_arena_block *newest;
    size_t used; /* bytes of the newest block */
};

/* Returns uninitialised memory, aligned to 8 bytes. */
void *tp_arena_alloc(struct tp_arena *arena, size_t size) __attribute__((returns_nonnull));

/* Copies `size` bytes and adds a NUL, so that a copy of text is a string. */
void *tp_arena_copy(struct tp_arena *arena, const void *bytes, size_t size)
    __attribute__((returns_nonnull));
char *tp_arena_strdup(struct tp_arena *arena, const char *text) __attribute__((returns_nonnull));

const char *tp_arena_format(struct tp_arena *arena, const char *format, ...) TP_PRINTF(2, 3);

/* Releases every allocation, but keeps the newest block for reuse. */
void tp_arena_reset(struct tp_arena *arena);
void tp_arena_deinit(struct tp_arena *arena);

#endif
