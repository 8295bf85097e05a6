#include <math.h>

#include "base/overwrite.h"
#include "base/text.h"
#include "cli/messages.h"
#include "cli/run.h"
#include "driver/resolve.h"
#include "sinks/diff/show.h"
#include "sinks/report/top.h"

enum { FORMAT_TEXT = 1, FORMAT_JSON, FORMAT_HTML, FORMAT_SVG };
enum { EXIT_OVER_LIMIT = 3 };

static int format;
static const char *title;
static struct tp_strings files[TP_SIDE_COUNT];
static struct tp_side_options side_options[TP_SIDE_COUNT];
static struct tp_given_options shared_options;
static struct tp_gates gates = {.total = NAN, .function = NAN, .min_share = 1};
static struct tp_comparison comparison;

static bool parse_percent(const struct tp_option *option, const char *value, struct tp_error *err)
{
    char *end;
    double percent = strtod(value, &end);

    if (end == value || !isfinite(percent) || percent < 0 || (*end && !tp_equal(end, "%")))
        return tp_fail(err, "--%s takes a percentage such as 5 or 2.5, not '%s'", option->name,
                       value);
    if (tp_equal(option->name, "min-share"))
        gates.min_share = percent;
    else if (tp_equal(option->name, "fail-above"))
        gates.total = percent;
    else
        gates.function = percent;
    return true;
}

static const struct tp_option options[] = {
    {"base", "FILE...", "the runs to compare with (repeatable)", .takes_several = true,
     .list = &files[TP_BASE]},
    {"new", "FILE...", "the runs to judge (repeatable)", .takes_several = true,
     .list = &files[TP_NEW]},
    {"base-r8-map", "FILE", "the base's R8 or ProGuard mapping",
     .text = &side_options[TP_BASE].r8_map},
    {"new-r8-map", "FILE", "the new side's mapping", .text = &side_options[TP_NEW].r8_map},
    {"base-symfs", "DIR", "look for the base's binaries here (repeatable)",
     .list = &side_options[TP_BASE].symfs},
    {"new-symfs", "DIR", "look for the new side's binaries here (repeatable)",
     .list = &side_options[TP_NEW].symfs},
    {"normalize", NULL, "scale every run to the base's total, to compare shares",
     .flag = &comparison.normalize},
    {"exact-names", NULL, "keep ids, clones, the hashes of lambdas and the numbers in thread names",
     .flag = &comparison.exact_names},
    {"fail-above", "PERCENT", "exit with 3 if the total weight grows by more",
     .parse = parse_percent},
    {"fail-function-above", "PERCENT",
     "exit with 3 if a function's self or total weight grows by more", .parse = parse_percent},
    {"min-share", "PERCENT",
     "hold only functions with this share of the new side to that; by default 1",
     .parse = parse_percent},
    {"format", "text|json|html|svg", "what to write; by default as -o ends, else text",
     .choice = &format},
    {"title", "TEXT", "the flame graph's heading", .text = &title},
    {.group = tp_top_options},
    {.group = tp_measure_options},
    {.group = tp_root_options},
    {0},
};

static int format_for(const char *path)
{
    static const char *const names[] = {
        [FORMAT_JSON] = "json", [FORMAT_HTML] = "html", [FORMAT_SVG] = "svg"};
    const struct tp_sink *sink = path == NULL ? NULL : tp_sink_for_path(path);

    for (int i = FORMAT_JSON; sink != NULL && i <= FORMAT_SVG; i++) {
        if (tp_equal(sink->format, names[i]))
            return i;
    }
    return FORMAT_TEXT;
}

/* Leaves the base's files and then the new side's in run->inputs. */
static bool configure(struct tp_run *run, struct tp_error *err)
{
    size_t from_stdin = 0;

    if (run->inputs.count == TP_SIDE_COUNT && files[TP_BASE].count + files[TP_NEW].count == 0) {
        for (int side = TP_BASE; side < TP_SIDE_COUNT; side++)
            TP_PUSH(&files[side], run->inputs.items[side]);
        run->inputs.count = 0;
    }
    if (run->inputs.count > 0 || files[TP_BASE].count == 0 || files[TP_NEW].count == 0)
        return tp_fail(err, "give two files, BASE and NEW, or --base FILE... and --new FILE...");
    for (int side = TP_BASE; side < TP_SIDE_COUNT; side++) {
        for (size_t i = 0; i < files[side].count; i++) {
            TP_PUSH(&run->inputs, files[side].items[i]);
            from_stdin += tp_equal(files[side].items[i], "-");
        }
    }
    if (format == 0)
        format = format_for(run->output_path);
    if (run->output_path != NULL)
        tp_announce_replaced_path(run->output_path);
    return from_stdin < 2 || tp_fail(err, "standard input can be read only once");
}

static enum tp_side side_of(size_t file_number)
{
    return file_number < files[TP_BASE].count ? TP_BASE : TP_NEW;
}

static struct tp_profile *profile_for(struct tp_stream *stream)
{
    struct tp_profile *profile = tp_add_run(&comparison, side_of(stream->file_number));

    tp_apply_view(profile, &tp_view);
    return profile;
}

static void read_input(struct tp_run *run, const void *stage, size_t file_number)
{
    tp_read_resolved(run, stage, file_number, &shared_options, &side_options[side_of(file_number)]);
}

static void draw(struct tp_run *run)
{
    struct tp_flame flame = {.losses = &run->tallies};
    struct tp_buffer sides = {0};

    tp_append_side(&sides, &comparison, TP_BASE);
    tp_append_string(&sides, " → ");
    tp_append_side(&sides, &comparison, TP_NEW);
    flame.title = title != NULL ? title : tp_buffer_string(&sides);
    tp_flame_of_comparison(&flame, &comparison, tp_view.root, &run->losses);
    tp_tallies_add_losses(&run->tallies, run->tool->name, &run->losses);
    if (format == FORMAT_SVG)
        tp_flame_write_svg(&flame, run->output->file);
    else
        tp_flame_write_page(&flame, run->output->file);
    tp_flame_deinit(&flame);
    tp_buffer_deinit(&sides);
}

static void tabulate(struct tp_run *run, const struct tp_breaches *breaches)
{
    struct tp_diff_report report = {
        .comparison = &comparison,
        .breaches = breaches,
        .losses = &run->tallies,
        .top = tp_top_rows(format == FORMAT_TEXT),
    };

    tp_tallies_add_losses(&run->tallies, run->tool->name, &run->losses);
    if (format == FORMAT_JSON)
        tp_write_comparison_json(&report, run->output->file);
    else
        tp_print_comparison(&report, run->output->file);
}

static void fail_gate(struct tp_run *run, const struct tp_breaches *breaches)
{
    struct tp_buffer text = {0};
    struct tp_error err = {0};

    tp_append_breach(&text, &comparison, &breaches->items[0]);
    if (breaches->count > 1)
        tp_append_format(&text, " (and %zu more)", breaches->count - 1);
    tp_error_set(&err, "%s", tp_buffer_string(&text));
    fflush(run->output->file);
    tp_print_error(run->tool->name, &err);
    run->exit_status = EXIT_OVER_LIMIT;
    tp_buffer_deinit(&text);
}

static bool finish(struct tp_run *run, struct tp_error *err)
{
    if (!tp_compare(&comparison, &tp_view, &run->losses, err))
        return false;

    struct tp_breaches breaches = tp_check_gates(&comparison, &gates);

    if (format == FORMAT_HTML || format == FORMAT_SVG)
        draw(run);
    else
        tabulate(run, &breaches);
    if (breaches.count > 0)
        fail_gate(run, &breaches);
    free(breaches.items);
    return true;
}

static void cleanup(void)
{
    tp_comparison_deinit(&comparison);
    free(shared_options.items);
}

static const struct tp_tool tool = {
    .name = "profile-diff",
    .summary = "show what grew and shrank between two builds",
    .operands = "BASE NEW | --base FILE... --new FILE...",
    .description =
        "Compares functions, by self and by total weight, and threads. A FILE is anything\n"
        "that tracepipe reads, and each stream in it is one run. Names match despite the\n"
        "ids of frames, compilers' clones, the hashes of lambdas and the numbers in\n"
        "thread names. Filters apply to both sides.\n"
        "\n"
        "With several runs, figures are means with their standard deviation. A change\n"
        "that noise alone would give more than once in 100 times is marked, and fails no\n"
        "gate.\n"
        "\n"
        "The exit status is 3 if a gate fails. The output is written all the same.\n",
    .example = "  profile-diff old.trace new.trace -o change.html\n"
               "  profile-diff --base old/*.trace --new new/*.trace \\\n"
               "      --thread main --fail-above 5\n",
    .options = options,
    .configure = configure,
    .finish = finish,
    .cleanup = cleanup,
};

int main(int argc, char **argv)
{
    const struct tp_mode mode = {
        .options = tp_routed_options(&shared_options, tp_is_for_both_sides),
        .output = TP_WRITES_TEXT,
        .is_sink = true,
        .context = tp_profile_stage(profile_for),
        .read = read_input,
    };

    return tp_run_tool(&tool, &mode, argc, argv);
}
