/* A binary's call frame information. libdw runs the DWARF instructions for an address once, and
 * the result is kept as a compact rule that equal addresses and equal rules share. */
#ifndef TP_FILTERS_UNWIND_CFI_H
#define TP_FILTERS_UNWIND_CFI_H

#include "base/map.h"
#include "binary/finder.h"
#include "filters/unwind/rule.h"

/* What all the streams of a run share. Options fill `finder.given`; zero the rest. */
struct tp_cfi_cache {
    struct tp_finder finder;
    TP_VEC(struct tp_cfi *) tables;
    struct tp_map table_numbers; /* from the address of a binary to its index in `tables` + 1 */
    struct tp_interner rules;
};

/* Returns the one table of a binary from tp_find_binary(), for all streams. Its `machine` must be
 * that of `machine`. */
struct tp_cfi *tp_cfi_of(struct tp_cfi_cache *cache, struct tp_binary *binary,
                         const struct tp_machine *machine);

/* Returns the rule at a link-time address, or NULL if there is none. */
const struct tp_rule *tp_cfi_rule_at(struct tp_cfi *cfi, uint64_t address);

/* The same for a bare .eh_frame that lies at `section_address`. It remembers no answer. */
const struct tp_rule *tp_eh_frame_rule_at(struct tp_cfi_cache *cache, const void *bytes,
                                          size_t size, uint64_t section_address,
                                          const struct tp_machine *machine, uint64_t address);

void tp_cfi_cache_deinit(struct tp_cfi_cache *cache);

#endif
