#include "driver/execute.h"

#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/limits.h"
#include "base/output.h"
#include "base/overwrite.h"
#include "base/platform.h"
#include "cli/interrupt.h"
#include "cli/messages.h"
#include "cli/tool.h"
#include "driver/process.h"

#define DRIVER "tracepipe"
#define COPY_SIZE (256 * TP_KIB)

/* Numbers beside those of the plan's chains. The child that lists the inputs left out writes to the
 * trunk, and so counts as a chain. */
#define NO_CHAIN SIZE_MAX
#define LEFT_OUT_CHAIN (SIZE_MAX - 1)

enum { READ_END, WRITE_END };

struct child {
    pid_t pid;
    const char *name;
    size_t chain;
    bool streams_to_stdout;
    bool is_one_of_several_sinks;
    bool is_dispensable; /* it is one of several sinks, and replaces no file */
};

struct execution {
    const struct tp_plan *plan;
    TP_VEC(struct child) children; /* those that have not ended */
    size_t started_chains;
    size_t running_chains;

    /* Where the chains write. It stays open until all have succeeded, so that no sink takes the end
     * of its input for the end of the job. */
    int trunk;

    /* Likewise for the pipes to several sinks, until the `copier` has succeeded. */
    TP_VEC(int) branches;
    pid_t copier;

    /* The files that several sinks replace, which wait until all of those have succeeded. */
    TP_VEC(struct tp_output *) staged;
    bool some_sink_has_finished;

    bool stopping;
    bool output_closed;
    bool stream_has_ended; /* the sink that streams to stdout has written its own status */
    int status;
    int fatal_signal;
    struct tp_error error;
};

static void close_if_open(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

static void close_branches(struct execution *execution)
{
    while (execution->branches.count > 0)
        close(execution->branches.items[--execution->branches.count]);
}

/* Starting the children */

static bool adopt(struct execution *execution, pid_t pid, const char *name, size_t chain)
{
    if (pid > 0)
        TP_PUSH(&execution->children, (struct child){.pid = pid, .name = name, .chain = chain});
    return pid > 0;
}

/* Drops each output whose reader has gone, and returns how many are left. */
static size_t write_to_each(int *outputs, size_t count, struct tp_cursor bytes)
{
    size_t kept = 0;

    for (size_t i = 0; i < count; i++) {
        if (tp_write_all(outputs[i], bytes.next, bytes.left))
            outputs[kept++] = outputs[i];
    }
    return kept;
}

/* In a child of the driver: copies `start` and then `input` to each output. A reader that fails
 * says why itself. */
static _Noreturn void copy_and_exit(struct tp_cursor start, int input, int *outputs, size_t count)
{
    uint8_t *buffer = tp_alloc(COPY_SIZE, 1);
    struct tp_cursor bytes = start;
    struct tp_error err = {0};
    ssize_t got = 1;

    signal(SIGPIPE, SIG_IGN);
    tp_drain_on_interrupt();
    tp_enlarge_pipe(input);
    while (got > 0) {
        count = write_to_each(outputs, count, bytes);
        if (count == 0)
            tp_die_of_signal(SIGPIPE);
        got = tp_read_some(input, buffer, COPY_SIZE);
        bytes = tp_cursor_over(buffer, (size_t)TP_MAX(got, 0));
    }
    if (got < 0) {
        tp_error_set_errno(&err, "", "cannot read the input");
        tp_print_error(DRIVER, &err);
    }
    _exit(got == 0 ? TP_EXIT_OK : TP_EXIT_FAILED);
}

/* Starts a command that reads *input, and closes that. If `output` is -1, the command writes to a
 * new pipe, whose other end is left in *input for the next stage. */
static bool start_stage(struct execution *execution, const struct tp_command *command, int *input,
                        int output, bool downstream, size_t chain)
{
    int next[2] = {-1, -1};
    bool ok = output >= 0 || tp_open_pipe(next, &execution->error);

    if (ok) {
        pid_t pid = tp_start_tool(&command->words, *input, output >= 0 ? output : next[WRITE_END],
                                  downstream, &execution->error);

        ok = adopt(execution, pid, command->words.items[0], chain);
    }
    if (ok)
        TP_LAST(&execution->children).streams_to_stdout = command->streams_to_stdout;
    close_if_open(input);
    close_if_open(&next[WRITE_END]);
    *input = next[READ_END];
    return ok;
}

/* Gives the first stage the whole of a pipe, of which the driver has read the start. */
static bool start_feeder(struct execution *execution, const struct tp_driver_input *piped,
                         int *input, size_t chain)
{
    int ends[2];

    if (!tp_open_pipe(ends, &execution->error))
        return false;

    pid_t pid = tp_fork(&execution->error);
    if (pid == 0) {
        close(execution->trunk);
        close(ends[READ_END]);
        copy_and_exit(tp_cursor_over(piped->start.bytes, piped->start.size), piped->pipe,
                      &ends[WRITE_END], 1);
    }
    close(ends[WRITE_END]);
    *input = ends[READ_END];
    return adopt(execution, pid, "the reading of the piped input", chain);
}

static bool start_chain(struct execution *execution)
{
    size_t number = execution->started_chains++;
    const struct tp_chain *chain = &execution->plan->chains.items[number];
    int input = -1;
    bool ok = chain->piped == NULL || start_feeder(execution, chain->piped, &input, number);

    execution->running_chains++;
    for (size_t i = 0; ok && i < chain->commands.count; i++) {
        int output = i + 1 == chain->commands.count ? execution->trunk : -1;

        ok = start_stage(execution, &chain->commands.items[i], &input, output, i > 0, number);
    }
    close_if_open(&input);
    return ok;
}

/* A child does the writing, which can block, or find the pipe closed. */
static bool start_telling_of_left_out(struct execution *execution)
{
    const struct tp_request *request = execution->plan->request;

    if (request->left_out.count == 0)
        return true;

    pid_t pid = tp_fork(&execution->error);
    if (pid == 0) {
        bool ok = tp_write_failed_inputs(execution->trunk, request->left_out.items,
                                         request->left_out.count);

        _exit(ok ? TP_EXIT_OK : TP_EXIT_FAILED);
    }
    execution->running_chains++;
    return adopt(execution, pid, "the listing of the inputs left out", LEFT_OUT_CHAIN);
}

/* Tells the next child where its result is to wait, if it replaces a file. */
static bool stage_output(struct execution *execution, const char *path)
{
    char *replaced = path != NULL ? tp_replaced_path(path) : NULL;

    if (replaced == NULL)
        return true;
    free(replaced);

    struct tp_output *output = tp_output_open(path, &execution->error);

    if (output == NULL)
        return false;
    TP_PUSH(&execution->staged, output);
    if (output->temporary_path == NULL)
        return true;
    unlink(output->temporary_path); /* only its name is needed, and SIGKILL would leave it behind */
    if (setenv(TP_STAGING_VARIABLE, output->temporary_path, true) != 0)
        tp_out_of_memory();
    return true;
}

static bool start_several_sinks(struct execution *execution, int *input)
{
    const struct tp_commands *sinks = &execution->plan->sinks;
    int ends[2];

    for (size_t i = 0; i < sinks->count; i++) {
        size_t staged_before = execution->staged.count;

        if (!stage_output(execution, execution->plan->request->destinations.items[i].path) ||
            !tp_open_pipe(ends, &execution->error))
            return false;
        TP_PUSH(&execution->branches, ends[WRITE_END]);
        if (!start_stage(execution, &sinks->items[i], &ends[READ_END], STDOUT_FILENO, true,
                         NO_CHAIN))
            return false;
        unsetenv(TP_STAGING_VARIABLE);
        TP_LAST(&execution->children).is_one_of_several_sinks = true;
        TP_LAST(&execution->children).is_dispensable = execution->staged.count == staged_before;
    }
    execution->copier = tp_fork(&execution->error);
    if (execution->copier == 0) {
        close(execution->trunk);
        copy_and_exit(tp_cursor_over("", 0), *input, execution->branches.items, sinks->count);
    }
    return adopt(execution, execution->copier, "the copying to several outputs", NO_CHAIN);
}

static bool start_sinks(struct execution *execution)
{
    const struct tp_plan *plan = execution->plan;
    int ends[2];

    if (!tp_open_pipe(ends, &execution->error))
        return false;
    execution->trunk = ends[WRITE_END];

    int input = ends[READ_END];
    bool ok = plan->merging.count == 0 ||
              start_stage(execution, &plan->merging.items[0], &input, -1, true, NO_CHAIN);

    if (ok && plan->sinks.count == 1)
        ok = start_stage(execution, &plan->sinks.items[0], &input, STDOUT_FILENO, true, NO_CHAIN);
    else if (ok)
        ok = start_several_sinks(execution, &input);
    close_if_open(&input);
    return ok;
}

/* Watching them end */

static void signal_children(const struct execution *execution, int signal_number)
{
    for (size_t i = 0; i < execution->children.count; i++)
        kill(execution->children.items[i].pid, signal_number);
}

/* All are suspended before any ends. A stage that outlived its writer would take that for the end
 * of its input, and warn that it was cut short. */
static void stop(struct execution *execution)
{
    execution->stopping = true;
    signal_children(execution, SIGSTOP);
    signal_children(execution, TP_STOP_SIGNAL);
    signal_children(execution, SIGCONT);
}

static void report_death(struct execution *execution, const struct child *child, int signal_number)
{
    bool was_stopped = execution->stopping && signal_number == TP_STOP_SIGNAL;
    struct tp_error err = {0};

    execution->output_closed |= signal_number == SIGPIPE;
    if (execution->fatal_signal != 0 || was_stopped || signal_number == SIGPIPE)
        return;
    tp_error_set(&err, "%s was killed by signal %d (%s)", child->name, signal_number,
                 strsignal(signal_number));
    tp_print_error(DRIVER, &err);
    execution->status = TP_MAX(execution->status, TP_EXIT_FAILED);
}

static void on_child_ended(struct execution *execution, size_t index, int wait_status)
{
    struct child child = execution->children.items[index];
    bool chain_goes_on = false;

    execution->children.items[index] = execution->children.items[--execution->children.count];
    for (size_t i = 0; i < execution->children.count; i++)
        chain_goes_on |= execution->children.items[i].chain == child.chain;
    if (child.chain != NO_CHAIN && !chain_goes_on)
        execution->running_chains--;

    if (WIFSIGNALED(wait_status))
        report_death(execution, &child, WTERMSIG(wait_status));
    else
        execution->status = TP_MAX(execution->status, WEXITSTATUS(wait_status));
    if (child.streams_to_stdout && WIFEXITED(wait_status))
        execution->stream_has_ended = WEXITSTATUS(wait_status) <= TP_EXIT_FAILED;
    if (child.pid == execution->copier && wait_status == 0)
        close_branches(execution);
    execution->some_sink_has_finished |= child.is_one_of_several_sinks && wait_status == 0;

    /* A reader that has seen enough of one output takes nothing from the others. */
    bool is_dismissed =
        child.is_dispensable && WIFSIGNALED(wait_status) && WTERMSIG(wait_status) == SIGPIPE;

    if (wait_status != 0 && !is_dismissed && !execution->stopping)
        stop(execution);
}

static void reap(struct execution *execution)
{
    int wait_status;
    pid_t pid;

    while ((pid = waitpid(-1, &wait_status, WNOHANG)) > 0) {
        for (size_t i = 0; i < execution->children.count; i++) {
            if (execution->children.items[i].pid == pid) {
                on_child_ended(execution, i, wait_status);
                break;
            }
        }
    }
}

static void fail_to_start(struct execution *execution)
{
    tp_print_error(DRIVER, &execution->error);
    execution->status = TP_EXIT_FAILED;
    stop(execution);
}

/* Starts as many chains as --jobs allows, and closes the trunk after the last has succeeded. */
static void advance(struct execution *execution)
{
    const struct tp_plan *plan = execution->plan;

    while (!execution->stopping && execution->started_chains < plan->chains.count &&
           execution->running_chains < plan->request->jobs) {
        if (!start_chain(execution))
            fail_to_start(execution);
    }
    if (!execution->stopping && execution->running_chains == 0)
        close_if_open(&execution->trunk);
}

static sigset_t block_awaited_signals(void)
{
    static const int fatal[] = {SIGHUP, SIGINT, SIGTERM};
    sigset_t awaited;

    signal(SIGCHLD, SIG_DFL); /* if it were ignored, there would be no statuses */
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    for (size_t i = 0; i < TP_COUNT_OF(fatal); i++) {
        struct sigaction current;

        if (sigaction(fatal[i], NULL, &current) == 0 && current.sa_handler != SIG_IGN)
            sigaddset(&awaited, fatal[i]);
    }
    sigprocmask(SIG_BLOCK, &awaited, NULL);
    return awaited;
}

static bool has_piped_input(const struct tp_plan *plan)
{
    for (size_t i = 0; i < plan->chains.count; i++) {
        if (plan->chains.items[i].piped != NULL)
            return true;
    }
    return false;
}

void tp_pass_on_failure(const struct tp_request *request)
{
    struct tp_failed_input job = {.path = "", .failure = DRIVER ": the job failed"};

    if (!tp_streams_to_stdout(request) || isatty(STDOUT_FILENO))
        return;
    signal(SIGPIPE, SIG_IGN); /* the status is to tell of the first failure */
    if (request->left_out.count > 0)
        tp_write_failed_inputs(STDOUT_FILENO, request->left_out.items, request->left_out.count);
    else
        tp_write_failed_inputs(STDOUT_FILENO, &job, 1);
}

static void announce_outputs(const struct tp_request *request)
{
    for (size_t i = 0; i < request->destinations.count; i++) {
        if (request->destinations.items[i].path != NULL)
            tp_announce_replaced_path(request->destinations.items[i].path);
    }
}

static void settle_outputs(struct execution *execution)
{
    for (size_t i = 0; i < execution->staged.count; i++) {
        struct tp_output *output = execution->staged.items[i];

        if (execution->stopping || execution->status != TP_EXIT_OK) {
            tp_output_abandon(output);
        } else if (!tp_output_commit(output, &execution->error)) {
            tp_print_error(DRIVER, &execution->error);
            execution->status = TP_EXIT_FAILED;
        }
    }
    free(execution->staged.items);
}

int tp_execute_plan(const struct tp_plan *plan)
{
    struct execution execution = {.plan = plan, .trunk = -1};
    sigset_t awaited = block_awaited_signals();
    bool drains = has_piped_input(plan) && !tp_was_interrupted();

    announce_outputs(plan->request);

    /* Or the first SIGINT would kill a stage that reads a file, or is still loading one. */
    if (has_piped_input(plan))
        tp_shield_children_from_interrupt();
    if (!start_sinks(&execution) || !start_telling_of_left_out(&execution))
        fail_to_start(&execution);
    for (advance(&execution); execution.children.count > 0; advance(&execution)) {
        int signal_number = SIGCHLD;

        sigwait(&awaited, &signal_number);
        if (signal_number == SIGINT && drains) {
            drains = false;
        } else if (signal_number != SIGCHLD) {
            execution.fatal_signal = signal_number;
            stop(&execution);
        }
        reap(&execution);
    }
    close_if_open(&execution.trunk);
    close_branches(&execution);
    free(execution.branches.items);
    free(execution.children.items);
    settle_outputs(&execution);

    bool has_result = execution.some_sink_has_finished && !execution.stopping;

    if (execution.fatal_signal != 0)
        tp_die_of_signal(execution.fatal_signal);
    if (execution.status == TP_EXIT_OK && execution.output_closed && !has_result)
        tp_die_of_signal(SIGPIPE);
    if (execution.stopping && !execution.stream_has_ended)
        tp_pass_on_failure(plan->request);
    return execution.status == TP_EXIT_OK && execution.stopping ? TP_EXIT_FAILED : execution.status;
}
