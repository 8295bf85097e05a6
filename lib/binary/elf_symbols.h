/* Reads the symbols of code from an ELF image. Names stay where they are, and are not touched. */
#ifndef TP_BINARY_ELF_SYMBOLS_H
#define TP_BINARY_ELF_SYMBOLS_H

#include "binary/binary.h"
#include "binary/scopes.h"

/* Adds the symbols of the section `name`, .symtab or .dynsym. Returns whether there were any.
 * A kernel module has no addresses yet, so its symbols get offsets into its mapping.
 * `scopes` may be NULL. */
bool tp_add_elf_symbols(struct tp_symbol_table *table, struct tp_scopes *scopes,
                        const struct tp_binary *binary, const char *name);

#endif
