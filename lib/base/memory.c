#define _GNU_SOURCE
#include "base/memory.h"

#include <errno.h>
#include <malloc.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/limits.h"
#include "base/platform.h"

enum { SMALLEST_CAPACITY = 8 };

/* A huge page can waste up to 2 MiB. That is negligible once a run has made one large allocation,
 * so from then on medium allocations get huge pages too. */
#define LARGE_ALLOCATION (16 * TP_MIB)
#define MEDIUM_ALLOCATION (2 * TP_MIB)

_Noreturn void tp_out_of_memory(void)
{
    fprintf(stderr, "%s: out of memory\n", program_invocation_short_name);
    exit(EXIT_FAILURE);
}

static void *checked(void *allocation)
{
    if (allocation == NULL)
        tp_out_of_memory();
    return allocation;
}

/* Huge pages spare page faults and TLB misses. The advice covers whole pages, to the allocation's
 * very end, because realloc() can move a mapping without copying it only while it is in one piece.
 */
static void advise_huge_pages(void *allocation)
{
    size_t into_page = (uintptr_t)allocation % (size_t)sysconf(_SC_PAGESIZE);

    madvise((char *)allocation - into_page, into_page + malloc_usable_size(allocation),
            MADV_HUGEPAGE);
}

static void *advised(void *allocation, size_t size)
{
    static bool is_large_job;

    is_large_job |= size >= LARGE_ALLOCATION;
    if (is_large_job && size >= MEDIUM_ALLOCATION) {
        tp_give_back_holes();
        advise_huge_pages(allocation);
    }
    return allocation;
}

void *tp_alloc(size_t count, size_t item_size)
{
    return advised(checked(calloc(TP_MAX(count, 1), item_size)), count * item_size);
}

void *tp_resize(void *items, size_t count, size_t item_size)
{
    return advised(checked(reallocarray(items, TP_MAX(count, 1), item_size)), count * item_size);
}

char *tp_strdup(const char *text)
{
    return checked(strdup(text));
}

void tp_sort(void *items, size_t count, size_t item_size,
             int (*compare)(const void *, const void *))
{
    if (count > 1)
        qsort(items, count, item_size, compare);
}

void *tp_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    size_t doubled = TP_MAX(*capacity * 2, (size_t)SMALLEST_CAPACITY);

    *capacity = TP_MAX(doubled, wanted);
    return tp_resize(items, *capacity, item_size);
}

void *tp_extend(void *items, size_t *count, size_t *capacity, size_t wanted, size_t item_size)
{
    char *grown = tp_reserve(items, capacity, wanted, item_size);

    if (wanted > *count) {
        memset(grown + *count * item_size, 0, (wanted - *count) * item_size);
        *count = wanted;
    }
    return grown;
}
