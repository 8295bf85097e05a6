/* The table of what each thread spent its time on: running, or waiting in one state or another. */
#include "base/text.h"
#include "profile/amounts.h"
#include "sinks/report/report.h"

struct row {
    const struct tp_group *thread;
    int64_t times[TP_STATE_COUNT];
    int64_t whole;
};

struct table {
    TP_VEC(struct row) rows;
    int64_t sums[TP_STATE_COUNT];
};

const enum tp_state_total_state tp_state_order[TP_STATE_COUNT] = {
    TP_STATE_TOTAL_RUNNING,         TP_STATE_TOTAL_RUNNABLE, TP_STATE_TOTAL_SLEEPING,
    TP_STATE_TOTAL_UNINTERRUPTIBLE, TP_STATE_TOTAL_BLOCKED,  TP_STATE_TOTAL_OTHER,
};

/* The busiest thread comes first, since most threads sleep for nearly all of a recording. */
static int compare_rows(const void *left, const void *right)
{
    const struct row *a = left, *b = right;

    if (a->times[TP_STATE_TOTAL_RUNNING] != b->times[TP_STATE_TOTAL_RUNNING])
        return TP_COMPARE(b->times[TP_STATE_TOTAL_RUNNING], a->times[TP_STATE_TOTAL_RUNNING]);
    return a->whole != b->whole ? TP_COMPARE(b->whole, a->whole) : TP_COMPARE(a->thread, b->thread);
}

static struct table sum_rows(const struct tp_profile *profile, struct tp_groups *threads)
{
    uint32_t *groups = tp_group_threads(threads, profile, TP_BY_THREAD, NULL);
    struct table table = {0};

    TP_EXTEND(&table.rows, threads->list.count);
    for (size_t i = 0; i < table.rows.count; i++)
        table.rows.items[i].thread = &threads->list.items[i];
    for (size_t i = 0; i < profile->states.count; i++) {
        const struct tp_cell *cell = &profile->states.items[i];
        enum tp_state_total_state state = tp_state_of(cell);
        struct row *row = &table.rows.items[groups[cell->thread] - 1];

        row->times[state] = tp_sum(row->times[state], cell->self.weight);
        row->whole = tp_sum(row->whole, cell->self.weight);
        table.sums[state] = tp_sum(table.sums[state], cell->self.weight);
    }
    TP_SORT(&table.rows, compare_rows);
    while (table.rows.count > 0 && TP_LAST(&table.rows).whole == 0)
        table.rows.count--;
    free(groups);
    return table;
}

/* A column of zeros would mislead where the recording cannot detect that state. */
static bool has_column(const struct table *table, enum tp_state_total_state state)
{
    bool is_usual = state != TP_STATE_TOTAL_BLOCKED && state != TP_STATE_TOTAL_OTHER;

    return table->sums[state] != 0 || (is_usual && table->sums[TP_STATE_TOTAL_BLOCKED] == 0);
}

static void print_grid(const struct tp_report *report, const struct table *table, size_t shown,
                       FILE *file)
{
    struct tp_grid grid = {.layout = report->layout};

    for (size_t i = 0; i < TP_STATE_COUNT; i++) {
        if (has_column(table, tp_state_order[i]))
            tp_grid_column(&grid, TP_RIGHT, "%s", tp_state_names[tp_state_order[i]]);
    }
    tp_grid_column(&grid, TP_RIGHT, "tid");
    tp_grid_column(&grid, TP_LEFT, "thread");
    for (const struct row *row = table->rows.items; row < table->rows.items + shown; row++) {
        for (size_t i = 0; i < TP_STATE_COUNT; i++) {
            if (has_column(table, tp_state_order[i]))
                tp_grid_amount(&grid, (double)row->times[tp_state_order[i]], TP_NANOSECONDS);
        }
        tp_grid_cell(&grid, "%s", row->thread->place);
        tp_grid_cell(&grid, "%s", row->thread->name);
    }
    tp_grid_finish(&grid, file);
}

void tp_print_thread_states(const struct tp_report *report, FILE *file)
{
    if (report->profile->states.count == 0)
        return;

    struct tp_groups threads = {0};
    struct table table = sum_rows(report->profile, &threads);
    size_t shown = TP_MIN(table.rows.count, report->top);

    tp_print_title(file, shown, table.rows.count, "Thread states, busiest thread first");
    print_grid(report, &table, shown, file);
    if (table.sums[TP_STATE_TOTAL_BLOCKED] != 0)
        fputs("  Blocked is sleeping or uninterruptible: the recording does not say which.\n",
              file);
    free(table.rows.items);
    tp_groups_deinit(&threads);
}
