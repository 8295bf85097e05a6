/* Where the kernel's loader puts a module's code. A module is an object file, whose sections have
 * no addresses: those of code go one after another, from the start of the module's mapping. */
#ifndef TP_BINARY_MODULE_H
#define TP_BINARY_MODULE_H

#include "binary/binary.h"

/* Zeroed is before the first. */
struct tp_module_section {
    Elf_Scn *section;
    GElf_Shdr header;
    uint64_t start; /* from the start of the mapping */
    uint64_t end;
};

/* Moves on to the next section of code that stays loaded. Fails after the last. */
bool tp_next_module_section(const struct tp_binary *module, struct tp_module_section *placed);

#endif
