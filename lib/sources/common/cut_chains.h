/* Counts the call chains that the kernel truncated at its limit on frames. A recording does not
 * state that limit, but a chain longer than the default shows that it was raised. So only the
 * longest chains are counted. */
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

/* In code without frame pointers, the kernel can follow that register to data that points to
 * itself, such as an empty list. It then repeats one address up to its limit. The chain is as long
 * as a truncated one, but a higher limit would not add a caller.
 *
 * This tells such a loop from a recursion, given the repeated address and its callee's address. In
 * a recursion, both are in the same function. */
static inline bool tp_is_chain_loop(uint64_t inner, uint64_t repeated)
{
    const uint64_t largest_function = 1 << 16;

    return (inner > repeated ? inner - repeated : repeated - inner) > largest_function;
}

#endif
