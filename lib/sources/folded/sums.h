/* A stream's weights are whole numbers, but any line of folded text may have a fraction. So
 * weights are summed by stack first, and scaled at the end. */
#ifndef TP_SOURCES_FOLDED_SUMS_H
#define TP_SOURCES_FOLDED_SUMS_H

#include "sources/folded/line.h"
#include "stream/records.h"

struct tp_folded_sum {
    struct tp_folded_weight weight;
    bool is_used;
};

/* By call site. Start it zeroed, and free `items`. */
struct tp_folded_sums {
    struct tp_folded_sum *items;
    size_t count;
    size_t capacity;
};

/* Returns false if the sum overflows. */
TP_MUST_USE bool tp_add_folded_weight(struct tp_folded_sums *sums, uint32_t callsite,
                                      struct tp_folded_weight weight);

/* Writes the event and its totals. A `scale` of 0 chooses one that keeps the proportions of any
 * fractions, and gives it as the event's unit: see model/fractions.h. */
TP_MUST_USE bool tp_write_folded_sums(const struct tp_folded_sums *sums, uint64_t scale,
                                      struct tp_writer *out, struct tp_losses *losses,
                                      struct tp_error *err);

#endif
