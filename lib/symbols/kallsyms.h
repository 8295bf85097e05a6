/* Reads /proc/kallsyms, a copy of it, or a System.map. Each line is
 *
 *     ADDRESS TYPE NAME [MODULE]
 *
 * with the address in hex, and the types t and w for code, in upper case if global. There are no
 * sizes. A reader without privilege sees every address as zero. */
#ifndef TP_SYMBOLS_KALLSYMS_H
#define TP_SYMBOLS_KALLSYMS_H

#include "base/arena.h"
#include "base/source.h"
#include "symbols/table.h"

/* Zeroed is empty. */
struct tp_kallsyms {
    struct tp_symbol_table table;
    struct tp_arena names;
};

/* Fails on a line of any other form, and if no symbol of code has an address. */
TP_MUST_USE bool tp_kallsyms_read(struct tp_kallsyms *kallsyms, struct tp_source *source,
                                  struct tp_error *err);
void tp_kallsyms_deinit(struct tp_kallsyms *kallsyms);

#endif
