/* A map from disjoint address ranges to values. Each operation takes logarithmic time, whatever
 * the order of the addresses, plus that much for each range that it removes. */
#ifndef TP_BASE_RANGES_H
#define TP_BASE_RANGES_H

#include "base/forest.h"

/* Zeroed is empty. */
struct tp_ranges {
    struct tp_forest forest;
    struct tp_tree tree; /* from an address to an index in `spans` + 1 */
    TP_VEC(struct tp_interval) spans;
    TP_VEC(uint32_t) free_numbers;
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
