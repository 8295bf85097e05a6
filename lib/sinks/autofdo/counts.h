/* How often each range and branch of each binary ran: what an optimiser's profile is made from. */
#ifndef TP_SINKS_AUTOFDO_COUNTS_H
#define TP_SINKS_AUTOFDO_COUNTS_H

#include "base/intern.h"

/* In the order of both texts. */
enum tp_fdo_table {
    TP_FDO_RANGES,         /* from the first instruction to the last */
    TP_FDO_RESUMED_RANGES, /* for BOLT alone: those that a return to their function started */
    TP_FDO_ADDRESSES,      /* of samples; `to` is 0 */
    TP_FDO_BRANCHES,       /* taken; an end is 0 if it is unknown or in another binary */
    TP_FDO_TABLE_COUNT,
};

struct tp_fdo_key {
    uint32_t binary; /* an index in `binaries` */
    uint32_t table;
    uint64_t from;
    uint64_t to;
};

struct tp_fdo_entry {
    struct tp_fdo_key key;
    uint64_t count;
    uint64_t mispredictions;
};

/* Two builds at one path are two binaries. */
struct tp_fdo_binary {
    const char *path;
    const char *build_id; /* 40 hex digits, padded with zeros; all zeros if unknown */

    /* After tp_fdo_finish(): its entries, sorted by table and address. */
    const struct tp_fdo_entry *entries;
    size_t entry_count;
};

/* Zeroed is empty. */
struct tp_fdo_counts {
    TP_VEC(struct tp_fdo_binary) binaries;
    TP_VEC(struct tp_fdo_entry) entries; /* a key can repeat until they are next combined */
    size_t combined;                     /* how many there were after that was last done */
    struct tp_interner binary_keys;
};

/* Returns a binary's index, adding it if it is new. */
uint32_t tp_fdo_binary_named(struct tp_fdo_counts *counts, const char *path, const char *build_id);

void tp_fdo_add(struct tp_fdo_counts *counts, struct tp_fdo_entry entry);

/* Afterwards `more` can only be released. */
void tp_fdo_merge(struct tp_fdo_counts *sum, struct tp_fdo_counts *more);

/* Drops binaries with no range or branch, and sorts the rest by path. Add nothing afterwards. */
void tp_fdo_finish(struct tp_fdo_counts *counts);
void tp_fdo_counts_deinit(struct tp_fdo_counts *counts);

#endif
