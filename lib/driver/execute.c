#include "driver/execute.h"

#include <sys/wait.h>
#include <unistd.h>

#include "base/output.h"
#include "base/overwrite.h"
#include "cli/messages.h"
#include "cli/run.h"
#include "driver/process.h"
#include "driver/relay.h"

#define DRIVER "tracepipe"

#define NO_JOB SIZE_MAX

/* Each job takes two descriptors here, and a process may often have only 1,024. */
enum { MOST_RUNNING_JOBS = 256 };

enum { READ_END, WRITE_END };

struct child {
    pid_t pid;
    const char *name;
    size_t job; /* NO_JOB for a child that is not part of a chain */
    bool streams_to_stdout;
    bool is_one_of_several_sinks;
    bool is_dispensable; /* it is one of several sinks, and replaces no file */
};

struct descriptors {
    int *items;
    size_t count;
    size_t capacity;
};

struct execution {
    const struct tp_plan *plan;
    const char *listing_tool; /* the sink that will show the warnings on the terminal, or NULL */
    TP_VEC(struct child) children; /* those that have not ended */
    size_t started_chains;

    /* Each job runs one chain at a time, into a pipe of its own. These stay open until every chain
     * has succeeded, so that no sink writes a result from part of the input. */
    size_t job_count;
    struct descriptors job_pipes;

    /* With several jobs, the `joiner` copies from their pipes to the sinks' pipe. With several
     * sinks, the `copier` copies from there to the pipe of each. The pipes that they write stay
     * open until they have succeeded. */
    pid_t joiner;
    struct descriptors joined;
    pid_t copier;
    struct descriptors branches;
    pid_t printer; /* of the sinks' messages; it is never stopped, so that it can print an error */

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

static void close_all(struct descriptors *descriptors)
{
    for (size_t i = 0; i < descriptors->count; i++)
        close(descriptors->items[i]);
    free(descriptors->items);
    *descriptors = (struct descriptors){0};
}

/* Keeps the writing end of a new pipe in `kept`, and gives the other end. */
static bool add_pipe(struct execution *execution, struct descriptors *kept, int *read_end)
{
    int ends[2];

    if (!tp_open_pipe(ends, &execution->error))
        return false;
    TP_PUSH(kept, ends[WRITE_END]);
    *read_end = ends[READ_END];
    return true;
}

static bool is_busy(const struct execution *execution, size_t job)
{
    for (size_t i = 0; i < execution->children.count; i++) {
        if (execution->children.items[i].job == job)
            return true;
    }
    return false;
}

/* Starting the children */

/* Returns `pid`, which may be any result of fork(). */
static pid_t adopt(struct execution *execution, pid_t pid, const char *name, size_t job)
{
    if (pid > 0)
        TP_PUSH(&execution->children, (struct child){.pid = pid, .name = name, .job = job});
    return pid;
}

static pid_t fork_helper(struct execution *execution, const char *name, size_t job)
{
    return adopt(execution, tp_fork(&execution->error), name, job);
}

static const char *listing_tool(const struct tp_plan *plan)
{
    const struct tp_request *request = plan->request;

    for (size_t i = 0; i < request->destinations.count && !request->lists_needed; i++) {
        const struct tp_destination *destination = &request->destinations.items[i];

        if (destination->sink->lists_warnings && destination->path == NULL &&
            tp_shares_terminal(STDOUT_FILENO))
            return destination->sink->tool;
    }
    return NULL;
}

/* Starts a command that reads *input, and closes that. If `output` is -1, the command writes to a
 * new pipe, whose other end is left in *input for the next stage. */
static bool start_stage(struct execution *execution, const struct tp_command *command, int *input,
                        int output, struct tp_setting setting, size_t job)
{
    int next[2] = {-1, -1};
    bool ok = output >= 0 || tp_open_pipe(next, &execution->error);

    if (ok) {
        pid_t pid = tp_start_tool(&command->words, *input, output >= 0 ? output : next[WRITE_END],
                                  setting, &execution->error);

        ok = adopt(execution, pid, command->words.items[0], job) > 0;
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
                         int *input, size_t job)
{
    int ends[2];

    if (!tp_open_pipe(ends, &execution->error))
        return false;

    pid_t pid = fork_helper(execution, "the reading of the piped input", job);

    if (pid == 0) {
        close(ends[READ_END]);
        tp_copy_and_exit(tp_cursor_over(piped->start.bytes, piped->start.size), piped->pipe,
                         &ends[WRITE_END], 1);
    }
    close(ends[WRITE_END]);
    *input = ends[READ_END];
    return pid > 0;
}

static bool start_chain(struct execution *execution, size_t job)
{
    const struct tp_chain *chain = &execution->plan->chains.items[execution->started_chains++];
    int input = -1;
    bool ok = chain->piped == NULL || start_feeder(execution, chain->piped, &input, job);

    for (size_t i = 0; ok && i < chain->commands.count; i++) {
        int output = i + 1 == chain->commands.count ? execution->job_pipes.items[job] : -1;
        struct tp_setting setting = {.is_downstream = i > 0,
                                     .sink_lists_warnings = execution->listing_tool != NULL};

        ok = start_stage(execution, &chain->commands.items[i], &input, output, setting, job);
    }
    close_if_open(&input);
    return ok;
}

/* A child does the writing, as the first job, because it can block or find the pipe closed. */
static bool start_listing_left_out(struct execution *execution)
{
    const struct tp_request *request = execution->plan->request;

    if (request->left_out.count == 0)
        return true;

    pid_t pid = fork_helper(execution, "the listing of the inputs left out", 0);

    if (pid == 0) {
        bool ok = tp_write_failed_inputs(execution->job_pipes.items[0], request->left_out.items,
                                         request->left_out.count);

        _exit(ok ? TP_EXIT_OK : TP_EXIT_FAILED);
    }
    return pid > 0;
}

/* So far the only job pipe is the sinks' input, and a single job writes straight to that. */
static bool start_joiner(struct execution *execution)
{
    struct descriptors inputs = {0};
    int input;

    if (execution->job_count == 1)
        return true;
    execution->joined = execution->job_pipes;
    execution->job_pipes = (struct descriptors){0};
    while (inputs.count < execution->job_count &&
           add_pipe(execution, &execution->job_pipes, &input))
        TP_PUSH(&inputs, input);
    if (inputs.count == execution->job_count &&
        (execution->joiner = fork_helper(execution, "the joining of the jobs", NO_JOB)) == 0) {
        close_all(&execution->job_pipes);
        tp_join_and_exit(inputs.items, inputs.count, execution->joined.items[0]);
    }
    close_all(&inputs);
    return execution->joiner > 0;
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

/* Leaves in *messages the pipe that the sinks are to use as standard error. */
static bool start_printer(struct execution *execution, int input, int *messages)
{
    int ends[2];

    if (!tp_open_pipe(ends, &execution->error))
        return false;
    execution->printer = fork_helper(execution, "the printing of the sinks' messages", NO_JOB);
    if (execution->printer == 0) {
        close_all(&execution->job_pipes);
        close(input);
        close(ends[WRITE_END]);
        tp_print_once_and_exit(ends[READ_END], execution->listing_tool);
    }
    close(ends[READ_END]);
    *messages = ends[WRITE_END];
    return execution->printer > 0;
}

static bool start_branch(struct execution *execution, size_t sink, int messages)
{
    const struct tp_plan *plan = execution->plan;
    size_t staged_before = execution->staged.count;
    struct tp_setting setting = {.is_downstream = true, .messages = messages};
    int input;

    if (!stage_output(execution, plan->request->destinations.items[sink].path) ||
        !add_pipe(execution, &execution->branches, &input) ||
        !start_stage(execution, &plan->sinks.items[sink], &input, STDOUT_FILENO, setting, NO_JOB))
        return false;
    unsetenv(TP_STAGING_VARIABLE);
    TP_LAST(&execution->children).is_one_of_several_sinks = true;
    TP_LAST(&execution->children).is_dispensable = execution->staged.count == staged_before;
    return true;
}

static bool start_several_sinks(struct execution *execution, int input)
{
    size_t count = execution->plan->sinks.count;
    int messages = -1;
    bool ok = start_printer(execution, input, &messages);

    for (size_t i = 0; ok && i < count; i++)
        ok = start_branch(execution, i, messages);
    close_if_open(&messages);
    if (!ok)
        return false;
    execution->copier = fork_helper(execution, "the copying to several outputs", NO_JOB);
    if (execution->copier == 0) {
        close_all(&execution->job_pipes);
        tp_copy_and_exit(tp_cursor_over("", 0), input, execution->branches.items, count);
    }
    return execution->copier > 0;
}

static bool start_sinks(struct execution *execution)
{
    const struct tp_plan *plan = execution->plan;
    struct tp_setting setting = {.is_downstream = true,
                                 .sink_lists_warnings = execution->listing_tool != NULL};
    int input = -1;
    bool ok = add_pipe(execution, &execution->job_pipes, &input);

    if (ok && plan->merging.count > 0)
        ok = start_stage(execution, &plan->merging.items[0], &input, -1, setting, NO_JOB);
    if (ok && plan->sinks.count == 1)
        ok = start_stage(execution, &plan->sinks.items[0], &input, STDOUT_FILENO, setting, NO_JOB);
    else if (ok)
        ok = start_several_sinks(execution, input);
    close_if_open(&input);
    return ok;
}

/* Watching them end */

static void signal_children(const struct execution *execution, int signal_number)
{
    for (size_t i = 0; i < execution->children.count; i++) {
        if (execution->children.items[i].pid != execution->printer)
            kill(execution->children.items[i].pid, signal_number);
    }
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

    execution->children.items[index] = execution->children.items[--execution->children.count];
    if (WIFSIGNALED(wait_status))
        report_death(execution, &child, WTERMSIG(wait_status));
    else
        execution->status = TP_MAX(execution->status, WEXITSTATUS(wait_status));
    if (child.streams_to_stdout && WIFEXITED(wait_status))
        execution->stream_has_ended = WEXITSTATUS(wait_status) <= TP_EXIT_FAILED;
    if (child.pid == execution->joiner && wait_status == 0 && !execution->stopping)
        close_all(&execution->joined);
    if (child.pid == execution->copier && wait_status == 0)
        close_all(&execution->branches);
    execution->some_sink_has_finished |= child.is_one_of_several_sinks && wait_status == 0;

    /* If the reader of one output closes its pipe, the other outputs are still written. */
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

/* Gives each idle job its next chain, and ends the sinks' input after the last has succeeded. */
static void advance(struct execution *execution)
{
    bool has_busy_job = false;

    for (size_t job = 0; job < execution->job_count && !execution->stopping; job++) {
        if (!is_busy(execution, job) && execution->started_chains < execution->plan->chains.count &&
            !start_chain(execution, job))
            fail_to_start(execution);
        has_busy_job |= is_busy(execution, job);
    }
    if (!execution->stopping && !has_busy_job)
        close_all(&execution->job_pipes);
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

void tp_pass_on_failure(const struct tp_request *request)
{
    struct tp_failed_input job = {.path = "", .failure = DRIVER ": the job failed"};

    if (!tp_streams_to_stdout(request) || isatty(STDOUT_FILENO))
        return;
    signal(SIGPIPE, SIG_IGN); /* the exit status must report the first failure */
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
    struct execution execution = {.plan = plan, .listing_tool = listing_tool(plan)};
    size_t job_count = TP_MIN(plan->request->jobs, plan->chains.count);
    sigset_t awaited = block_awaited_signals();
    bool drains = plan->has_piped_input && !tp_was_interrupted();

    execution.job_count = job_count > 1 ? TP_MIN(job_count, MOST_RUNNING_JOBS) : 1;
    announce_outputs(plan->request);

    /* The children inherit this. Otherwise the first SIGINT would kill a stage that reads a file,
     * or is still loading one. The driver has the signal blocked, so Linux still queues it here. */
    if (plan->has_piped_input)
        signal(SIGINT, SIG_IGN);
    if (!start_sinks(&execution) || !start_joiner(&execution) ||
        !start_listing_left_out(&execution))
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
    close_all(&execution.job_pipes);
    close_all(&execution.joined);
    close_all(&execution.branches);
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
