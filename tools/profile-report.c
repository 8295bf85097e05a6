#include <regex.h>

#include "base/pattern.h"
#include "base/text.h"
#include "cli/tool.h"
#include "profile/plain_name.h"
#include "profile/summing.h"
#include "sinks/common/losses.h"
#include "sinks/report/app.h"
#include "sinks/report/report.h"

enum { FORMAT_TEXT = 1, FORMAT_CSV, FORMAT_JSON };
enum { SORT_SELF = 1, SORT_TOTAL };

#define LABEL_PREFIX "label:"

static const struct tp_cause no_lines = {
    .name = "no_source_lines",
    .severity = TP_NOTE,
    .message = "no function has source lines. For native code built with -g, tracepipe looks them "
               "up, and so does frame-symbolize --lines.",
    .uncounted = true,
};

struct relation {
    enum tp_relation relation;
    const char *pattern; /* NULL if it was not asked for */
    regex_t regex;
    bool *matches;
};

struct context {
    int format;
    int sort;
    bool is_grouped;
    struct tp_grouping grouping;
    struct relation callers;
    struct relation callees;
    struct relation source; /* only its matches count */
    struct tp_strings source_folders;
    bool exact_names;
    struct tp_profile profile;
    struct tp_app_view apps;
    struct tp_view view;
    uint64_t top;
};

static bool parse_key(const struct tp_option *option TP_UNUSED, const char *value, void *field,
                      struct tp_error *err)
{
    struct context *context = field;

    context->is_grouped = true;
    if (tp_starts_with(value, LABEL_PREFIX) && !tp_equal(value, LABEL_PREFIX)) {
        context->grouping.key = TP_BY_LABEL;
        context->grouping.label = value + strlen(LABEL_PREFIX);
        return true;
    }
    for (context->grouping.key = 0; context->grouping.key < TP_BY_LABEL; context->grouping.key++) {
        if (tp_equal(value, tp_group_key_names[context->grouping.key]))
            return true;
    }
    return tp_fail(err,
                   "--by takes function, thread, process, binary, package, line, input, "
                   "state, waker or label:KEY, not '%s'",
                   value);
}

static void release_relation(struct relation *relation)
{
    if (relation->pattern != NULL)
        regfree(&relation->regex);
    relation->pattern = NULL;
    free(relation->matches);
}

static bool parse_relation(const struct tp_option *option, const char *value, void *field,
                           struct tp_error *err)
{
    struct relation *relation = field;

    release_relation(relation);
    if (!tp_compile_pattern(&relation->regex, option->name, value, err))
        return false;
    relation->pattern = value;
    return true;
}

static const struct tp_option options[] = {
    {.spec = &tp_by_option, .parse = parse_key},
    {.spec = &tp_callers_option, .parse = parse_relation, TP_FIELD(struct context, callers)},
    {.spec = &tp_callees_option, .parse = parse_relation, TP_FIELD(struct context, callees)},
    {.spec = &tp_source_option, .parse = parse_relation, TP_FIELD(struct context, source)},
    {.spec = &tp_source_dir_option, TP_FIELD(struct context, source_folders)},
    {.spec = &tp_sort_option, TP_FIELD(struct context, sort)},
    {.spec = &tp_top_option, TP_FIELD(struct context, top)},
    {"format", "text|csv|json", "what to write; by default text", TP_FIELD(struct context, format)},
    {.spec = &tp_exact_names_option, TP_FIELD(struct context, exact_names)},
    {.group = tp_measure_options, TP_FIELD(struct context, view)},
    {0},
};

/* States and wakers are measured in time, whichever event was named. */
static bool view_states(struct context *context, struct tp_error *err)
{
    struct tp_view *view = &context->view;

    view->event = TP_STATES_EVENT;
    if (view->weight == TP_WEIGHT_DEFAULT)
        view->weight = context->grouping.key == TP_BY_WAKER ? TP_WEIGHT_WAITING : TP_WEIGHT_WALL;
    return view->weight == TP_WEIGHT_WALL || view->weight == TP_WEIGHT_WAITING ||
           tp_fail(err, "--by state and --by waker take --weight wall or waiting");
}

static bool configure(struct tp_run *run, struct tp_error *err)
{
    struct context *context = run->context;

    if ((context->callers.pattern || context->callees.pattern) &&
        !tp_is_frame_key(context->grouping.key))
        return tp_fail(err, "callers and callees are grouped by function, binary, package or line");
    if (context->callers.pattern && context->callees.pattern && context->format != FORMAT_TEXT)
        return tp_fail(err, "CSV and JSON hold one table: give --callers or --callees, not both");
    if (context->source.pattern && context->format != FORMAT_TEXT)
        return tp_fail(err, "--source writes text; for the lines in CSV or JSON, give --by line");
    if (tp_is_state_key(context->grouping.key) && !view_states(context, err))
        return false;
    tp_apply_view(&context->profile, &context->view);
    context->profile.plain_names = !context->exact_names;
    context->profile.by_waker = context->grouping.key == TP_BY_WAKER;
    context->profile.joins_renames = true;
    context->profile.by_line =
        context->grouping.key == TP_BY_LINE || context->source.pattern != NULL;
    return true;
}

static bool match_functions(struct context *context, struct relation *relation,
                            struct tp_error *err)
{
    bool found = false;

    if (relation->pattern == NULL)
        return true;
    relation->matches = tp_alloc(context->profile.functions.count, sizeof *relation->matches);
    for (size_t i = 0; i < context->profile.functions.count; i++) {
        const char *name = context->profile.functions.items[i].name;

        relation->matches[i] = regexec(&relation->regex, name, 0, NULL, 0) == 0;
        found |= relation->matches[i];
    }
    return found ||
           tp_fail(err, "no function matches the regular expression '%s'", relation->pattern);
}

static bool has_lines(const struct tp_profile *profile)
{
    for (size_t i = 0; i < profile->functions.count; i++) {
        if (profile->functions.items[i].line != 0)
            return true;
    }
    return false;
}

static void write_ranking(struct context *context, const struct tp_report *report,
                          const struct relation *relation, FILE *file)
{
    struct tp_ranking ranking = {.grouping = context->grouping,
                                 .by_total = context->sort == SORT_TOTAL};

    if (relation != NULL) {
        ranking.grouping.relation = relation->relation;
        ranking.grouping.matches = relation->matches;
        ranking.pattern = relation->pattern;
        ranking.by_total = context->sort != SORT_SELF;
    }
    if (context->format == FORMAT_CSV)
        tp_write_report_csv(report, &ranking, file);
    else if (context->format == FORMAT_JSON)
        tp_write_report_json(report, &ranking, file);
    else
        tp_print_ranking(report, &ranking, file);
}

static void print_states(struct context *context, const struct tp_report *report, FILE *file)
{
    tp_print_thread_states(report, file);
    tp_print_hangs(report, &context->apps.hangs, file);
}

static void print_overview(struct context *context, const struct tp_report *report, FILE *file)
{
    tp_print_app_view(report, &context->apps, file);
    print_states(context, report, file);
    tp_print_overview(report, context->view.weight == TP_WEIGHT_DEFAULT, file);
}

static bool start(struct tp_run *run, struct tp_error *err TP_UNUSED)
{
    const struct context *context = run->context;

    if (context->format == FORMAT_TEXT)
        tp_list_warnings(run);
    return true;
}

static bool finish(struct tp_run *run, struct tp_error *err)
{
    struct context *context = run->context;
    struct tp_report report = {
        .profile = &context->profile,
        .losses = &run->counters,
        .top = tp_top_rows(context->top, context->format == FORMAT_TEXT),
        .layout = tp_layout_for(run->output->descriptor.fd, context->exact_names),
    };
    FILE *file = run->output->file;

    tp_profile_finish(&context->profile, TP_DEPTH_FIRST);
    if (!tp_choose_measure(&context->profile, &context->view, &report.measure, &run->losses, err) ||
        !match_functions(context, &context->callers, err) ||
        !match_functions(context, &context->callees, err) ||
        !match_functions(context, &context->source, err))
        return false;
    if (context->profile.by_line && !has_lines(&context->profile))
        tp_lose(&run->losses, &no_lines, 1);
    tp_loss_counters_add_losses(&run->counters, run->tool->name, &run->losses);
    context->grouping.event = report.measure.event;

    if (context->format == FORMAT_TEXT)
        tp_print_summary(&report, file);
    if (context->callers.pattern != NULL)
        write_ranking(context, &report, &context->callers, file);
    if (context->callees.pattern != NULL)
        write_ranking(context, &report, &context->callees, file);
    if (context->callers.pattern == NULL && context->callees.pattern == NULL) {
        if (context->format != FORMAT_TEXT || context->is_grouped || context->sort != 0)
            write_ranking(context, &report, NULL, file);
        else if (context->source.pattern == NULL)
            print_overview(context, &report, file);
        if (context->format == FORMAT_TEXT && context->grouping.key == TP_BY_STATE)
            print_states(context, &report, file);
    }
    if (context->source.pattern != NULL)
        tp_print_source(&report, context->source.matches, &context->source_folders, file);
    if (context->format == FORMAT_TEXT)
        tp_print_losses(&run->counters, file);
    return true;
}

static void cleanup(struct tp_run *run)
{
    struct context *context = run->context;

    release_relation(&context->callers);
    release_relation(&context->callees);
    release_relation(&context->source);
    tp_app_view_deinit(&context->apps);
    tp_profile_deinit(&context->profile);
}

static const struct tp_tool tool = {
    .name = "profile-report",
    .summary = "list where the time went",
    .description =
        "Adds up its inputs, and reports the duration, the threads, the hottest\n"
        "functions, the hot paths as a pruned call tree, and what was lost. A recursive\n"
        "function counts once in its own total. Text has short names, cut to the width of\n"
        "the terminal or to $COLUMNS; CSV and JSON have whole ones.\n"
        "\n"
        "In a method trace, most threads only wait. So unless you give --weight, it shows\n"
        "the main thread by wall time and all threads by CPU time.\n"
        "A recording with context switches opens with each busy thread's states.\n"
        "\n"
        "With --by, --sort, --callers or --callees, and in CSV and JSON, it writes one\n"
        "table. A REGEX is a POSIX extended regular expression, and may match any part of\n"
        "a name.\n",
    .example = "  art-tokenize --totals app.trace | profile-report\n"
               "  profile-report --callers 'Object\\.wait$' app.tps\n"
               "  frame-symbolize --lines perf.tps | profile-report --source '^parse$'\n"
               "  profile-report --by package --weight cpu --format csv app.tps\n",
    .options = options,
    .configure = configure,
    .start = start,
    .finish = finish,
    .cleanup = cleanup,
};

int main(int argc, char **argv)
{
    struct context context = {.format = FORMAT_TEXT,
                              .callers = {.relation = TP_CALLERS},
                              .callees = {.relation = TP_CALLEES},
                              .view = TP_DEFAULT_VIEW,
                              .top = TP_TOP_UNSET};

    context.apps.profile = &context.profile;

    const struct tp_stage stage = tp_app_stage(&context.apps);

    return tp_sink_main(&tool, &context, &stage, TP_WRITES_TEXT, argc, argv);
}
