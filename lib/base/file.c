#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/overwrite.h"
#include "base/platform.h"

/* After a call has failed: waits if that is what it needs, and tells whether to call again. */
static bool may_retry(int fd, short events)
{
    if (errno == EAGAIN)
        return poll(&(struct pollfd){.fd = fd, .events = events}, 1, -1) >= 0 || errno == EINTR;
    return errno == EINTR;
}

bool tp_write_all(int fd, const void *bytes, size_t size)
{
    const char *next = bytes;

    while (size > 0) {
        ssize_t written = write(fd, next, size);

        if (written < 0 && may_retry(fd, POLLOUT))
            continue;
        if (written < 0)
            return false;
        next += written;
        size -= (size_t)written;
    }
    return true;
}

ssize_t tp_read_some(int fd, void *bytes, size_t size)
{
    for (;;) {
        ssize_t got = read(fd, bytes, size);

        if (got >= 0 || !may_retry(fd, POLLIN))
            return got;
    }
}

sigset_t tp_block_signals(void)
{
    sigset_t all;
    sigset_t previous;

    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &previous);
    return previous;
}

void tp_restore_signals(sigset_t previous)
{
    sigprocmask(SIG_SETMASK, &previous, NULL);
}

void tp_reserve_standard_descriptors(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (fcntl(fd, F_GETFD) < 0) /* open() takes the lowest free number, which is this one */
            open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
    }
}

const char *tp_scratch_folder(void)
{
    const char *folder = getenv("TMPDIR");

    return folder != NULL && folder[0] != '\0' ? folder : "/tmp";
}

int tp_open_scratch(void)
{
    char *path = tp_format("%s/tracepipe.XXXXXX", tp_scratch_folder());
    sigset_t previous = tp_block_signals();
    int fd = mkstemp(path);

    if (fd >= 0)
        unlink(path);
    tp_restore_signals(previous);
    free(path);
    return fd;
}

bool tp_stat_input(const char *path, struct stat *status)
{
    return (strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, status) : stat(path, status)) == 0;
}

int tp_open_regular(const char *path)
{
    struct stat status;

    if (stat(path, &status) != 0)
        return -1;
    if (!S_ISREG(status.st_mode)) {
        errno = S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
        return -1;
    }
    tp_note_read_file(path, &status);

    /* O_NONBLOCK covers a FIFO that takes the file's place between the two calls. */
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

bool tp_read_path_state(const char *path, struct tp_file_state *state)
{
    int fd = tp_open_regular(path);

    if (fd < 0)
        return false;

    bool is_read = tp_read_file_state(fd, state);

    close(fd);
    return is_read;
}
