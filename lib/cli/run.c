#include "cli/run.h"

#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

#include "base/overwrite.h"
#include "base/sum.h"
#include "cli/command_line.h"
#include "cli/messages.h"
#include "stream/warning.h"

#define ANY_NUMBER UINT64_MAX

static const struct tp_cause failed_inputs = {
    .name = "failed_inputs",
    .severity = TP_WARNING,
    .message = "{#input} failed and {is|are} left out.",
};

static volatile sig_atomic_t interrupted;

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

static void before_read(void *context, bool may_block)
{
    struct tp_run *run = context;
    struct tp_error err = {0};

    if (may_block && run->channel != NULL)
        tp_channel_flush(run->channel);
    else if (may_block)
        fflush(run->output->file);

    /* Exit here if the output has failed: a tokenizer has no other way to be stopped, and a live
     * input may never end. */
    if (run->channel != NULL && !tp_channel_check(run->channel, &err)) {
        tp_print_error(run->tool->name, &err);
        exit(TP_EXIT_FAILED);
    }
    if (run->shows_progress && !run->quiet)
        tp_show_progress(run->tool->name, run->source);
}

struct tp_source *tp_run_open(struct tp_run *run, const char *path, bool shows_progress,
                              struct tp_error *err)
{
    struct tp_source *source = tp_source_open(path, err);

    if (source == NULL)
        return NULL;
    if (tp_source_is_live(source))
        tp_drain_on_interrupt();
    run->source = source;
    run->shows_progress = shows_progress || !tp_source_is_live(source);
    tp_source_before_read(source, before_read, run);
    return source;
}

const char *tp_run_fail(struct tp_run *run, const struct tp_error *err, bool silently)
{
    /* The input ended because Ctrl-C killed the stage before this one, so there is no error to
     * report. */
    if (tp_was_interrupted() && !run->keep_going)
        tp_die_of_signal(SIGINT);
    if (!silently)
        tp_print_error(run->tool->name, err);
    run->failure_count++;
    snprintf(run->last_failure, sizeof run->last_failure, "%s: %s", run->tool->name, err->cause);
    return run->last_failure;
}

void tp_run_write_failure(struct tp_run *run, const char *input, const char *failure)
{
    if (run->channel != NULL)
        tp_writer_close(tp_writer_open(run->channel, &(struct tp_header){.input = input}), NULL,
                        failure);
}

void tp_list_warnings(struct tp_run *run)
{
    run->lists_warnings = tp_shares_terminal(run->output->descriptor.fd);
}

static const struct tp_loss_counter *print_warnings(const struct tp_run *run, const char *input,
                                                    const struct tp_loss_counters *counters,
                                                    bool are_listed)
{
    const struct tp_loss_counter *first = NULL;

    for (size_t i = 0; i < counters->list.count; i++) {
        const struct tp_loss_counter *counter = &counters->list.items[i];

        if (counter->cause.severity != TP_WARNING)
            continue;
        if (run->strict || !(run->quiet || are_listed))
            tp_print_warning(run->tool->name, input, run->strict ? "--strict" : "warning", counter);
        if (first == NULL)
            first = counter;
    }
    return first;
}

const char *tp_run_settle(struct tp_run *run, const char *input, const struct tp_losses *losses,
                          struct tp_loss_counters *counters)
{
    struct tp_loss_counters own = {0};
    const char *failure = NULL;

    /* The earlier stages have printed their own warnings, so only --strict repeats them. */
    tp_loss_counters_add_losses(&own, run->tool->name, losses);
    tp_loss_counters_add_all(counters, &own);

    /* A tool's own losses belong to no stream, so they never reach the sink. */
    bool reach_sink = losses != &run->losses && run->channel != NULL;
    bool are_listed = run->lists_warnings || (reach_sink && getenv(TP_LISTED_VARIABLE) != NULL);
    const struct tp_loss_counter *warning =
        print_warnings(run, input, run->strict ? counters : &own, are_listed);

    if (warning != NULL && run->strict) {
        struct tp_error err = {0};
        char *message = tp_warning_message(warning);

        tp_error_set(&err, "--strict: %s", message);
        free(message);
        failure = tp_run_fail(run, &err, true);
    }
    tp_loss_counters_deinit(&own);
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
    run->output->staging_path = getenv(TP_STAGING_VARIABLE);
    if (mode->output == TP_WRITES_STREAMS)
        run->channel = tp_channel_create(run->output->descriptor.fd, run->output->name);
    return true;
}

/* Handles a run in which every input failed. A sink that writes streams may be one worker of a
 * larger job, so it passes the failure on, and the last sink decides the exit status. */
static bool give_up(struct tp_run *run, struct tp_error *err)
{
    tp_error_set(err, "every input failed");
    if (run->channel == NULL)
        return false;
    tp_run_write_failure(run, "", tp_run_fail(run, err, run->is_downstream));
    return true;
}

/* Returns false only for a failure that has not been reported yet. */
static bool finish_tool(struct tp_run *run, struct tp_error *err)
{
    size_t arrived = run->stream_count + run->failure_count;

    if (run->expected_streams != ANY_NUMBER && arrived != run->expected_streams)
        return tp_fail(err, "expected %" PRIu64 " input%s, but %zu arrived", run->expected_streams,
                       run->expected_streams == 1 ? "" : "s", arrived);
    if (run->is_sink && run->failure_count > 0) {
        struct tp_losses left_out = {0};

        if (run->stream_count == 0)
            return give_up(run, err);
        tp_lose(&left_out, &failed_inputs, run->failure_count);
        tp_run_settle(run, "", &left_out, &run->counters);
        tp_losses_deinit(&left_out);
    }

    /* A sink's sums can overflow before and during `finish`, so they are checked twice. Other tools
     * check theirs at the end of each stream. */
    if (run->is_sink && !tp_check_sums(err))
        return false;
    if (run->tool->finish != NULL && !run->tool->finish(run, err))
        return false;
    if (run->is_sink && !tp_check_sums(err))
        return false;
    if (!tp_check_nothing_read_is_replaced(err))
        return false;

    struct tp_loss_counters own = {0};
    const char *failure = tp_run_settle(run, "", &run->losses, &own);

    if (failure != NULL)
        tp_run_write_failure(run, "", failure);
    tp_loss_counters_deinit(&own);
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
        ok = finish_tool(run, &err);
    if (!ok)
        tp_run_write_failure(run, err.file, tp_run_fail(run, &err, false));
    return ok && !has_failed(run);
}

static int execute(struct tp_run *run, const struct tp_mode *mode)
{
    struct tp_error err = {0};

    if (!tp_check_not_an_input(run, run->output_path, &err))
        return tp_fail_usage(run->tool, &err);
    if (!open_output(run, mode, &err)) {
        tp_print_error(run->tool->name, &err);
        return TP_EXIT_FAILED;
    }
    if (mode->output != TP_WRITES_TEXT && isatty(run->output->descriptor.fd)) {
        tp_error_set(&err, "the output is binary and this is a terminal: use -o FILE or a pipe");
        return tp_fail_usage(run->tool, &err);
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

int tp_run_tool(const struct tp_tool *tool, void *context, const struct tp_mode *mode, int argc,
                char **argv)
{
    struct tp_run run = {
        .tool = tool, .context = context, .is_sink = mode->is_sink, .expected_streams = ANY_NUMBER};
    const struct tp_option common[] = {
        {"output", "FILE", "write to FILE, which is replaced only on success", 'o',
         TP_FIELD(struct tp_run, output_path)},
        {.group = mode->options},
        {0},
    };

    signal(SIGPIPE, SIG_DFL); /* a closed pipe ends a tool quietly, whatever its parent set */
    run.is_downstream = getenv(TP_DOWNSTREAM_VARIABLE) != NULL;

    int status = tp_read_command_line(&run, common, argc, argv);
    if (status == TP_GO_ON)
        status = execute(&run, mode);

    if (tool->cleanup != NULL)
        tool->cleanup(&run);
    tp_channel_destroy(run.channel);
    tp_output_abandon(run.output);
    tp_losses_deinit(&run.losses);
    tp_loss_counters_deinit(&run.counters);
    tp_release_options(tool->options, context);
    tp_release_options(common, &run);
    free(run.inputs.items);
    free(run.side_inputs.items);
    return status;
}
