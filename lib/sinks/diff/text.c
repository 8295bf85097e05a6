/* The comparison as tables for people. */
#include "profile/amounts.h"
#include "sinks/common/grid.h"
#include "sinks/common/losses.h"
#include "sinks/diff/show.h"

void tp_append_side(struct tp_buffer *text, const struct tp_comparison *comparison,
                    enum tp_side side)
{
    size_t count = comparison->total.sides[side].runs;
    size_t first = side == TP_BASE ? 0 : comparison->runs.count - count;

    if (count == 1)
        tp_append_string(text, comparison->runs.items[first]->profile.inputs.items[0]);
    else
        tp_append_format(text, "%zu runs", count);
}

static void append_signed(struct tp_buffer *text, double amount, const char *unit)
{
    tp_append_string(text, amount > 0 ? "+" : "");
    tp_append_amount(text, amount, unit);
}

static void append_percent(struct tp_buffer *text, const struct tp_change *change)
{
    if (change->sides[TP_BASE].mean == 0)
        tp_append_string(text, "new");
    else if (change->sides[TP_NEW].mean == 0)
        tp_append_string(text, "gone");
    else
        tp_append_format(text, "%+.1f%%", tp_growth_percent(change));
}

void tp_append_growth(struct tp_buffer *text, const struct tp_change *change, const char *unit)
{
    append_signed(text, tp_growth(change), unit);
    tp_append_string(text, " (");
    append_percent(text, change);
    tp_append_string(text, tp_is_noise(change) ? ", within noise)" : ")");
}

/* Appends nothing for one run. */
static void append_deviation(struct tp_buffer *text, const struct tp_spread *spread,
                             const char *unit)
{
    if (spread->runs > 1) {
        tp_append_string(text, "± ");
        tp_append_amount(text, tp_deviation(spread), unit);
    }
}

static void print_summary(const struct tp_comparison *comparison, FILE *file)
{
    const struct tp_compared_run *first = comparison->runs.items[0];
    const char *unit = first->measure.unit;
    struct tp_buffer text = {0};

    tp_append_format(&text, "Event   %s, by %s\n",
                     first->profile.events.items[first->measure.event].about.name,
                     first->measure.name);
    for (enum tp_side side = TP_BASE; side < TP_SIDE_COUNT; side++) {
        const struct tp_spread *spread = &comparison->total.sides[side];

        tp_append_string(&text, side == TP_BASE ? "Base    " : "New     ");
        tp_append_amount(&text, spread->mean, unit);
        tp_append_string(&text, spread->runs > 1 ? " " : "");
        append_deviation(&text, spread, unit);
        tp_append_string(&text, " in ");
        tp_append_side(&text, comparison, side);
        tp_append_byte(&text, '\n');
    }
    tp_append_string(&text, "Change  ");
    tp_append_growth(&text, &comparison->total, unit);
    fprintf(file, "%s\n", tp_buffer_string(&text));
    if (comparison->normalize)
        fputs("\nBelow, every run is scaled to the base's total.\n", file);
    tp_buffer_deinit(&text);
}

/* Moves the text to the grid's next cell. */
static void flush_cell(struct tp_grid *grid, struct tp_buffer *text)
{
    tp_grid_cell(grid, "%s", tp_buffer_string(text));
    text->size = 0;
}

static void add_row(struct tp_grid *grid, const struct tp_change *change, const char *unit)
{
    struct tp_buffer text = {0};

    append_signed(&text, tp_growth(change), unit);
    flush_cell(grid, &text);
    append_percent(&text, change);
    flush_cell(grid, &text);
    tp_grid_cell(grid, "%s", tp_is_noise(change) ? "noise" : "");
    for (enum tp_side side = TP_BASE; side < TP_SIDE_COUNT; side++) {
        tp_grid_amount(grid, change->sides[side].mean, unit);
        append_deviation(&text, &change->sides[side], unit);
        flush_cell(grid, &text);
    }
    tp_grid_cell(grid, "%s", change->name);
    tp_buffer_deinit(&text);
}

static void print_changes(const struct tp_diff_report *report, const struct tp_changes *changes,
                          const char *title, const char *heading, FILE *file)
{
    static const char *const headings[] = {"change", "%", "", "base", "", "new", ""};
    const struct tp_measure *measure = &report->comparison->runs.items[0]->measure;
    size_t count = tp_count_changed(changes), shown = TP_MIN(count, report->top);
    struct tp_grid grid = {0};

    if (count == 0)
        return;
    tp_print_title(file, shown, count, "%s %s", title, measure->name);
    for (size_t i = 0; i < TP_COUNT_OF(headings); i++)
        tp_grid_column(&grid, *headings[i] ? TP_RIGHT : TP_LEFT, "%s", headings[i]);
    tp_grid_column(&grid, TP_LEFT, "%s", heading);
    for (size_t i = 0; i < shown; i++)
        add_row(&grid, &changes->items[i], measure->unit);
    tp_grid_finish(&grid, file);
}

static void print_breaches(const struct tp_diff_report *report, FILE *file)
{
    struct tp_buffer text = {0};

    for (size_t i = 0; i < TP_MIN(report->breaches->count, report->top); i++) {
        tp_append_string(&text, "  ");
        tp_append_breach(&text, report->comparison, &report->breaches->items[i]);
        tp_append_byte(&text, '\n');
    }
    if (report->breaches->count > report->top)
        tp_append_format(&text, "  and %zu more\n", report->breaches->count - report->top);
    if (text.size > 0)
        fprintf(file, "\nOver the limit\n%s", tp_buffer_string(&text));
    tp_buffer_deinit(&text);
}

void tp_print_comparison(const struct tp_diff_report *report, FILE *file)
{
    const struct tp_comparison *comparison = report->comparison;

    print_summary(comparison, file);
    print_changes(report, &comparison->selves, "Functions by change in self", "function", file);
    print_changes(report, &comparison->totals, "Functions by change in total", "function", file);
    if (comparison->threads.count > 1)
        print_changes(report, &comparison->threads, "Threads by change in", "thread", file);
    if (tp_count_changed(&comparison->selves) + tp_count_changed(&comparison->totals) == 0)
        fputs("\nNo function changed.\n", file);
    print_breaches(report, file);
    tp_print_losses(report->losses, file);
}
