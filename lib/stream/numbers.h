/* A column of numbers on the wire: [base, bin], where the bin holds each value minus the base in
 * 0, 1, 2, 4 or 8 little-endian bytes. These loops touch every cell of every batch, and are
 * written for the compiler to vectorise. */
#ifndef TP_STREAM_NUMBERS_H
#define TP_STREAM_NUMBERS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct tp_narrowing {
    uint64_t base;
    size_t width;
};

/* Finds the least width, not below `least_width`, above which all the values have the same bytes.
 */
struct tp_narrowing tp_plan_narrowing(const uint64_t *values, size_t count, size_t least_width);

void tp_narrow(uint8_t *narrow, const uint64_t *values, size_t count, struct tp_narrowing plan);
void tp_widen(uint64_t *values, const uint8_t *narrow, size_t count, struct tp_narrowing plan);

bool tp_all_at_most(const uint64_t *values, size_t count, uint32_t limit);

#endif
