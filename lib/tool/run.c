#include "tool/run.h"

#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "tool/messages.h"

static const struct tp_cause failed_inputs = {
    .name = "failed_inputs",
    .severity = TP_WARNING,
    .message = "inputs that failed and are left out",
};

static volatile sig_atomic_t interrupted;

struct tp_strings tp_labels;

static bool add_label(const struct tp_option *option, const char *label, struct tp_error *err)
{
    if (label[0] == '=' || strchr(label, '=') == NULL)
        return tp_fail(err, "--label takes KEY=VALUE, not '%s'", label);
    TP_PUSH(option->list, label);
    return true;
}

const struct tp_option tp_label_options[] = {
    {"label", "KEY=VALUE", "label the input, for filters, grouping and exports (repeatable)",
     .parse = add_label, .list = &tp_labels},
    {0},
};

int tp_print_only(const struct tp_tool *tool, const char *text)
{
    struct tp_error err = {0};

    if (tp_write_all(STDOUT_FILENO, text, strlen(text)))
        return TP_EXIT_OK;
    tp_error_set_errno(&err, "stdout", "cannot write");
    tp_print_error(tool->name, &err);
    return TP_EXIT_FAILED;
}

static void append_help(struct tp_buffer *text, const struct tp_tool *tool,
                        const struct tp_option *options)
{
    tp_append_format(text, "%s - %s\n\n", tool->name, tool->summary);
    tp_append_format(text, "Usage: %s [OPTIONS] %s\n\n", tool->name,
                     tool->operands != NULL ? tool->operands : "[FILE...]");
    if (tool->description != NULL)
        tp_append_format(text, "%s\n", tool->description);
    tp_append_string(text, "Options:\n");
    tp_append_options(text, options);
    tp_append_format(text, "\nExample:\n%s", tool->example);
}

static int print_about(const struct tp_tool *tool, const struct tp_option *options, bool help)
{
    struct tp_buffer text = {0};

    if (help)
        append_help(&text, tool, options);
    else
        tp_append_format(&text, "%s %s\n", tool->name, TP_VERSION);

    int status = tp_print_only(tool, tp_buffer_string(&text));
    tp_buffer_deinit(&text);
    return status;
}

static int fail_usage(const struct tp_tool *tool, struct tp_error *err)
{
    size_t used = strlen(err->cause);

    snprintf(err->cause + used, sizeof err->cause - used, "; see %s --help", tool->name);
    tp_print_error(tool->name, err);
    return TP_EXIT_USAGE;
}

int tp_read_command_line(struct tp_run *run, const struct tp_option *common, int argc, char **argv)
{
    static const struct tp_option none[] = {{0}};
    const struct tp_tool *tool = run->tool;
    struct tp_error err = {0};
    bool help = false;
    bool version = false;
    const struct tp_option options[] = {
        {.group = tool->options != NULL ? tool->options : none},
        {.group = common},
        {"keep-going", NULL, "leave out an input that fails, with a warning, and succeed",
         .flag = &run->keep_going},
        {"strict", NULL, "fail on any loss that would be a warning", .flag = &run->strict},
        {"quiet", NULL, "show no warnings or progress", 'q', .flag = &run->quiet},
        {"help", NULL, "show this help", 'h', .flag = &help},
        {"version", NULL, "show the version", .flag = &version},
        {0},
    };

    tp_reserve_standard_descriptors();
    if (!tp_parse_options(options, argc, argv, &run->inputs, &run->side_inputs, &err))
        return fail_usage(tool, &err);
    if (help || version)
        return print_about(tool, options, help);
    if (tool->configure != NULL && !tool->configure(run, &err))
        return fail_usage(tool, &err);
    if (run->inputs.count == 0) {
        if (isatty(STDIN_FILENO)) {
            tp_error_set(&err, "no input: name a file, or pipe one in");
            return fail_usage(tool, &err);
        }
        TP_PUSH(&run->inputs, "-");
    }
    return -1;
}

/* Returns the one of `paths` that names this file, or NULL. */
static const char *find_file(const struct tp_strings *paths, const struct stat *file)
{
    for (size_t i = 0; i < paths->count; i++) {
        const char *path = paths->items[i];
        struct stat status;
        int result = tp_equal(path, "-") ? fstat(STDIN_FILENO, &status) : stat(path, &status);

        if (result == 0 && status.st_dev == file->st_dev && status.st_ino == file->st_ino)
            return path;
    }
    return NULL;
}

bool tp_check_not_an_input(const struct tp_run *run, const char *output, struct tp_error *err)
{
    const struct tp_strings only_stdin = {.items = (const char *[]){"-"}, .count = 1};
    bool is_stdout = output == NULL || tp_equal(output, "-");
    struct stat target;

    if ((is_stdout ? fstat(STDOUT_FILENO, &target) : stat(output, &target)) != 0 ||
        !S_ISREG(target.st_mode))
        return true;

    const char *input = find_file(run->inputs.count > 0 ? &run->inputs : &only_stdin, &target);

    if (input == NULL)
        input = find_file(&run->side_inputs, &target);
    return input == NULL || tp_fail_in(err, is_stdout ? input : output,
                                       "the output is also an input; name another file");
}

static void on_interrupt(int signal_number)
{
    if (interrupted)
        tp_die_of_signal(signal_number);
    interrupted = 1;
}

void tp_drain_on_interrupt(void)
{
    struct sigaction drain = {.sa_handler = on_interrupt, .sa_flags = SA_RESTART};
    struct sigaction current;

    if (sigaction(SIGINT, NULL, &current) == 0 && current.sa_handler != SIG_IGN)
        sigaction(SIGINT, &drain, NULL);
}

bool tp_was_interrupted(void)
{
    return interrupted != 0;
}

static struct {
    struct tp_run *run;
    struct tp_source *source;
    bool shows_progress;
} watched;

static void before_read(void *context TP_UNUSED, bool may_block)
{
    struct tp_run *run = watched.run;
    struct tp_error err = {0};

    if (may_block && run->channel != NULL)
        tp_channel_flush(run->channel);
    else if (may_block)
        fflush(run->output->file);

    /* A tokenizer cannot be told to stop, and its input may never end. */
    if (run->channel != NULL && !tp_channel_check(run->channel, &err)) {
        tp_print_error(run->tool->name, &err);
        exit(TP_EXIT_FAILED);
    }
    if (watched.shows_progress && !run->quiet)
        tp_show_progress(run->tool->name, watched.source);
}

struct tp_source *tp_run_open(struct tp_run *run, const char *path, bool shows_progress,
                              struct tp_error *err)
{
    struct tp_source *source = tp_source_open(path, err);

    if (source == NULL)
        return NULL;
    if (tp_source_is_live(source))
        tp_drain_on_interrupt();
    watched.run = run;
    watched.source = source;
    watched.shows_progress = shows_progress || !tp_source_is_live(source);
    tp_source_before_read(source, before_read, NULL);
    return source;
}

const char *tp_run_fail(struct tp_run *run, const struct tp_error *err, bool silently)
{
    static char summary[sizeof err->cause + 64];

    if (interrupted && !run->keep_going) /* the stage before this one was not live, and died */
        tp_die_of_signal(SIGINT);
    if (!silently)
        tp_print_error(run->tool->name, err);
    run->failure_count++;
    snprintf(summary, sizeof summary, "%s: %s", run->tool->name, err->cause);
    return summary;
}

void tp_run_write_failure(struct tp_run *run, const char *input, const char *failure)
{
    if (run->channel != NULL)
        tp_writer_close(tp_writer_open(run->channel, &(struct tp_header){.input = input}), NULL,
                        failure);
}

static const struct tp_tally *print_warnings(const struct tp_run *run, const char *input,
                                             const struct tp_tallies *tallies)
{
    const struct tp_tally *first = NULL;

    for (size_t i = 0; i < tallies->list.count; i++) {
        const struct tp_tally *tally = &tallies->list.items[i];

        if (tally->cause.severity != TP_WARNING)
            continue;
        if (run->strict || !run->quiet)
            tp_print_tally(run->tool->name, input, run->strict ? "--strict" : "warning", tally);
        if (first == NULL)
            first = tally;
    }
    return first;
}

const char *tp_run_settle(struct tp_run *run, const char *input, const struct tp_losses *losses,
                          struct tp_tallies *tallies)
{
    struct tp_tallies own = {0};
    const char *failure = NULL;

    /* The earlier stages have warned of theirs, which only --strict brings up again. */
    tp_tallies_add_losses(&own, run->tool->name, losses);
    tp_tallies_add_all(tallies, &own);

    const struct tp_tally *warning = print_warnings(run, input, run->strict ? tallies : &own);
    if (warning != NULL && run->strict) {
        struct tp_error err = {0};

        tp_error_set(&err, "--strict: %s", warning->cause.message);
        failure = tp_run_fail(run, &err, true);
    }
    tp_tallies_deinit(&own);
    return failure;
}

static bool has_failed(const struct tp_run *run)
{
    return run->failure_count > 0 && (!run->keep_going || run->strict);
}

bool tp_run_is_over(struct tp_run *run)
{
    return run->is_sink && (has_failed(run) || ferror(run->output->file));
}

static bool open_output(struct tp_run *run, const struct tp_mode *mode, struct tp_error *err)
{
    run->output = tp_output_open(run->output_path, err);
    if (run->output == NULL)
        return false;
    if (mode->output == TP_WRITES_STREAMS)
        run->channel = tp_channel_create(run->output->descriptor.fd, run->output->name);
    return true;
}

/* Under --keep-going, a sink that writes streams may be one share of a larger job. So it passes the
 * failure on, as a filter does, for the last sink to judge. */
static bool give_up(struct tp_run *run, struct tp_error *err)
{
    tp_error_set(err, "every input failed");
    if (run->channel == NULL)
        return false;
    tp_run_write_failure(run, "", tp_run_fail(run, err, run->is_downstream));
    return true;
}

/* Fails on what has not been reported yet. */
static bool finish_tool(struct tp_run *run, const struct tp_mode *mode, struct tp_error *err)
{
    if (mode->check != NULL && !mode->check(run, err))
        return false;
    if (run->is_sink && run->failure_count > 0) {
        struct tp_losses left_out = {0};

        if (run->stream_count == 0)
            return give_up(run, err);
        tp_lose(&left_out, &failed_inputs, run->failure_count);
        tp_run_settle(run, "", &left_out, &run->tallies);
        tp_losses_deinit(&left_out);
    }
    if (run->tool->finish != NULL && !run->tool->finish(run, err))
        return false;

    struct tp_tallies own = {0};
    const char *failure = tp_run_settle(run, "", &run->losses, &own);

    if (failure != NULL)
        tp_run_write_failure(run, "", failure);
    tp_tallies_deinit(&own);
    return true;
}

static bool work(struct tp_run *run, const struct tp_mode *mode)
{
    struct tp_error err = {0};
    bool ok = run->tool->start == NULL || run->tool->start(run, &err);

    for (size_t i = 0; ok && i < run->inputs.count && !tp_run_is_over(run); i++)
        mode->read(run, mode->context, i);
    tp_clear_progress();
    if (ok && !has_failed(run))
        ok = finish_tool(run, mode, &err);
    if (!ok)
        tp_run_write_failure(run, err.file, tp_run_fail(run, &err, false));
    return ok && !has_failed(run);
}

static int execute(struct tp_run *run, const struct tp_mode *mode)
{
    struct tp_error err = {0};

    if (!tp_check_not_an_input(run, run->output_path, &err))
        return fail_usage(run->tool, &err);
    if (!open_output(run, mode, &err)) {
        tp_print_error(run->tool->name, &err);
        return TP_EXIT_FAILED;
    }
    if (mode->output != TP_WRITES_TEXT && isatty(run->output->descriptor.fd)) {
        tp_error_set(&err, "the output is binary and this is a terminal: use -o FILE or a pipe");
        return fail_usage(run->tool, &err);
    }

    bool ok = work(run, mode);
    bool written = true;

    if (run->channel != NULL) {
        tp_channel_finish(run->channel);
        written = tp_channel_check(run->channel, &err);
    }
    if (ok && written) {
        written = tp_output_commit(run->output, &err);
        run->output = NULL;
    }
    if (!written)
        tp_print_error(run->tool->name, &err);
    return ok && written ? run->exit_status : TP_EXIT_FAILED;
}

int tp_run_tool(const struct tp_tool *tool, const struct tp_mode *mode, int argc, char **argv)
{
    static struct tp_run run; /* a tool's cleanup may still point at it */
    const struct tp_option common[] = {
        {"output", "FILE", "write to FILE, which is replaced only on success", 'o',
         .text = &run.output_path},
        {.group = mode->options},
        {0},
    };

    signal(SIGPIPE, SIG_DFL); /* a closed pipe ends a tool quietly, whatever its parent set */
    run = (struct tp_run){.tool = tool, .is_sink = mode->is_sink};
    run.is_downstream = getenv(TP_DOWNSTREAM_VARIABLE) != NULL;

    int status = tp_read_command_line(&run, common, argc, argv);
    if (status < 0)
        status = execute(&run, mode);

    if (tool->cleanup != NULL)
        tool->cleanup();
    tp_channel_destroy(run.channel);
    tp_output_abandon(run.output);
    tp_losses_deinit(&run.losses);
    tp_tallies_deinit(&run.tallies);
    tp_release_options(tool->options);
    tp_release_options(common);
    free(run.inputs.items);
    free(run.side_inputs.items);
    return status;
}
