/* One unit's line table from .debug_line, DWARF 2 to 5 (section 6.2 of the standard).
 *
 * A header lists folders and files. A program follows, for a machine whose registers are an
 * address, a file and a line; it emits rows in sequences, one for each run of code.
 *
 * libdw sorts the rows of all sequences together. A linker leaves the sequences of the functions
 * that it drops at address 0, so with --gc-sections their rows land among those of real code, and
 * cannot be told apart afterwards. Hence this reader, which keeps sequences whole. */
#ifndef TP_BINARY_LINE_TABLE_H
#define TP_BINARY_LINE_TABLE_H

#include "base/cursor.h"
#include "base/ranges.h"

/* Linkers give the code that they drop this address, or 0. */
enum { TP_DROPPED_CODE_ADDRESS = 1 };

struct tp_line_sections {
    struct tp_cursor lines;        /* .debug_line */
    struct tp_cursor line_strings; /* .debug_line_str */
    struct tp_cursor strings;      /* .debug_str */
};

struct tp_line_row {
    uint64_t address;
    uint32_t file;
    uint32_t line;
};

/* Both strings lie in the sections, and may be "". */
struct tp_line_file {
    const char *folder;
    const char *name;
};

/* Zeroed is empty. */
struct tp_line_table {
    TP_VEC(struct tp_line_file) files; /* by the numbers that rows and DW_AT_call_file use */
    TP_VEC(struct tp_line_row) rows;
    struct tp_ranges sequences; /* address to the pair of its first row and its number of rows */
};

/* Reads the table at `offset`, as far as it makes sense. */
void tp_line_table_read(struct tp_line_table *table, const struct tp_line_sections *sections,
                        uint64_t offset);

/* Returns the row in force at `address`, or NULL. Its file may be out of range. */
const struct tp_line_row *tp_line_row_at(const struct tp_line_table *table, uint64_t address);

void tp_line_table_deinit(struct tp_line_table *table);

#endif
