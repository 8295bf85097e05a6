/* The report as tables for people. */
#include "base/text.h"
#include "profile/amounts.h"
#include "sinks/report/report.h"

static const struct tp_profile_event *event_of(const struct tp_report *report)
{
    return &report->profile->events.items[report->measure.event];
}

/* "12.5 ms wall time, 3.10 ms CPU time, 40 calls" */
static void append_sums(struct tp_buffer *text, const struct tp_report *report,
                        const struct tp_amounts *amounts)
{
    struct tp_measures measures = tp_measures_of(report->profile, report->measure.event);

    for (int m = 0; m < measures.count; m++) {
        const struct tp_measure *measure = &measures.items[m];
        int64_t amount = tp_amount(amounts, measure->weight);

        tp_append_string(text, m == 0 ? "" : ", ");
        tp_append_amount(text, (double)amount, measure->unit);
        tp_append_format(text, " %s", measure->name);
        if (amount == 1 && measure->unit[0] == '\0' && tp_ends_with(measure->name, "s"))
            text->size--; /* "1 sample", "1 cycle" */
    }
}

void tp_print_summary(const struct tp_report *report, FILE *file)
{
    const struct tp_profile *profile = report->profile;
    const struct tp_profile_event *event = event_of(report);
    struct tp_buffer text = {0};

    tp_append_string(&text, "Profile   ");
    tp_append_inputs(&text, profile->recordings.items, profile->recording_count);
    if (profile->duration > 0) {
        tp_append_string(&text, "\nDuration  ");
        tp_append_amount(&text, (double)profile->duration, TP_NANOSECONDS);
    }
    tp_append_format(&text, "\nEvent     %s", event->about.name);
    if (event->about.appearances)
        tp_append_string(&text, ", sampled: a call counts only if it appears in a sample");
    tp_append_string(&text, "\nTotal     ");
    append_sums(&text, report, &event->sum);
    fprintf(file, "%s\n", tp_buffer_string(&text));
    tp_buffer_deinit(&text);
}

enum main_threads { NO_MAIN, ONE_MAIN, ONE_MAIN_PER_INPUT, SEVERAL_PROCESSES };

/* Runs of one app have main threads that add up. The processes of a system trace do not. */
static enum main_threads count_main_threads(const struct tp_report *report)
{
    const struct tp_profile *profile = report->profile;
    enum main_threads found = NO_MAIN;
    struct tp_map pids = {0}; /* pid + 1, by the input's interned name */

    for (size_t i = 0; i < profile->cells.count && found != SEVERAL_PROCESSES; i++) {
        const struct tp_cell *cell = &profile->cells.items[i];
        const struct tp_profile_thread *thread = &profile->threads.items[cell->thread];

        if (cell->event != report->measure.event || !thread->is_main)
            continue;

        uint64_t pid = (uint64_t)(uint32_t)thread->pid + 1;
        uint64_t known = tp_map_get(&pids, (uintptr_t)thread->input);

        if (known == 0)
            found = found == NO_MAIN ? ONE_MAIN : ONE_MAIN_PER_INPUT;
        else if (known != pid)
            found = SEVERAL_PROCESSES;
        tp_map_set(&pids, (uintptr_t)thread->input, pid);
    }
    tp_map_deinit(&pids);
    return found;
}

static const char *of_main_threads(const struct tp_report *report)
{
    return count_main_threads(report) == ONE_MAIN ? " of the main thread" : " of the main threads";
}

static void print_title(const struct tp_report *report, const struct tp_ranking *ranking,
                        size_t shown, size_t count, FILE *file)
{
    static const char *const plurals[TP_GROUP_KEY_COUNT] = {
        "Functions", "Binaries", "Packages", "Lines",  "Threads",
        "Processes", "Inputs",   "States",   "Wakers", "Labels",
    };
    const struct tp_grouping *grouping = &ranking->grouping;
    struct tp_buffer text = {0};

    if (grouping->relation == TP_EVERY_FRAME) {
        tp_append_string(&text, plurals[grouping->key]);
    } else {
        tp_append_string(&text, grouping->relation == TP_CALLERS ? "Callers of " : "Callees of ");
        tp_append_printable(&text, ranking->pattern);
    }
    if (grouping->main_only)
        tp_append_string(&text, of_main_threads(report));
    tp_append_string(&text, " by ");
    if (tp_is_frame_key(grouping->key))
        tp_append_string(&text, ranking->by_total ? "total " : "self ");
    tp_append_string(&text, report->measure.name);
    tp_print_title(file, shown, count, "%s", tp_buffer_string(&text));
    tp_buffer_deinit(&text);
}

static void print_matched(const struct tp_report *report, struct tp_grouping grouping, FILE *file)
{
    grouping.relation = TP_MATCHED;

    struct tp_groups matched = tp_groups_of(report->profile, &grouping);
    struct tp_sums sums = matched.list.count > 0 ? matched.list.items[0].sums : (struct tp_sums){0};
    const struct tp_measure *measure = &report->measure;
    struct tp_buffer text = {0};

    tp_append_amount(&text, (double)tp_amount(&sums.self, measure->weight), measure->unit);
    tp_append_string(&text, " self and ");
    tp_append_amount(&text, (double)tp_amount(&sums.total, measure->weight), measure->unit);
    fprintf(file, "  The matching functions have %s total.\n", tp_buffer_string(&text));
    tp_buffer_deinit(&text);
    tp_groups_deinit(&matched);
}

/* One column of amounts. */
struct column {
    struct tp_measure measure;
    bool is_total;
    bool has_share;
};

struct columns {
    struct column items[TP_WEIGHT_COUNT + 1];
    size_t count;
};

/* The chosen weight with its shares, and then the event's other weights. */
static struct columns add_columns(struct tp_grid *grid, const struct tp_report *report,
                                  const struct tp_ranking *ranking)
{
    struct tp_measures measures = tp_measures_of(report->profile, report->measure.event);
    bool has_totals = tp_is_frame_key(ranking->grouping.key);
    struct columns columns = {0};

    for (int is_total = 0; is_total <= has_totals; is_total++) {
        const char *heading = is_total ? "total" : "self";

        columns.items[columns.count++] = (struct column){report->measure, is_total, true};
        tp_grid_column(grid, TP_RIGHT, "%s", has_totals ? heading : report->measure.name);
        tp_grid_column(grid, TP_RIGHT, "%%");
    }
    for (int m = 0; m < measures.count; m++) {
        const struct tp_measure *measure = &measures.items[m];

        /* A function's calls are its own, whichever way the table is sorted. */
        bool has_sides = has_totals && measure->weight != TP_WEIGHT_CALLS;
        bool is_total = has_sides && ranking->by_total;
        const char *side = is_total ? "total " : "self ";

        if (measure->weight == report->measure.weight)
            continue;
        columns.items[columns.count++] = (struct column){*measure, is_total, false};
        tp_grid_column(grid, TP_RIGHT, "%s%s", has_sides ? side : "", measure->name);
        tp_grid_make_optional(grid);
    }
    return columns;
}

static void add_amounts(struct tp_grid *grid, const struct columns *columns,
                        const struct tp_sums *sums, const double whole[TP_WEIGHT_COUNT])
{
    for (size_t i = 0; i < columns->count; i++) {
        const struct column *column = &columns->items[i];
        enum tp_weight weight = column->measure.weight;
        double amount = (double)tp_amount(column->is_total ? &sums->total : &sums->self, weight);

        tp_grid_amount(grid, amount, column->measure.unit);
        if (column->has_share)
            tp_grid_cell(grid, "%.1f", tp_percent(amount, whole[weight]));
    }
}

void tp_print_ranking(const struct tp_report *report, const struct tp_ranking *ranking, FILE *file)
{
    static const char *const details[TP_GROUP_KEY_COUNT] = {
        "binary", "", "", "function", "tid", "pid", "", "", "tid", "",
    };
    enum tp_group_key key = ranking->grouping.key;
    struct tp_groups groups = tp_groups_of(report->profile, &ranking->grouping);
    size_t shown = TP_MIN(groups.list.count, report->top);
    struct tp_grid grid = {.layout = report->layout};
    struct columns columns = add_columns(&grid, report, ranking);

    /* The name of a function can be very long, so it goes last. */
    bool ends_in_detail = key == TP_BY_LINE;

    tp_grid_column(&grid, tp_is_frame_key(key) ? TP_LEFT : TP_RIGHT, "%s",
                   ends_in_detail ? tp_group_key_names[key] : details[key]);
    if (key == TP_BY_FUNCTION)
        tp_grid_make_optional(&grid);
    tp_grid_column(&grid, TP_LEFT, "%s", ends_in_detail ? details[key] : tp_group_key_names[key]);

    tp_groups_sort(&groups, report->measure.weight, ranking->by_total, shown);
    while (ranking->only_hot && shown > 0 && groups.list.items[shown - 1].sorted_by == 0)
        shown--;
    for (size_t i = 0; i < shown; i++) {
        const struct tp_group *group = &groups.list.items[i];

        add_amounts(&grid, &columns, &group->sums, groups.whole);
        tp_grid_cell(&grid, "%s", group->place);
        if (key == TP_BY_FUNCTION || key == TP_BY_LINE)
            tp_grid_function(&grid, "", ends_in_detail ? group->detail : group->name);
        else
            tp_grid_cell(&grid, "%s", group->name);
    }

    print_title(report, ranking, shown, groups.list.count, file);
    if (ranking->grouping.relation != TP_EVERY_FRAME)
        print_matched(report, ranking->grouping, file);
    tp_grid_finish(&grid, file);
    tp_groups_deinit(&groups);
}

static void print_functions(const struct tp_report *report, bool main_only, FILE *file)
{
    struct tp_ranking ranking = {
        .grouping = {.event = report->measure.event, .key = TP_BY_FUNCTION, .main_only = main_only},
        .only_hot = true,
    };

    tp_print_ranking(report, &ranking, file);
    tp_print_hot_paths(report, main_only, main_only ? of_main_threads(report) : "", file);
}

void tp_print_overview(const struct tp_report *report, bool skips_idle, FILE *file)
{
    const struct tp_profile *profile = report->profile;
    struct tp_ranking threads = {.grouping = {.event = report->measure.event, .key = TP_BY_THREAD}};
    struct tp_report busy = *report;
    enum main_threads mains = count_main_threads(report);
    bool has_threads = false, has_others = false;

    for (size_t i = 0; i < profile->cells.count; i++) {
        const struct tp_cell *cell = &profile->cells.items[i];
        const struct tp_profile_thread *thread = &profile->threads.items[cell->thread];

        if (cell->event == report->measure.event) {
            has_threads |= *thread->name != '\0';
            has_others |= !thread->is_main;
        }
    }

    skips_idle = skips_idle && has_others && report->measure.weight == TP_WEIGHT_WALL;
    if (skips_idle && tp_event_has_weight(&event_of(report)->about, TP_WEIGHT_CPU))
        busy.measure = tp_measure_of(profile, report->measure.event, TP_WEIGHT_CPU);

    if (has_threads && !tp_is_states_event(&event_of(report)->about))
        tp_print_ranking(&busy, &threads, file);
    if (skips_idle && mains != NO_MAIN && mains != SEVERAL_PROCESSES)
        print_functions(report, true, file);
    print_functions(&busy, false, file);
}
