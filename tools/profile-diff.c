#include <math.h>

#include "base/overwrite.h"
#include "base/text.h"
#include "cli/messages.h"
#include "cli/run.h"
#include "driver/resolve.h"
#include "profile/summing.h"
#include "sinks/common/grid.h"
#include "sinks/diff/show.h"

enum { FORMAT_TEXT = 1, FORMAT_JSON, FORMAT_HTML, FORMAT_SVG };
enum { EXIT_OVER_LIMIT = 3 };

struct context {
    int format;
    const char *title;
    struct tp_strings files[TP_SIDE_COUNT];
    struct tp_side_options side_options[TP_SIDE_COUNT];
    struct tp_given_options shared_options;
    struct tp_gates gates;
    struct tp_comparison comparison;
    struct tp_view view;
    uint64_t top;
};

static bool parse_percent(const struct tp_option *option, const char *value, void *field,
                          struct tp_error *err)
{
    char *end;
    double percent = strtod(value, &end);

    if (end == value || !isfinite(percent) || percent < 0 || (*end && !tp_equal(end, "%")))
        return tp_fail(err, "--%s takes a percentage such as 5 or 2.5, not '%s'", option->name,
                       value);
    *(double *)field = percent;
    return true;
}

static const struct tp_option options[] = {
    {"base", "FILE...", "the runs of the old build (repeatable)", .takes_several = true,
     TP_FIELD(struct context, files[TP_BASE])},
    {"new", "FILE...", "the runs of the new build (repeatable)", .takes_several = true,
     TP_FIELD(struct context, files[TP_NEW])},
    {"base-r8-map", "FILE", "the old build's R8 or ProGuard mapping",
     TP_FIELD(struct context, side_options[TP_BASE].r8_map)},
    {"new-r8-map", "FILE", "the new build's R8 or ProGuard mapping",
     TP_FIELD(struct context, side_options[TP_NEW].r8_map)},
    {"base-symfs", "DIR", "look for the old build's binaries here (repeatable)",
     TP_FIELD(struct context, side_options[TP_BASE].symfs)},
    {"new-symfs", "DIR", "look for the new build's binaries here (repeatable)",
     TP_FIELD(struct context, side_options[TP_NEW].symfs)},
    {"normalize", NULL, "scale every run to the base's total, to compare shares",
     TP_FIELD(struct context, comparison.normalize)},
    {"exact-names", NULL, "match names exactly, with their ids, suffixes, hashes and numbers",
     TP_FIELD(struct context, comparison.exact_names)},
    {"fail-above", "PERCENT", "exit with 3 if the total weight grows by more than this",
     .parse = parse_percent, TP_FIELD(struct context, gates.total)},
    {"fail-function-above", "PERCENT",
     "exit with 3 if a function's self or total weight grows by more than this",
     .parse = parse_percent, TP_FIELD(struct context, gates.function)},
    {"min-share", "PERCENT",
     "apply --fail-function-above only to functions with at least this share of the new total; by "
     "default 1",
     .parse = parse_percent, TP_FIELD(struct context, gates.min_share)},
    {"format", "text|json|html|svg",
     "what to write; by default the format that the suffix of -o names, else text",
     TP_FIELD(struct context, format)},
    {"title", "TEXT", "the flame graph's heading", TP_FIELD(struct context, title)},
    {.spec = &tp_top_option, TP_FIELD(struct context, top)},
    {.group = tp_measure_options, TP_FIELD(struct context, view)},
    {.group = tp_root_options, TP_FIELD(struct context, view)},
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
    struct context *context = run->context;
    size_t from_stdin = 0;

    if (run->inputs.count == TP_SIDE_COUNT &&
        context->files[TP_BASE].count + context->files[TP_NEW].count == 0) {
        for (int side = TP_BASE; side < TP_SIDE_COUNT; side++)
            TP_PUSH(&context->files[side], run->inputs.items[side]);
        run->inputs.count = 0;
    }
    if (run->inputs.count > 0 || context->files[TP_BASE].count == 0 ||
        context->files[TP_NEW].count == 0)
        return tp_fail(err, "give two files, BASE and NEW, or --base FILE... and --new FILE...");
    for (int side = TP_BASE; side < TP_SIDE_COUNT; side++) {
        for (size_t i = 0; i < context->files[side].count; i++) {
            TP_PUSH(&run->inputs, context->files[side].items[i]);
            from_stdin += tp_equal(context->files[side].items[i], "-");
        }
    }
    if (context->format == 0)
        context->format = format_for(run->output_path);
    if (run->output_path != NULL)
        tp_announce_replaced_path(run->output_path);
    return from_stdin < 2 || tp_fail(err, "standard input can be read only once");
}

static enum tp_side side_of(struct context *context, size_t file_number)
{
    return file_number < context->files[TP_BASE].count ? TP_BASE : TP_NEW;
}

/* Each stream is one run, with a profile of its own. */
static bool open_run(void *state, struct tp_stream *stream, struct tp_error *err TP_UNUSED)
{
    struct context *context = stream->context;
    struct tp_profile *profile =
        tp_add_run(&context->comparison, side_of(context, stream->file_number));

    tp_apply_view(profile, &context->view);
    tp_summing_open(state, stream, profile);
    return true;
}

/* A side is read whole at its first file. */
static void read_input(struct tp_run *run, const void *stage, size_t file_number)
{
    struct context *context = run->context;
    enum tp_side side = side_of(context, file_number);

    if (file_number == 0 || file_number == context->files[TP_BASE].count)
        tp_read_resolved(run, stage, file_number, &context->files[side], &context->shared_options,
                         &context->side_options[side]);
}

static void draw(struct tp_run *run)
{
    struct context *context = run->context;
    struct tp_flame flame = {.losses = &run->counters};
    struct tp_buffer sides = {0};

    tp_append_side(&sides, &context->comparison, TP_BASE);
    tp_append_string(&sides, " → ");
    tp_append_side(&sides, &context->comparison, TP_NEW);
    flame.title = context->title != NULL ? context->title : tp_buffer_string(&sides);
    tp_flame_of_comparison(&flame, &context->comparison, context->view.root, &run->losses);
    tp_loss_counters_add_losses(&run->counters, run->tool->name, &run->losses);
    if (context->format == FORMAT_SVG)
        tp_flame_write_svg(&flame, run->output->file);
    else
        tp_flame_write_page(&flame, run->output->file);
    tp_flame_deinit(&flame);
    tp_buffer_deinit(&sides);
}

static void tabulate(struct tp_run *run, const struct tp_breaches *breaches)
{
    struct context *context = run->context;
    struct tp_diff_report report = {
        .comparison = &context->comparison,
        .breaches = breaches,
        .losses = &run->counters,
        .top = tp_top_rows(context->top, context->format == FORMAT_TEXT),
    };

    tp_loss_counters_add_losses(&run->counters, run->tool->name, &run->losses);
    if (context->format == FORMAT_JSON)
        tp_write_comparison_json(&report, run->output->file);
    else
        tp_print_comparison(&report, run->output->file);
}

static void fail_gate(struct tp_run *run, const struct tp_breaches *breaches)
{
    struct context *context = run->context;
    struct tp_buffer text = {0};
    struct tp_error err = {0};

    tp_append_breach(&text, &context->comparison, &breaches->items[0]);
    if (breaches->count > 1)
        tp_append_format(&text, " (and %zu more)", breaches->count - 1);
    tp_error_set(&err, "%s", tp_buffer_string(&text));
    fflush(run->output->file);
    tp_print_error(run->tool->name, &err);
    run->exit_status = EXIT_OVER_LIMIT;
    tp_buffer_deinit(&text);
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

    if (!tp_compare(&context->comparison, &context->view, &run->losses, err))
        return false;

    struct tp_breaches breaches = tp_check_gates(&context->comparison, &context->gates);

    if (context->format == FORMAT_HTML || context->format == FORMAT_SVG)
        draw(run);
    else
        tabulate(run, &breaches);
    if (breaches.count > 0)
        fail_gate(run, &breaches);
    free(breaches.items);
    return true;
}

static void cleanup(struct tp_run *run)
{
    struct context *context = run->context;

    tp_comparison_deinit(&context->comparison);
    free(context->shared_options.items);
}

static const struct tp_tool tool = {
    .name = "profile-diff",
    .summary = "show what grew and shrank between two builds",
    .operands = "BASE NEW | --base FILE... --new FILE...",
    .description =
        "Compares the self and total weight of each function, and the weight of each\n"
        "thread. A FILE is anything that tracepipe reads, and each recording in it is one\n"
        "run. Names are matched without the parts that change between builds: generated\n"
        "ids, suffixes such as .isra.0, the hashes of lambdas and the numbers in thread\n"
        "names. Filters apply to both sides.\n"
        "\n"
        "With several runs, it shows means and standard deviations. A change that noise\n"
        "alone would cause more than 1 time in 100 is marked, and never fails a gate.\n"
        "\n"
        "The --fail options set gates. If one fails, the output is still written and the\n"
        "exit status is 3.\n",
    .example = "  profile-diff old.trace new.trace -o change.html\n"
               "  profile-diff --base old/*.trace --new new/*.trace \\\n"
               "      --thread main --fail-above 5\n",
    .options = options,
    .configure = configure,
    .start = start,
    .finish = finish,
    .cleanup = cleanup,
};

int main(int argc, char **argv)
{
    struct context context = {.gates = {.total = NAN, .function = NAN, .min_share = 1},
                              .view = TP_DEFAULT_VIEW,
                              .top = TP_TOP_UNSET};
    struct tp_stage stage = tp_profile_stage(NULL);
    struct tp_option *stage_options = tp_stage_options(tp_is_for_both_sides);
    const struct tp_option routed[] = {
        {.group = stage_options, .values = &context.shared_options},
        {0},
    };
    const struct tp_mode mode = {
        .options = routed,
        .output = TP_WRITES_TEXT,
        .is_sink = true,
        .context = &stage,
        .read = read_input,
    };

    stage.context = &context;
    stage.open = open_run;

    int status = tp_run_tool(&tool, &context, &mode, argc, argv);

    free(stage_options);
    return status;
}
