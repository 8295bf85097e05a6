#include "driver/process.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/platform.h"
#include "base/text.h"
#include "cli/messages.h"
#include "cli/run.h"

char *tp_tool_path(const char *tool)
{
    char *own_path = tp_executable_path();
    int folder_size = own_path != NULL ? (int)(tp_base_name(own_path) - own_path) : 0;
    char *path = tp_format("%.*s%s", folder_size, own_path != NULL ? own_path : "", tool);

    free(own_path);
    return path;
}

bool tp_open_pipe(int ends[2], struct tp_error *err)
{
    if (pipe(ends) != 0)
        return tp_fail_errno(err, "", "cannot make a pipe");
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);
    return true;
}

pid_t tp_fork(struct tp_error *err)
{
    pid_t child = fork();
    sigset_t none;

    if (child < 0)
        tp_error_set_errno(err, "", "cannot start a process");
    if (child != 0)
        return child;
    tp_end_with_parent();
    signal(TP_STOP_SIGNAL, SIG_DFL);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    return 0;
}

pid_t tp_start_tool(const struct tp_strings *words, int input, int output,
                    struct tp_setting setting, struct tp_error *err)
{
    pid_t child = tp_fork(err);

    if (child != 0)
        return child;

    char *path = tp_tool_path(words->items[0]);
    char **argv = tp_alloc(words->count + 1, sizeof *argv);

    memcpy(argv, words->items, words->count * sizeof *argv);
    if (input >= 0)
        dup2(input, STDIN_FILENO);
    if (output >= 0)
        dup2(output, STDOUT_FILENO);
    if (setting.messages > 0)
        dup2(setting.messages, STDERR_FILENO);
    if (setting.sink_lists_warnings)
        setenv(TP_LISTED_VARIABLE, "1", true);
    if (setting.is_downstream)
        setenv(TP_DOWNSTREAM_VARIABLE, "1", true);
    execvp(path, argv);

    tp_error_set_errno(err, path, "cannot run this stage");
    tp_print_error(tp_program_name(), err);
    _exit(TP_EXIT_FAILED);
}
