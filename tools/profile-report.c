#include <regex.h>

#include "base/pattern.h"
#include "base/text.h"
#include "cli/tool.h"
#include "profile/plain_name.h"
#include "sinks/common/losses.h"
#include "sinks/report/report.h"
#include "sinks/report/top.h"

enum { FORMAT_TEXT = 1, FORMAT_CSV, FORMAT_JSON };
enum { SORT_SELF = 1, SORT_TOTAL };

#define LABEL_PREFIX "label:"

struct relation {
    enum tp_relation relation;
    const char *pattern; /* NULL if it was not asked for */
    regex_t regex;
    bool *matches;
};

static int format = FORMAT_TEXT;
static int sort;
static bool is_grouped;
static struct tp_grouping grouping;
static struct relation callers = {.relation = TP_CALLERS}, callees = {.relation = TP_CALLEES};
static bool exact_names;
static struct tp_profile profile = {.unsorted_functions = true};

static bool parse_key(const struct tp_option *option TP_UNUSED, const char *value,
                      struct tp_error *err)
{
    is_grouped = true;
    if (tp_starts_with(value, LABEL_PREFIX) && !tp_equal(value, LABEL_PREFIX)) {
        grouping.key = TP_BY_LABEL;
        grouping.label = value + strlen(LABEL_PREFIX);
        return true;
    }
    for (grouping.key = 0; grouping.key < TP_BY_LABEL; grouping.key++) {
        if (tp_equal(value, tp_group_key_names[grouping.key]))
            return true;
    }
    return tp_fail(err,
                   "--by takes function, thread, process, binary, package, line, input or "
                   "label:KEY, not '%s'",
                   value);
}

static void release_relation(struct relation *relation)
{
    if (relation->pattern != NULL)
        regfree(&relation->regex);
    relation->pattern = NULL;
    free(relation->matches);
}

static bool parse_relation(const struct tp_option *option, const char *value, struct tp_error *err)
{
    struct relation *relation = tp_equal(option->name, "callers") ? &callers : &callees;

    release_relation(relation);
    if (!tp_compile_pattern(&relation->regex, option->name, value, err))
        return false;
    relation->pattern = value;
    return true;
}

static const struct tp_option options[] = {
    {"by", "KEY", "group by function, thread, process, binary, package, line, input or label:KEY",
     .parse = parse_key},
    {"callers", "REGEX", "show who calls the matching functions", .parse = parse_relation},
    {"callees", "REGEX", "show what the matching functions call", .parse = parse_relation},
    {"sort", "self|total", "rank by this weight; by default self, or total for callers and callees",
     .choice = &sort},
    {.group = tp_top_options},
    {"format", "text|csv|json", "what to write; by default text", .choice = &format},
    {"exact-names", NULL, TP_EXACT_NAMES_HELP, .flag = &exact_names},
    {.group = tp_measure_options},
    {0},
};

static bool configure(struct tp_run *run TP_UNUSED, struct tp_error *err)
{
    if ((callers.pattern || callees.pattern) && !tp_is_frame_key(grouping.key))
        return tp_fail(err, "callers and callees are grouped by function, binary, package or line");
    if (callers.pattern && callees.pattern && format != FORMAT_TEXT)
        return tp_fail(err, "CSV and JSON hold one table: give --callers or --callees, not both");
    tp_apply_view(&profile, &tp_view);
    profile.plain_names = !exact_names;
    profile.by_line = grouping.key == TP_BY_LINE;
    return true;
}

static struct tp_profile *the_profile(struct tp_stream *stream TP_UNUSED)
{
    return &profile;
}

static bool match_functions(struct relation *relation, struct tp_error *err)
{
    bool found = false;

    if (relation->pattern == NULL)
        return true;
    relation->matches = tp_alloc(profile.functions.count, sizeof *relation->matches);
    for (size_t i = 0; i < profile.functions.count; i++) {
        const char *name = profile.functions.items[i].name;

        relation->matches[i] = regexec(&relation->regex, name, 0, NULL, 0) == 0;
        found |= relation->matches[i];
    }
    return found ||
           tp_fail(err, "no function matches the regular expression '%s'", relation->pattern);
}

static void write_ranking(const struct tp_report *report, const struct relation *relation,
                          FILE *file)
{
    struct tp_ranking ranking = {.grouping = grouping, .by_total = sort == SORT_TOTAL};

    if (relation != NULL) {
        ranking.grouping.relation = relation->relation;
        ranking.grouping.matches = relation->matches;
        ranking.pattern = relation->pattern;
        ranking.by_total = sort != SORT_SELF;
    }
    if (format == FORMAT_CSV)
        tp_write_report_csv(report, &ranking, file);
    else if (format == FORMAT_JSON)
        tp_write_report_json(report, &ranking, file);
    else
        tp_print_ranking(report, &ranking, file);
}

static bool finish(struct tp_run *run, struct tp_error *err)
{
    struct tp_report report = {
        .profile = &profile,
        .losses = &run->tallies,
        .top = tp_top_rows(format == FORMAT_TEXT),
    };
    FILE *file = run->output->file;

    tp_profile_finish(&profile);
    if (!tp_choose_measure(&profile, &tp_view, &report.measure, &run->losses, err) ||
        !match_functions(&callers, err) || !match_functions(&callees, err))
        return false;
    tp_tallies_add_losses(&run->tallies, run->tool->name, &run->losses);
    grouping.event = report.measure.event;

    if (format == FORMAT_TEXT)
        tp_print_summary(&report, file);
    if (callers.pattern != NULL)
        write_ranking(&report, &callers, file);
    if (callees.pattern != NULL)
        write_ranking(&report, &callees, file);
    if (callers.pattern == NULL && callees.pattern == NULL) {
        if (format != FORMAT_TEXT || is_grouped || sort != 0)
            write_ranking(&report, NULL, file);
        else
            tp_print_overview(&report, tp_view.weight == TP_WEIGHT_DEFAULT, file);
    }
    if (format == FORMAT_TEXT)
        tp_print_losses(&run->tallies, file);
    return true;
}

static void cleanup(void)
{
    release_relation(&callers);
    release_relation(&callees);
    tp_profile_deinit(&profile);
}

static const struct tp_tool tool = {
    .name = "profile-report",
    .summary = "list where the time went",
    .description = "Sums streams from frame-intern and reports the duration, the threads, the top\n"
                   "functions by self and by total weight, and what was lost. Recursion counts\n"
                   "once in a total.\n"
                   "\n"
                   "Most threads of a method trace only wait. So unless --weight is given, it\n"
                   "shows the main thread by wall time, and all threads by CPU time.\n"
                   "\n"
                   "--by, --sort, --callers and --callees give one table instead, as CSV and JSON\n"
                   "always do. A REGEX is a POSIX extended one, and matches anywhere in a name.\n",
    .example = "  art-tokenize --totals app.trace | profile-report\n"
               "  profile-report --callers 'Object\\.wait$' app.tps\n"
               "  profile-report --by package --weight cpu --format csv app.tps\n",
    .options = options,
    .configure = configure,
    .finish = finish,
    .cleanup = cleanup,
};

int main(int argc, char **argv)
{
    return tp_sink_main(&tool, tp_profile_stage(the_profile), TP_WRITES_TEXT, argc, argv);
}
