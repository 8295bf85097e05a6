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
    uint64_t latest_end;  /* where it would end if the loader added as many veneers as it can */
    uint64_t plt_veneers; /* the most that .plt can hold; 0 until it is met */
};

/* Moves on to the next section of code that stays loaded, and whose place is certain. Fails after
 * the last. The loader sizes the sections of veneers itself, so the place of code after those is
 * certain only if its padding has room for the most that they can grow. */
bool tp_next_module_section(const struct tp_binary *module, struct tp_module_section *placed);

#endif
