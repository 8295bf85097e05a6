/* The symbols that a recording itself holds: a stream's `symbol` rows. */
#ifndef TP_BINARY_RECORDED_H
#define TP_BINARY_RECORDED_H

#include "base/ranges.h"
#include "stream/records.h"

/* Zeroed is empty. */
struct tp_recorded_symbols {
    struct tp_interner binaries;
    TP_VEC(struct tp_ranges) ranges; /* by binary: rel_pc to an index in `names` */
    TP_VEC(const char *) names;      /* the stream's own strings */
};

/* A later symbol takes the addresses that it shares with an earlier one. */
void tp_recorded_symbols_add(struct tp_recorded_symbols *symbols, const struct tp_batch *batch);

bool tp_has_recorded_symbols(const struct tp_recorded_symbols *symbols, const char *binary);

/* Returns NULL if there is none. */
const char *tp_recorded_symbol(const struct tp_recorded_symbols *symbols, const char *binary,
                               uint64_t rel_pc);

void tp_recorded_symbols_deinit(struct tp_recorded_symbols *symbols);

#endif
