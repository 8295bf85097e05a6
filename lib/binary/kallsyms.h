/* Reads /proc/kallsyms, a copy of it, or a System.map. Each line is
 *
 *     ADDRESS TYPE NAME [MODULE]
 *
 * with the address in hex, and the types t and w for code, in upper case if global. There are no
 * sizes. A reader without privilege sees every address as zero. The kernel lists its image in
 * order of address, and then modules and BPF programs, each after a tab, in no order. */
#ifndef TP_BINARY_KALLSYMS_H
#define TP_BINARY_KALLSYMS_H

#include "base/ranges.h"
#include "base/source.h"
#include "binary/table.h"

/* Zeroed is empty. */
struct tp_kallsyms {
    struct tp_symbol_table table;

    /* The owner may leave the text's file in either of these, to be closed with the rest. */
    struct tp_mapped_file file;
    struct tp_source *source;

    /* Text that is not in the table. */
    struct tp_cursor image_lines;
    struct tp_cursor module_lines;

    /* What searches of the image's lines have given. */
    TP_VEC(uint64_t) block_addresses; /* that of the first line to start in each block, or 0 */
    TP_VEC(struct tp_table_symbol) found;
    struct tp_ranges found_spans; /* to an index in `found` */
};

/* Puts a file that a person may have edited in the table. Fails on a line of any other form, and
 * if no symbol of code has an address. */
TP_MUST_USE bool tp_kallsyms_read(struct tp_kallsyms *kallsyms, struct tp_source *source,
                                  struct tp_error *err);

/* Borrows text that is just as the kernel wrote it, to search it in place: parsing 100,000 lines
 * would take longer than all else that a pipeline does. Fails if the addresses are hidden. */
TP_MUST_USE bool tp_kallsyms_borrow(struct tp_kallsyms *kallsyms, struct tp_cursor text);

/* Returns the function at `address`, or one with a NULL name. */
struct tp_table_symbol tp_kallsyms_covering(struct tp_kallsyms *kallsyms, uint64_t address);

/* Returns the address of a symbol of code in the kernel's image, or 0. */
uint64_t tp_kallsyms_address_of(const struct tp_kallsyms *kallsyms, const char *name);

void tp_kallsyms_deinit(struct tp_kallsyms *kallsyms);

#endif
