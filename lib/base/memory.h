/* Allocation and growing arrays.
 *
 * Running out of memory is the one fault that the library does not return: it prints a line and
 * exits with 1. So no allocation may be sized by a count that the input merely declares. */
#ifndef TP_BASE_MEMORY_H
#define TP_BASE_MEMORY_H

#include <stddef.h>
#include <stdlib.h>

#include "base/compiler.h"

_Noreturn void tp_out_of_memory(void);

/* All of these are released with free(), and never return NULL. */
void *tp_alloc(size_t count, size_t item_size) __attribute__((returns_nonnull)); /* zeroed */
void *tp_resize(void *items, size_t count, size_t item_size) __attribute__((returns_nonnull));
char *tp_strdup(const char *text) __attribute__((returns_nonnull));

#define TP_NEW(type) ((type *)tp_alloc(1, sizeof(type)))

/* qsort() that accepts an empty array whose pointer is NULL. */
void tp_sort(void *items, size_t count, size_t item_size,
             int (*compare)(const void *, const void *));

/* A growing array; zeroed is empty. The macros evaluate `vec` more than once, and growth moves
 * the items. */
#define TP_VEC(type)                                                                               \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

#define TP_RESERVE(vec, wanted)                                                                    \
    ((void)((vec)->items =                                                                         \
                tp_reserve((vec)->items, &(vec)->capacity, (wanted), sizeof *(vec)->items)))

#define TP_PUSH(vec, ...)                                                                          \
    (TP_RESERVE(vec, (vec)->count + 1), (vec)->items[(vec)->count] = (__VA_ARGS__),                \
     (void)(vec)->count++)

/* Appends zeroed items until there are at least `wanted`. */
#define TP_EXTEND(vec, wanted)                                                                     \
    ((void)((vec)->items = tp_extend((vec)->items, &(vec)->count, &(vec)->capacity, (wanted),      \
                                     sizeof *(vec)->items)))

#define TP_LAST(vec) ((vec)->items[(vec)->count - 1])
#define TP_SORT(vec, compare) tp_sort((vec)->items, (vec)->count, sizeof *(vec)->items, compare)

/* For the macros above. */
void *tp_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
    __attribute__((returns_nonnull));
void *tp_extend(void *items, size_t *count, size_t *capacity, size_t wanted, size_t item_size)
    __attribute__((returns_nonnull));

static inline void *tp_reserve(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    if (TP_UNLIKELY(items == NULL || wanted > *capacity))
        return tp_grow(items, capacity, wanted, item_size);
    return items;
}

#endif
