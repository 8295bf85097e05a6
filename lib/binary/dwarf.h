/* Opens DWARF with libdw, and adds the checks and the decompression that it lacks. */
#ifndef TP_BINARY_DWARF_H
#define TP_BINARY_DWARF_H

#include <elfutils/libdw.h>

#include "binary/binary.h"

/* Returns NULL if the file has no DWARF. End the result with dwarf_end() before closing `file`. */
Dwarf *tp_begin_dwarf(struct tp_binary *file);

/* Applies the same checks to DWARF that libdw opened by itself, such as a .dwo file. */
void tp_guard_dwarf(Dwarf *dwarf);

/* Tells whether dwarf_ranges() is safe for `die`. libdw 0.188 follows an index of 64-bit DWARF to
 * any offset that is negative as a ptrdiff_t. */
bool tp_may_read_ranges(Dwarf_Die *die);

#endif
