/* Symbols by address.
 *
 * A profile touches few of a large program's symbols, so they are not sorted. They are put into
 * buckets by address in linear time, and a bucket is sorted when a lookup first reaches it. A name
 * is read only if its symbol is the answer, or shares its address with the answer. */
#ifndef TP_BINARY_TABLE_H
#define TP_BINARY_TABLE_H

#include <stdbool.h>
#include <stdint.h>

#include "base/memory.h"
#include "binary/mapped_file.h"

/* Of several names for one address, a later binding here is preferred, as perf does. */
enum tp_binding { TP_BINDING_WEAK, TP_BINDING_LOCAL, TP_BINDING_GLOBAL };

struct tp_table_symbol {
    uint64_t start;
    const char *name; /* borrowed */
    uint32_t size;
    uint8_t binding; /* enum tp_binding */
    bool is_static;  /* local to its source file, and not merely hidden from other binaries */
    bool open_ended; /* it runs up to the next symbol, and `size` is only a bound */
    bool is_ranked;  /* the table has put the symbols at this address in order */
};

/* Zeroed is empty. Push every symbol before the first lookup. */
struct tp_symbol_table {
    TP_VEC(struct tp_table_symbol) symbols;

    /* If the names lie in a mapped file, these say where. Those in use are copied to `names`. */
    struct tp_mapped_file file;
    struct tp_cursor strings;
    struct tp_arena names;

    uint64_t lowest;
    unsigned bucket_shift;
    size_t bucket_count;
    uint32_t *bucket_starts; /* positions in `order`; one more than there are buckets */
    bool *bucket_sorted;
    uint32_t *order;   /* indexes of symbols, by bucket */
    uint64_t *reaches; /* by bucket, the highest end of any sized symbol in it or before it */
};

/* A pass over all symbols gives back the pages that it has read after each so many. */
enum { TP_SYMBOLS_PER_RELEASE = 16384 };

/* Use this for a few names among many, in place of `name`. */
const char *tp_symbol_name(struct tp_symbol_table *table, size_t index);

/* Returns NULL if there is none. */
const struct tp_table_symbol *tp_symbol_covering(struct tp_symbol_table *table, uint64_t address);

/* Returns 0 if there is none. It takes linear time. */
uint64_t tp_symbol_address(const struct tp_symbol_table *table, const char *name);

void tp_symbol_table_deinit(struct tp_symbol_table *table);

#endif
