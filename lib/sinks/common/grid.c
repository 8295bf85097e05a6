#include "sinks/common/grid.h"

#include "base/text.h"
#include "profile/amounts.h"

/* A longer cell shifts the rest of its own row, not the whole column. */
enum { WIDEST_COLUMN = 40 };

struct tp_grid_column {
    enum tp_alignment alignment;
    size_t width;
    bool is_used;
};

/* Takes over `text`. The first row holds the headings. */
static void add_cell(struct tp_grid *grid, struct tp_buffer *text)
{
    struct tp_grid_column *column = &grid->columns.items[grid->cells.count % grid->columns.count];
    char *cell = tp_buffer_string(text);

    column->width = TP_MAX(column->width, TP_MIN(tp_utf8_length(cell), WIDEST_COLUMN));
    column->is_used |= *cell != '\0' && grid->cells.count >= grid->columns.count;
    TP_PUSH(&grid->cells, cell);
}

void tp_grid_column(struct tp_grid *grid, enum tp_alignment alignment, const char *format, ...)
{
    struct tp_buffer text = {0};
    va_list arguments;

    va_start(arguments, format);
    tp_append_vformat(&text, format, arguments);
    va_end(arguments);
    TP_PUSH(&grid->columns, (struct tp_grid_column){.alignment = alignment});
    add_cell(grid, &text);
}

void tp_grid_cell(struct tp_grid *grid, const char *format, ...)
{
    struct tp_buffer text = {0};
    va_list arguments;

    va_start(arguments, format);
    tp_append_vformat(&text, format, arguments);
    va_end(arguments);
    add_cell(grid, &text);
}

void tp_grid_amount(struct tp_grid *grid, double amount, const char *unit)
{
    struct tp_buffer text = {0};

    tp_append_amount(&text, amount, unit);
    add_cell(grid, &text);
}

static void print_row(const struct tp_grid *grid, char *const *cells, FILE *file)
{
    const int gap = 2;
    int spaces = 0; /* owed, and written only if text follows */

    for (size_t i = 0; i < grid->columns.count; i++) {
        const struct tp_grid_column *column = &grid->columns.items[i];
        int padding = (int)(column->width - TP_MIN(tp_utf8_length(cells[i]), column->width));

        if (!column->is_used)
            continue;
        spaces += gap + (column->alignment == TP_RIGHT ? padding : 0);
        if (*cells[i] != '\0') {
            fprintf(file, "%*s%s", spaces, "", cells[i]);
            spaces = 0;
        }
        spaces += column->alignment == TP_LEFT ? padding : 0;
    }
    putc('\n', file);
}

void tp_grid_finish(struct tp_grid *grid, FILE *file)
{
    if (grid->cells.count == grid->columns.count) {
        fputs("  nothing\n", file);
    } else {
        for (size_t i = 0; i < grid->cells.count; i += grid->columns.count)
            print_row(grid, &grid->cells.items[i], file);
    }
    for (size_t i = 0; i < grid->cells.count; i++)
        free(grid->cells.items[i]);
    free(grid->cells.items);
    free(grid->columns.items);
}
