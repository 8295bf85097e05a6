/* A binary's call frame information. libdw runs the DWARF instructions for an address once, and
 * the result is kept as a compact rule that equal addresses and equal rules share. */
#ifndef TP_FILTERS_UNWIND_CFI_H
#define TP_FILTERS_UNWIND_CFI_H

#include "binary/binary.h"
#include "filters/unwind/rule.h"

struct tp_cfi;

/* Returns the one table of a binary from tp_find_binary(), for all streams. Its `machine` must be
 * that of `machine`. */
struct tp_cfi *tp_cfi_of(struct tp_binary *binary, const struct tp_machine *machine);

/* Returns the rule at a link-time address, or NULL if there is none. */
const struct tp_rule *tp_cfi_rule_at(struct tp_cfi *cfi, uint64_t address);

/* The same for a bare .eh_frame that lies at `section_address`. It remembers no answer. */
const struct tp_rule *tp_eh_frame_rule_at(const void *bytes, size_t size, uint64_t section_address,
                                          const struct tp_machine *machine, uint64_t address);

/* Frees every table and rule. Call it before tp_release_binaries(). */
void tp_release_cfi(void);

#endif
