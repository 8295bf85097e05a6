/* Text in aligned columns, for a terminal. */
#ifndef TP_SINKS_COMMON_GRID_H
#define TP_SINKS_COMMON_GRID_H

#include <stdio.h>

#include "base/compiler.h"
#include "base/memory.h"

/* Zeroed is empty. Give all the columns, then each row's cells from left to right. */
struct tp_grid {
    TP_VEC(struct tp_grid_column) columns;
    TP_VEC(char *) cells;
};

enum tp_alignment { TP_LEFT, TP_RIGHT };

/* A column whose cells are all empty is not printed. */
void tp_grid_column(struct tp_grid *grid, enum tp_alignment alignment, const char *format, ...)
    TP_PRINTF(3, 4);
void tp_grid_cell(struct tp_grid *grid, const char *format, ...) TP_PRINTF(2, 3);
void tp_grid_amount(struct tp_grid *grid, double amount, const char *unit);

/* Prints the grid and releases it. */
void tp_grid_finish(struct tp_grid *grid, FILE *file);

#endif
