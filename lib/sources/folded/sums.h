/* A stream's weights are whole numbers, but any line of folded text may have a fraction. So
 * weights are summed by stack first, and scaled at the end. */
#ifndef TP_SOURCES_FOLDED_SUMS_H
#define TP_SOURCES_FOLDED_SUMS_H

#include "sources/folded/line.h"
#include "stream/records.h"

/* Zeroed is empty. Nearly all sums are small whole numbers, which take four bytes. */
struct tp_folded_sums {
    /* By call site: 0 for none, a small sum plus 1, or minus the index + 1 of one in `others`. */
    TP_VEC(int32_t) cells;
    TP_VEC(struct tp_folded_weight) others;
};

void tp_folded_sums_deinit(struct tp_folded_sums *sums);

/* Returns false if the sum overflows. */
TP_MUST_USE bool tp_add_folded_weight(struct tp_folded_sums *sums, uint32_t callsite,
                                      struct tp_folded_weight weight);

/* Writes the event and its totals. A `scale` of 0 chooses one that keeps the proportions of any
 * fractions, and gives it as the event's unit: see model/fractions.h. */
TP_MUST_USE bool tp_write_folded_sums(const struct tp_folded_sums *sums, uint64_t scale,
                                      struct tp_writer *out, struct tp_losses *losses,
                                      struct tp_error *err);

#endif
