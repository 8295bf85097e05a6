/* Names the stubs through which a binary calls other libraries. They have no symbols: a stub jumps
 * through a slot of the global offset table, and the slot's relocation names the function. */
#ifndef TP_BINARY_PLT_H
#define TP_BINARY_PLT_H

#include "binary/binary.h"
#include "binary/table.h"

struct tp_plt *tp_plt_create(const struct tp_binary *binary);
void tp_plt_destroy(struct tp_plt *plt);

/* Returns `function@plt`, or the section's name for code that all stubs share, or NULL outside
 * those sections. The binary's `symbols` name a function that a resolver picks at run time. */
const char *tp_plt_name(struct tp_plt *plt, struct tp_symbol_table *symbols, uint64_t address);

bool tp_is_in_plt(const struct tp_plt *plt, uint64_t address);

#endif
