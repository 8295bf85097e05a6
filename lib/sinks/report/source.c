/* Functions' source, with each line's weight in the margin. */
#include "base/text.h"
#include "model/short_name.h"
#include "profile/amounts.h"
#include "sinks/common/source_text.h"
#include "sinks/report/report.h"

enum {
    CONTEXT_LINES = 3, /* around the lines that have weight */
    LONGEST_GAP = 16,  /* more lines without weight in a row are left out */
};

/* A function in one file, or one of its lines. It is interned as bytes. */
struct place {
    const char *function;
    const char *file;
    uint64_t line; /* 0 for the whole function, or where the line is unknown */
};

struct entry {
    struct place place;
    int64_t self;
    int64_t total;
    size_t first_line; /* for a whole function: where its lines start among all, sorted by place */
};

struct entries {
    struct entry *items;
    size_t count;
    size_t capacity;
};

struct listing {
    const struct tp_report *report;
    double whole;
    struct tp_source_text text;
    struct tp_grid grid;
};

/* Returns the matching functions, or their lines, that have any weight. */
static struct entries sum_places(const struct tp_report *report, const bool *matches, bool by_line)
{
    const struct tp_profile *profile = report->profile;
    uint32_t *group_of = tp_alloc(profile->nodes.count, sizeof *group_of);
    struct tp_interner places = {0};
    struct entries entries = {0};

    for (size_t node = 1; node < profile->nodes.count; node++) {
        uint32_t index = profile->nodes.items[node].function;
        const struct tp_function *function = &profile->functions.items[index];
        struct place place = {function->name, function->file, by_line ? function->line : 0};

        if (matches[index])
            group_of[node] = tp_intern(&places, &place, sizeof place);
    }

    const struct tp_grouping grouping = {.event = report->measure.event};
    struct tp_sums *sums = tp_sum_groups(profile, &grouping, group_of, places.keys.count + 1);

    for (uint32_t id = 1; id <= places.keys.count; id++) {
        struct entry entry = {
            .place = *(const struct place *)tp_interned(&places, id),
            .self = tp_amount(&sums[id].self, report->measure.weight),
            .total = tp_amount(&sums[id].total, report->measure.weight),
        };

        if (entry.self != 0 || entry.total != 0)
            TP_PUSH(&entries, entry);
    }
    free(sums);
    free(group_of);
    tp_interner_deinit(&places);
    return entries;
}

static int compare_functions(const struct place *a, const struct place *b)
{
    int order = tp_compare_texts(a->function, b->function);

    return order != 0 ? order : tp_compare_texts(a->file, b->file);
}

static int compare_places(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    int order = compare_functions(&a->place, &b->place);

    return order != 0 ? order : TP_COMPARE(a->place.line, b->place.line);
}

static int compare_totals(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;

    return a->total != b->total ? TP_COMPARE(b->total, a->total) : compare_places(a, b);
}

static void add_amount(struct listing *listing, int64_t amount)
{
    if (amount == 0) {
        tp_grid_skip(&listing->grid, 2);
    } else {
        tp_grid_amount(&listing->grid, (double)amount, listing->report->measure.unit);
        tp_grid_cell(&listing->grid, "%.1f", tp_percent((double)amount, listing->whole));
    }
}

static void add_line(struct listing *listing, const struct entry *entry)
{
    size_t line = entry->place.line;
    bool has_text = line > 0 && line <= listing->text.lines.count;

    add_amount(listing, entry->self);
    add_amount(listing, entry->total);
    if (line > 0)
        tp_grid_cell(&listing->grid, "%zu", line);
    else
        tp_grid_cell(&listing->grid, "?");
    tp_grid_cell(&listing->grid, "%s", has_text ? listing->text.lines.items[line - 1] : "");
}

/* Adds the lines from `first` to `last`, which have no weight, as far as the file has them. */
static void add_context(struct listing *listing, uint64_t first, uint64_t last)
{
    for (uint64_t line = first; line <= last && line <= listing->text.lines.count; line++)
        add_line(listing, &(struct entry){.place.line = line});
}

/* Adds what lies between two lines that have weight. Before the first, `previous` is 0. */
static void add_gap(struct listing *listing, uint64_t previous, uint64_t next)
{
    if (previous > 0 && next - previous <= LONGEST_GAP + 1) {
        add_context(listing, previous + 1, next - 1);
        return;
    }
    if (previous > 0 && previous < listing->text.lines.count) {
        add_context(listing, previous + 1, previous + CONTEXT_LINES);
        tp_grid_skip(&listing->grid, 4);
        tp_grid_cell(&listing->grid, "…");
        tp_grid_skip(&listing->grid, 1);
    }
    add_context(listing, next > CONTEXT_LINES ? next - CONTEXT_LINES : 1, next - 1);
}

static void print_title(const struct tp_report *report, const struct entry *function, FILE *file)
{
    struct tp_buffer text = {0};

    if (report->layout.whole_names)
        tp_append_string(&text, function->place.function);
    else
        tp_append_short_name(&text, function->place.function);
    if (*function->place.file != '\0')
        tp_append_format(&text, " in %s", function->place.file);
    tp_append_string(&text, "\n  It has ");
    tp_append_amount(&text, (double)function->self, report->measure.unit);
    tp_append_string(&text, " self and ");
    tp_append_amount(&text, (double)function->total, report->measure.unit);
    fprintf(file, "\nSource of %s total %s.\n", tp_buffer_string(&text), report->measure.name);
    tp_buffer_deinit(&text);
}

/* `lines` are one function's, in order. */
static void print_lines(struct listing *listing, const struct entry *lines, size_t count,
                        const struct tp_strings *folders, FILE *file)
{
    static const char *const headings[] = {"self", "%", "total", "%", "line"};
    uint64_t previous = 0, last = lines[count - 1].place.line;

    if (last == 0) {
        fputs("  Its lines are unknown.\n", file);
        return;
    }
    if (!tp_read_source_text(&listing->text, lines->place.file, folders)) {
        fputs("  The file cannot be read. Pass a folder that has it with --source-dir.\n", file);
    } else if (last > listing->text.lines.count) {
        fputs("  The file is too short to be the one that was compiled.\n", file);
        tp_source_text_deinit(&listing->text);
    }

    listing->grid = (struct tp_grid){.layout = listing->report->layout};
    for (size_t i = 0; i < TP_COUNT_OF(headings); i++)
        tp_grid_column(&listing->grid, TP_RIGHT, "%s", headings[i]);
    tp_grid_column(&listing->grid, TP_LEFT, "%s", "");
    for (size_t i = 0; i < count; i++) {
        if (lines[i].place.line > 0)
            add_gap(listing, previous, lines[i].place.line);
        add_line(listing, &lines[i]);
        previous = lines[i].place.line;
    }
    add_context(listing, last + 1, last + CONTEXT_LINES);
    tp_grid_finish(&listing->grid, file);
    tp_source_text_deinit(&listing->text);
}

void tp_print_source(const struct tp_report *report, const bool *matches,
                     const struct tp_strings *folders, FILE *file)
{
    const struct tp_grouping inputs = {.event = report->measure.event, .key = TP_BY_INPUT};
    struct tp_groups everything = tp_groups_of(report->profile, &inputs);
    struct listing listing = {.report = report, .whole = everything.whole[report->measure.weight]};
    struct entries functions = sum_places(report, matches, false);
    struct entries lines = sum_places(report, matches, true);
    size_t shown = TP_MIN(functions.count, report->top);

    TP_SORT(&functions, compare_places);
    TP_SORT(&lines, compare_places);
    for (size_t i = 0, line = 0; i < functions.count; i++) {
        while (line < lines.count && compare_places(&lines.items[line], &functions.items[i]) < 0)
            line++;
        functions.items[i].first_line = line;
    }
    TP_SORT(&functions, compare_totals);
    for (size_t i = 0; i < shown; i++) {
        const struct place *function = &functions.items[i].place;
        size_t first = functions.items[i].first_line, end = first;

        while (end < lines.count && compare_functions(&lines.items[end].place, function) == 0)
            end++;
        print_title(report, &functions.items[i], file);
        if (end > first)
            print_lines(&listing, &lines.items[first], end - first, folders, file);
    }
    if (functions.count == 0)
        fprintf(file, "\nThe matching functions have no %s.\n", report->measure.name);
    else if (shown < functions.count)
        fprintf(file, "\nThese are the top %zu of %zu matching functions.\n", shown,
                functions.count);
    free(functions.items);
    free(lines.items);
    tp_groups_deinit(&everything);
}
