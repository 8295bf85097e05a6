#define _GNU_SOURCE
#include "base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/overwrite.h"
#include "base/platform.h"
#include "base/text.h"

enum { MOST_LINKS_FOLLOWED = 40 };

static const int fatal_signals[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGPIPE, SIGTERM,
                                    SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU, SIGXFSZ};

/* Outputs with a temporary file. It changes only while signals are blocked. */
static struct tp_output *open_outputs;
static pid_t their_owner; /* a forked child must leave them alone */

static void remove_temporary_files(void)
{
    if (getpid() != their_owner)
        return;
    for (const struct tp_output *output = open_outputs; output != NULL; output = output->next_open)
        unlink(output->temporary_path);
}

_Noreturn void tp_die_of_signal(int signal_number)
{
    sigset_t just_this;

    remove_temporary_files();
    signal(signal_number, SIG_DFL);
    sigemptyset(&just_this);
    sigaddset(&just_this, signal_number);
    sigprocmask(SIG_UNBLOCK, &just_this, NULL);
    raise(signal_number);
    _exit(EXIT_FAILURE);
}

static void arrange_cleanup(void)
{
    if (their_owner != 0)
        return;
    their_owner = getpid();
    atexit(remove_temporary_files);
    for (size_t i = 0; i < TP_COUNT_OF(fatal_signals); i++) {
        struct sigaction cleanup = {.sa_handler = tp_die_of_signal};
        struct sigaction current;

        /* A signal that is ignored, as under nohup, or already handled stays that way. */
        if (sigaction(fatal_signals[i], NULL, &current) == 0 && current.sa_handler == SIG_DFL)
            sigaction(fatal_signals[i], &cleanup, NULL);
    }
}

/* Returns the descriptor that a name such as /dev/stdout stands for, or -1. Opening it afresh would
 * empty a file that is being appended to, and fail on a socket. */
static int descriptor_named(const char *path)
{
    static const char *const standard[] = {"/dev/stdin", "/dev/stdout", "/dev/stderr"};
    uint64_t number;

    for (size_t fd = 0; fd < TP_COUNT_OF(standard); fd++) {
        if (tp_equal(path, standard[fd]))
            return (int)fd;
    }
    if (!tp_starts_with(path, "/dev/fd/") && !tp_starts_with(path, "/proc/self/fd/"))
        return -1;
    return tp_parse_u64(tp_base_name(path), 10, &number) && number <= INT_MAX ? (int)number : -1;
}

static int folder_length(const char *path)
{
    return (int)(tp_base_name(path) - path);
}

/* Unlike realpath(), this follows a link to a file that does not exist yet. */
static char *follow_links(const char *path)
{
    char *current = tp_strdup(path);

    for (int i = 0; i < MOST_LINKS_FOLLOWED && descriptor_named(current) < 0; i++) {
        char link[PATH_MAX];
        int size = (int)readlink(current, link, sizeof link);

        if (size <= 0)
            break;

        int kept = link[0] == '/' ? 0 : folder_length(current);
        char *next = tp_format("%.*s%.*s", kept, current, size, link);

        free(current);
        current = next;
    }
    return current;
}

char *tp_replaced_path(const char *path)
{
    struct stat status;
    char *target = follow_links(path);
    char *folder = tp_format("%.*s.", folder_length(target), target);
    char *real_folder = realpath(folder, NULL);
    bool is_in_place =
        descriptor_named(target) >= 0 || (stat(target, &status) == 0 && !S_ISREG(status.st_mode));
    char *replaced = NULL;

    if (real_folder != NULL && !is_in_place)
        replaced = tp_format("%s/%s", real_folder, tp_base_name(target));
    free(real_folder);
    free(folder);
    free(target);
    return replaced;
}

static mode_t new_file_mode(void)
{
    mode_t mask = umask(0);

    umask(mask);
    return 0666 & ~mask;
}

static int open_temporary(struct tp_output *output, mode_t mode)
{
    const char *target = output->target_path;
    char *temporary = tp_format("%.*s.tracepipe.XXXXXX", folder_length(target), target);

    arrange_cleanup();

    sigset_t previous = tp_block_signals();
    int fd = mkstemp(temporary);

    if (fd >= 0) {
        fcntl(fd, F_SETFD, FD_CLOEXEC);
        fchmod(fd, mode); /* some file systems have no modes */
        output->temporary_path = temporary;
        output->next_open = open_outputs;
        open_outputs = output;
    } else {
        free(temporary);
    }
    tp_restore_signals(previous);
    return fd;
}

static int open_target(struct tp_output *output, const char *path)
{
    struct stat status;

    output->target_path = follow_links(path);

    int descriptor = descriptor_named(output->target_path);
    if (descriptor >= 0)
        return dup(descriptor);
    if (stat(path, &status) != 0)
        return errno == ENOENT && path[0] != '\0' ? open_temporary(output, new_file_mode()) : -1;
    if (!S_ISREG(status.st_mode))
        return open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
    if (access(path, W_OK) != 0)
        return -1;
    tp_announce_replaced_path(path);
    return open_temporary(output, status.st_mode & 0777);
}

/* stdio treats a full non-blocking pipe as an error, and whoever shares our stdout can make it
 * non-blocking. With plain fdopen() and a slow reader, 1 MiB of a 10 MB output arrived. So the FILE
 * writes through this function, which waits. */
static ssize_t write_or_wait(void *cookie, const char *bytes, size_t size)
{
    struct tp_descriptor *descriptor = cookie;

    if (descriptor->write_errno == 0 && !tp_write_all(descriptor->fd, bytes, size))
        descriptor->write_errno = errno;
    if (descriptor->write_errno == 0)
        return (ssize_t)size;
    errno = descriptor->write_errno;
    return 0;
}

static int close_descriptor(void *cookie)
{
    return close(((struct tp_descriptor *)cookie)->fd);
}

struct tp_output *tp_output_open(const char *path, struct tp_error *err)
{
    const cookie_io_functions_t functions = {.write = write_or_wait, .close = close_descriptor};
    struct tp_output *output = TP_NEW(struct tp_output);
    bool is_stdout = path == NULL || tp_equal(path, "-");
    int fd = is_stdout ? dup(STDOUT_FILENO) : open_target(output, path);

    output->name = tp_strdup(is_stdout ? "stdout" : path);
    output->descriptor.fd = fd;
    output->file = fd >= 0 ? fopencookie(&output->descriptor, "w", functions) : NULL;
    if (output->file == NULL) {
        tp_error_set_errno(err, output->name, "cannot write");
        tp_output_abandon(output);
        return NULL;
    }
    setvbuf(output->file, output->buffer, isatty(fd) ? _IOLBF : _IOFBF, sizeof output->buffer);
    tp_enlarge_pipe(fd);
    return output;
}

static void destroy(struct tp_output *output)
{
    sigset_t previous = tp_block_signals();

    for (struct tp_output **link = &open_outputs; *link != NULL; link = &(*link)->next_open) {
        if (*link == output) {
            *link = output->next_open;
            break;
        }
    }
    tp_restore_signals(previous);
    free(output->name);
    free(output->temporary_path);
    free(output->target_path);
    free(output);
}

void tp_output_abandon(struct tp_output *output)
{
    if (output == NULL)
        return;
    if (output->file != NULL)
        fclose(output->file);
    if (output->temporary_path != NULL)
        unlink(output->temporary_path);
    destroy(output);
}

bool tp_output_commit(struct tp_output *output, struct tp_error *err)
{
    const char *target = output->staging_path != NULL ? output->staging_path : output->target_path;
    bool earlier_failure = ferror(output->file) != 0;
    bool ok = fclose(output->file) == 0 && !earlier_failure;

    output->file = NULL;
    if (ok && output->temporary_path != NULL)
        ok = rename(output->temporary_path, target) == 0;
    if (!ok) {
        if (output->descriptor.write_errno != 0)
            errno = output->descriptor.write_errno;
        tp_error_set_errno(err, output->name, "cannot write");
        tp_output_abandon(output);
        return false;
    }
    destroy(output);
    return true;
}
