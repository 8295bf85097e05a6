/* Counts the call chains that the kernel cut at its limit on frames. A recording does not state the
 * system's limit, but a longer chain shows that it was raised. So only the longest are counted. */
#ifndef TP_SOURCES_COMMON_CUT_CHAINS_H
#define TP_SOURCES_COMMON_CUT_CHAINS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { TP_DEFAULT_MAX_STACK = 127 }; /* of kernel.perf_event_max_stack, and of perf script */

/* Zeroed is empty. */
struct tp_longest_chains {
    size_t length;
    uint64_t count;
};

static inline bool tp_is_longest_yet(const struct tp_longest_chains *longest, size_t length)
{
    return length > 0 && length >= longest->length;
}

/* Call it only where tp_is_longest_yet(), and not for a chain that loops. */
static inline void tp_add_longest_chain(struct tp_longest_chains *longest, size_t length)
{
    if (length > longest->length)
        *longest = (struct tp_longest_chains){.length = length};
    longest->count++;
}

static inline uint64_t tp_cut_chain_count(const struct tp_longest_chains *longest, size_t limit)
{
    return longest->length == limit ? longest->count : 0;
}

/* Where code keeps no frame pointer, the kernel can follow that register to data that points at
 * itself, such as an empty list. It then repeats one address up to its limit. Such a chain has the
 * length of a cut one, but a higher limit would not add a caller.
 *
 * Tells such a loop from a function that calls itself, given the address that repeats and the one
 * before it on the side of the leaf. In a recursion, both are in the same function. */
static inline bool tp_is_chain_loop(uint64_t inner, uint64_t repeated)
{
    const uint64_t largest_function = 1 << 16;

    return (inner > repeated ? inner - repeated : repeated - inner) > largest_function;
}

#endif
