#include "base/arena.h"

#include <stdalign.h>

#include "base/buffer.h"
#include "base/limits.h"

#define ALIGNMENT alignof(uint64_t)
#define FIRST_BLOCK_SIZE TP_KIB
#define LARGEST_USUAL_BLOCK_SIZE (TP_FUZZING ? 0 : TP_MIB)

struct tp_arena_block {
    struct tp_arena_block *older;
    size_t size;
    alignas(ALIGNMENT) char bytes[];
};

static void add_block(struct tp_arena *arena, size_t needed)
{
    size_t doubled = arena->newest != NULL ? arena->newest->size * 2 : FIRST_BLOCK_SIZE;
    size_t size = TP_MAX(needed, TP_MIN(doubled, LARGEST_USUAL_BLOCK_SIZE));
    struct tp_arena_block *block = tp_resize(NULL, 1, sizeof *block + size);

    block->older = arena->newest;
    block->size = size;
    arena->newest = block;
    arena->used = 0;
}

void *tp_arena_alloc(struct tp_arena *arena, size_t size)
{
    if (size > SIZE_MAX / 2)
        tp_out_of_memory();
    /* ASan sees the end of an allocation only if that is the end of a block. */
    if (!TP_FUZZING)
        size = (size + ALIGNMENT - 1) & ~(ALIGNMENT - 1);
    if (TP_FUZZING || arena->newest == NULL || size > arena->newest->size - arena->used)
        add_block(arena, size);

    void *allocation = arena->newest->bytes + arena->used;
    arena->used += size;
    return allocation;
}

void *tp_arena_copy(struct tp_arena *arena, const void *bytes, size_t size)
{
    char *copy = tp_arena_alloc(arena, size + 1);

    if (size > 0)
        memcpy(copy, bytes, size);
    copy[size] = '\0';
    return copy;
}

char *tp_arena_strdup(struct tp_arena *arena, const char *text)
{
    return tp_arena_copy(arena, text, strlen(text));
}

const char *tp_arena_format(struct tp_arena *arena, const char *format, ...)
{
    struct tp_buffer text = {0};
    va_list arguments;

    va_start(arguments, format);
    tp_append_vformat(&text, format, arguments);
    va_end(arguments);

    const char *copy = tp_arena_copy(arena, text.bytes, text.size);

    tp_buffer_deinit(&text);
    return copy;
}

static void free_blocks(struct tp_arena_block *block)
{
    while (block != NULL) {
        struct tp_arena_block *older = block->older;

        free(block);
        block = older;
    }
}

void tp_arena_reset(struct tp_arena *arena)
{
    if (arena->newest != NULL) {
        free_blocks(arena->newest->older);
        arena->newest->older = NULL;
    }
    arena->used = 0;
}

void tp_arena_deinit(struct tp_arena *arena)
{
    free_blocks(arena->newest);
    *arena = (struct tp_arena){0};
}
