#include "sinks/common/grid.h"

#include <sys/ioctl.h>

#include "base/text.h"
#include "model/short_name.h"
#include "profile/amounts.h"

enum {
    USUAL_ROWS = 15,
    GAP = 2,
    WIDEST_COLUMN = 40, /* a longer cell shifts the rest of its own row, not the whole column */
    FAIR_ROOM = 32,     /* for the last column, before optional ones are dropped */
    LEAST_ROOM = 16,    /* for the last cell, even if its row then wraps */
};

struct tp_grid_column {
    enum tp_alignment alignment;
    size_t width;
    bool is_used;
    bool is_optional;
};

struct tp_grid_cell {
    char *text;
    bool is_function;
    size_t lead_size; /* the bytes before the function's name */
};

struct tp_layout tp_layout_for(int fd, bool whole_names)
{
    struct tp_layout layout = {.whole_names = whole_names};
    const char *variable = getenv("COLUMNS");
    struct winsize terminal;
    uint64_t columns;

    if (whole_names)
        return layout;
    if (variable != NULL && tp_parse_u64(variable, 10, &columns))
        layout.columns = columns;
    else if (ioctl(fd, TIOCGWINSZ, &terminal) == 0)
        layout.columns = terminal.ws_col;
    return layout;
}

size_t tp_top_rows(uint64_t top, bool is_text)
{
    if (top == TP_TOP_UNSET && is_text)
        return USUAL_ROWS;
    return top == 0 ? SIZE_MAX : (size_t)top;
}

void tp_print_title(FILE *file, size_t shown, size_t count, const char *format, ...)
{
    va_list arguments;

    putc('\n', file);
    va_start(arguments, format);
    vfprintf(file, format, arguments);
    va_end(arguments);
    if (shown < count)
        fprintf(file, " (top %zu of %zu)", shown, count);
    putc('\n', file);
}

/* Takes over `text`. The first row holds the headings. */
static void add_cell(struct tp_grid *grid, struct tp_buffer *text)
{
    struct tp_grid_column *column = &grid->columns.items[grid->cells.count % grid->columns.count];
    char *cell = tp_buffer_string(text);

    column->width = TP_MAX(column->width, TP_MIN(tp_utf8_length(cell), WIDEST_COLUMN));
    column->is_used |= *cell != '\0' && grid->cells.count >= grid->columns.count;
    TP_PUSH(&grid->cells, (struct tp_grid_cell){.text = cell});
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

void tp_grid_make_optional(struct tp_grid *grid)
{
    TP_LAST(&grid->columns).is_optional = true;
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

void tp_grid_skip(struct tp_grid *grid, size_t cells)
{
    while (cells-- > 0)
        add_cell(grid, &(struct tp_buffer){0});
}

void tp_grid_amount(struct tp_grid *grid, double amount, const char *unit)
{
    struct tp_buffer text = {0};

    tp_append_amount(&text, amount, unit);
    add_cell(grid, &text);
}

void tp_grid_function(struct tp_grid *grid, const char *lead, const char *name)
{
    struct tp_buffer text = {0};

    tp_append_string(&text, lead);
    if (grid->layout.whole_names)
        tp_append_string(&text, name);
    else
        tp_append_short_name(&text, name);
    add_cell(grid, &text);
    TP_LAST(&grid->cells).is_function = true;
    TP_LAST(&grid->cells).lead_size = strlen(lead);
}

static void drop_optional_columns(struct tp_grid *grid)
{
    struct tp_grid_column *columns = grid->columns.items;
    size_t last = grid->columns.count - 1;
    size_t wanted = GAP + TP_MIN(columns[last].width, FAIR_ROOM);

    for (size_t i = 0; i < last; i++)
        wanted += columns[i].is_used ? GAP + columns[i].width : 0;
    for (size_t i = 0; i < last && wanted > grid->layout.columns; i++) {
        if (columns[i].is_used && columns[i].is_optional) {
            columns[i].is_used = false;
            wanted -= GAP + columns[i].width;
        }
    }
}

static void append_cut_cell(struct tp_buffer *row, const struct tp_grid_cell *cell, size_t columns)
{
    const char *rest = cell->text + cell->lead_size;

    tp_append(row, cell->text, cell->lead_size);

    size_t used = TP_MIN(tp_utf8_length(tp_buffer_string(row)), columns);
    size_t room = TP_MAX(columns - used, LEAST_ROOM);

    if (cell->is_function && tp_utf8_length(rest) > room)
        tp_append_fitted_name(row, rest, room);
    else
        tp_append_cut(row, rest, room);
}

static void append_row(struct tp_buffer *row, const struct tp_grid *grid,
                       const struct tp_grid_cell *cells)
{
    size_t spaces = 0; /* they are written only if text follows them */

    for (size_t i = 0; i < grid->columns.count; i++) {
        const struct tp_grid_column *column = &grid->columns.items[i];
        size_t padding = column->width - TP_MIN(tp_utf8_length(cells[i].text), column->width);

        if (!column->is_used)
            continue;
        spaces += GAP + (column->alignment == TP_RIGHT ? padding : 0);
        if (*cells[i].text != '\0') {
            memset(tp_buffer_extend(row, spaces), ' ', spaces);
            spaces = 0;
        }
        if (i + 1 == grid->columns.count && grid->layout.columns > 0)
            append_cut_cell(row, &cells[i], grid->layout.columns);
        else
            tp_append_string(row, cells[i].text);
        spaces += column->alignment == TP_LEFT ? padding : 0;
    }
}

void tp_grid_finish(struct tp_grid *grid, FILE *file)
{
    struct tp_buffer row = {0};

    if (grid->layout.columns > 0)
        drop_optional_columns(grid);
    if (grid->cells.count == grid->columns.count) {
        fputs("  nothing\n", file);
    } else {
        for (size_t i = 0; i < grid->cells.count; i += grid->columns.count) {
            row.size = 0;
            append_row(&row, grid, &grid->cells.items[i]);
            fprintf(file, "%s\n", tp_buffer_string(&row));
        }
    }
    for (size_t i = 0; i < grid->cells.count; i++)
        free(grid->cells.items[i].text);
    free(grid->cells.items);
    free(grid->columns.items);
    tp_buffer_deinit(&row);
}
