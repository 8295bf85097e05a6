/* Where code keeps no frame pointer, the kernel can follow that register to data that points at
 * itself, such as an empty list. It then repeats one address up to its limit on frames. Such a
 * chain has the length of a cut one, but a higher limit would not add a caller. */
#ifndef TP_SOURCES_COMMON_CHAIN_LOOP_H
#define TP_SOURCES_COMMON_CHAIN_LOOP_H

#include <stdbool.h>
#include <stdint.h>

/* Tells such a loop from a function that calls itself, given the address that repeats and the one
 * before it on the side of the leaf. In a recursion, both are in the same function. */
static inline bool tp_is_chain_loop(uint64_t inner, uint64_t repeated)
{
    const uint64_t largest_function = 1 << 16;

    return (inner > repeated ? inner - repeated : repeated - inner) > largest_function;
}

#endif
