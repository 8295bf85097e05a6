/* Text in aligned columns, for a terminal. */
#ifndef TP_SINKS_COMMON_GRID_H
#define TP_SINKS_COMMON_GRID_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "base/compiler.h"
#include "base/memory.h"

struct tp_layout {
    size_t columns; /* the last cell of a row is cut to end there; 0 for no limit */
    bool whole_names;
};

/* The columns are $COLUMNS if that is set, else those of the terminal at `fd`, if it is one. */
struct tp_layout tp_layout_for(int fd, bool whole_names);

#define TP_TOP_UNSET UINT64_MAX

/* Returns the most rows that a table may have under --top. By default only text is cut short. */
size_t tp_top_rows(uint64_t top, bool is_text);

/* Prints an empty line and a table's title, and says so if only some of its rows are shown. */
void tp_print_title(FILE *file, size_t shown, size_t count, const char *format, ...)
    TP_PRINTF(4, 5);

/* Zeroed is empty. Give all the columns, then each row's cells from left to right. */
struct tp_grid {
    struct tp_layout layout;
    TP_VEC(struct tp_grid_column) columns;
    TP_VEC(struct tp_grid_cell) cells;
};

enum tp_alignment { TP_LEFT, TP_RIGHT };

/* A column whose cells are all empty is not printed. */
void tp_grid_column(struct tp_grid *grid, enum tp_alignment alignment, const char *format, ...)
    TP_PRINTF(3, 4);

/* Lets the column just added be dropped if the last column is short of room, leftmost first. */
void tp_grid_make_optional(struct tp_grid *grid);

void tp_grid_cell(struct tp_grid *grid, const char *format, ...) TP_PRINTF(2, 3);
void tp_grid_skip(struct tp_grid *grid, size_t cells); /* leaves them empty */
void tp_grid_amount(struct tp_grid *grid, double amount, const char *unit);

/* Adds a row's last cell: `lead`, such as the branches of a tree, and then a function's short name.
 */
void tp_grid_function(struct tp_grid *grid, const char *lead, const char *name);

/* Prints the grid and releases it. */
void tp_grid_finish(struct tp_grid *grid, FILE *file);

#endif
