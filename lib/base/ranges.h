/* A map from disjoint address ranges to values. Each operation takes logarithmic time, whatever
 * the order of the addresses, plus that much for each range that it removes. */
#ifndef TP_BASE_RANGES_H
#define TP_BASE_RANGES_H

#include <stdint.h>

#include "base/memory.h"

struct tp_interval {
    uint64_t start;
    uint64_t end; /* exclusive */
    uint64_t value;
};

/* The end of a range whose size comes from the input, and so may reach past the last address. */
static inline uint64_t tp_end_of(uint64_t start, uint64_t size)
{
    return start + TP_MIN(size, UINT64_MAX - start);
}

/* Zeroed is empty. */
struct tp_ranges {
    TP_VEC(struct tp_ranges_node) nodes; /* linked by index; node 0 stands for none */
    uint32_t root;
    uint32_t free_list;
};

/* Adds `span` and trims the ranges that it overlaps, as mmap() does. What survives of them keeps
 * its value. An empty span changes nothing. */
void tp_ranges_insert_trimming(struct tp_ranges *ranges, struct tp_interval span);

/* Returns the range that holds `address`, or NULL. The pointer is good until the next change. */
const struct tp_interval *tp_ranges_find(const struct tp_ranges *ranges, uint64_t address);

/* Returns the lowest range that ends above `address`, or NULL. To visit all in order, start from 0
 * and go on from each range's end. */
const struct tp_interval *tp_ranges_next(const struct tp_ranges *ranges, uint64_t address);

/* Leaves the map empty and usable. */
void tp_ranges_deinit(struct tp_ranges *ranges);

#endif
