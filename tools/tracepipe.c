#include <signal.h>

#include "base/output.h"
#include "base/text.h"
#include "cli/command_line.h"
#include "cli/messages.h"
#include "driver/execute.h"

enum { MOST_JOBS = 1024 };

struct context {
    struct tp_request request;
    struct tp_strings output_paths;
    int format;
    bool only_print;
    struct tp_arena failures;
};

/* One file cannot take two formats. */
static bool check_not_taken(struct context *context, const char *path, const struct tp_sink *sink,
                            struct tp_error *err)
{
    char *file = tp_replaced_path(path);
    bool ok = true;

    for (size_t i = 0; ok && file != NULL && i < context->request.destinations.count; i++) {
        const struct tp_destination *earlier = &context->request.destinations.items[i];
        char *other = earlier->path != NULL ? tp_replaced_path(earlier->path) : NULL;

        if (other != NULL && tp_equal(file, other) && earlier->sink != sink)
            ok = tp_fail_in(err, path, "this is the same file as the output %s", earlier->path);
        free(other);
    }
    free(file);
    return ok;
}

static bool add_destination(const struct tp_run *run, const char *path, struct tp_error *err)
{
    struct context *context = run->context;
    bool is_stdout = path == NULL || tp_equal(path, "-");
    const struct tp_sink *sink = is_stdout ? &tp_text_sink : tp_sink_for_path(path);

    if (context->format != 0)
        sink = tp_sinks[context->format - 1];
    else if (context->request.lists_needed)
        sink = &tp_text_sink;
    if (sink == NULL)
        return tp_fail_in(
            err, path,
            "its suffix names no output format; use one such as .html or .folded, or add --format");
    if (context->request.destinations.count > 0 &&
        (sink->need == TP_NEEDS_RAW) !=
            (context->request.destinations.items[0].sink->need == TP_NEEDS_RAW))
        return tp_fail(err, "AutoFDO and BOLT text need a run of their own, without other outputs");
    if (sink->need == TP_NEEDS_RAW && tp_asks_to_merge(&context->request))
        return tp_fail(err, "AutoFDO and BOLT text add the inputs up themselves; leave out "
                            "--merge and --aggregate");
    if (!is_stdout && !check_not_taken(context, path, sink, err))
        return false;
    TP_PUSH(&context->request.destinations, (struct tp_destination){is_stdout ? NULL : path, sink});
    return tp_check_not_an_input(run, path, err);
}

static bool configure(struct tp_run *run, struct tp_error *err)
{
    struct context *context = run->context;

    if (context->request.jobs < 1 || context->request.jobs > MOST_JOBS)
        return tp_fail(err, "--jobs takes a number from 1 to %d", MOST_JOBS);
    if (run->quiet)
        TP_PUSH(&context->request.common_flags, "--quiet");
    if (run->strict)
        TP_PUSH(&context->request.common_flags, "--strict");
    if (run->keep_going)
        TP_PUSH(&context->request.common_flags, "--keep-going");

    for (size_t i = 0; i < context->output_paths.count; i++) {
        if (!add_destination(run, context->output_paths.items[i], err))
            return false;
    }
    return context->output_paths.count > 0 || add_destination(run, NULL, err);
}

static void leave_out(const struct tp_run *run, const char *path, const struct tp_error *err)
{
    struct context *context = run->context;
    const char *failure =
        tp_arena_format(&context->failures, "%s: %s", run->tool->name, err->cause);

    tp_print_error(run->tool->name, err);
    TP_PUSH(&context->request.left_out, (struct tp_failed_input){path, failure});
}

/* Names every input that cannot be read, before any work is done. */
static bool recognise_inputs(const struct tp_run *run)
{
    struct context *context = run->context;

    for (size_t i = 0; i < run->inputs.count; i++) {
        struct tp_driver_input input;
        struct tp_error err = {0};

        if (tp_recognise_input(&input, run->inputs.items[i], &err)) {
            TP_PUSH(&context->request.inputs, input);
        } else {
            leave_out(run, input.path, &err);
            tp_driver_input_deinit(&input);
        }
    }
    if (context->request.left_out.count == 0)
        return true;
    return run->keep_going && !run->strict &&
           (context->request.inputs.count > 0 || !context->only_print);
}

static void warn_of_option(const struct tp_run *run, const char *name, const char *idle_for)
{
    char *text =
        tp_format("%s: warning: --%s does nothing for %s.\n", run->tool->name, name, idle_for);

    tp_print_to_stderr(text);
    free(text);
}

/* These are not errors, because a Makefile gives the same flags to inputs of every format. */
static void warn_of_idle_options(const struct tp_run *run, const struct tp_plan *plan)
{
    struct tp_option_specs specs = tp_options_of(NULL);

    for (size_t i = 0; i < specs.count; i++) {
        const struct tp_option_spec *spec = specs.items[i];

        if (spec != &tp_label_option && tp_is_given(plan->request, spec) &&
            !tp_plan_uses(plan, spec))
            warn_of_option(run, tp_driver_name_of(spec), "these inputs and outputs");
    }
    if (tp_plan_misses_labels(plan))
        warn_of_option(run, "label", "saved streams; add --merge");
    free(specs.items);
}

static int print_plan(const struct tp_run *run, const struct tp_plan *plan)
{
    struct tp_buffer text = {0};

    tp_append_plan(&text, plan);
    tp_append_byte(&text, '\n');
    return tp_print_only(run->tool, &text);
}

static int drive(const struct tp_run *run)
{
    struct context *context = run->context;
    struct tp_plan plan = {0};

    if (!recognise_inputs(run)) {
        if (!context->only_print)
            tp_pass_on_failure(&context->request);
        return TP_EXIT_FAILED;
    }
    if (context->only_print)
        context->request.left_out.count = 0; /* the printed command knows nothing of them */

    /* A sink that reads addresses has only the decoder before it, and a chain cannot be empty. */
    if (context->request.destinations.items[0].sink->need != TP_NEEDS_RAW)
        tp_shorten_saved_routes(context->request.inputs.items, context->request.inputs.count);
    tp_make_plan(&plan, &context->request);
    if (!run->quiet)
        warn_of_idle_options(run, &plan);

    int status = context->only_print ? print_plan(run, &plan) : tp_execute_plan(&plan);
    tp_plan_deinit(&plan);
    return status;
}

static char *describe(void)
{
    struct tp_buffer text = {0};

    tp_append_string(
        &text, "Recognises each input by its content, and runs the tools that turn it into the\n"
               "output. Several inputs are added together. An input can be:\n\n");
    for (const struct tp_format *const *input = tp_formats; *input != NULL; input++) {
        if (tp_is_readable(*input))
            tp_append_format(&text, "  %s\n", (*input)->name);
    }
    tp_append_string(&text, "\nThe suffix of each -o FILE picks its format:\n\n");
    for (const struct tp_sink *const *sink = tp_sinks; *sink != NULL; sink++)
        tp_append_format(&text, "  %-25s %s\n", (*sink)->suffixes, (*sink)->summary);
    tp_append_string(
        &text, "\nMost options are passed on to a tool, whose --help says more; -n shows which.\n");
    return tp_buffer_string(&text);
}

/* Returns "a|b|c", in the order of tp_sinks. */
static char *list_formats(void)
{
    struct tp_buffer text = {0};

    for (const struct tp_sink *const *sink = tp_sinks; *sink != NULL; sink++)
        tp_append_format(&text, "%s%s", text.size > 0 ? "|" : "", (*sink)->format);
    return tp_buffer_string(&text);
}

int main(int argc, char **argv)
{
    char *description = describe();
    char *formats = list_formats();
    const struct tp_option options[] = {
        {"output", "FILE", "write FILE, in the format that its suffix names (repeatable)", 'o',
         TP_FIELD(struct context, output_paths)},
        {"format", formats, "write this format, whatever the suffix",
         TP_FIELD(struct context, format)},
        {"dry-run", NULL, "print the pipeline as a shell command, and run nothing", 'n',
         TP_FIELD(struct context, only_print)},
        {"jobs", "N", "work on N inputs at a time", 'j', TP_FIELD(struct context, request.jobs)},
        {"totals", NULL, "in an output stream, keep only each stack's sums, which is much smaller",
         TP_FIELD(struct context, request.streams_totals)},
        {"list-needed", NULL, "list the files to copy in order to name frames on another machine",
         TP_FIELD(struct context, request.lists_needed)},
        {0},
    };
    const struct tp_tool tool = {
        .name = "tracepipe",
        .summary = "turn traces into profiles",
        .description = description,
        .example = "  tracepipe app.trace -o app.html\n"
                   "  perf record -g -o - ./server | tracepipe - -o server.html -o server.pb.gz\n",
        .options = options,
        .configure = configure,
    };
    struct context context = {.request = {.jobs = 1}};
    struct tp_run run = {.tool = &tool, .context = &context};
    struct tp_option *stage_options = tp_stage_options(NULL);
    const struct tp_option routed[] = {
        {.group = stage_options, .values = &context.request.options},
        {0},
    };

    signal(SIGPIPE, SIG_DFL);

    int status = tp_read_command_line(&run, routed, argc, argv);
    if (status == TP_GO_ON)
        status = drive(&run);

    for (size_t i = 0; i < context.request.inputs.count; i++)
        tp_driver_input_deinit(&context.request.inputs.items[i]);
    free(context.request.inputs.items);
    free(context.request.left_out.items);
    tp_arena_deinit(&context.failures);
    free(context.request.destinations.items);
    free(context.request.options.items);
    free(context.request.common_flags.items);
    free(run.inputs.items);
    free(run.side_inputs.items);
    tp_release_options(options, &context);
    free(stage_options);
    free(formats);
    free(description);
    return status;
}
