/* trickle SIZE: copies stdin to a pipe SIZE bytes at a time, and waits until each piece has been
 * read, so that the reader's reads really are that small. */
#include <poll.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/file.h"

static bool is_unread(void)
{
    struct pollfd output = {.fd = STDOUT_FILENO};
    int pending = 0;
    bool reader_has_gone = poll(&output, 1, 0) > 0;

    return !reader_has_gone && ioctl(STDOUT_FILENO, FIONREAD, &pending) == 0 && pending > 0;
}

int main(int argc, char **argv)
{
    char piece[4096];
    size_t size = argc > 1 ? strtoul(argv[1], NULL, 10) : 1;
    ssize_t got;

    while ((got = read(STDIN_FILENO, piece, TP_MIN(size, sizeof piece))) > 0) {
        if (!tp_write_all(STDOUT_FILENO, piece, (size_t)got))
            return EXIT_FAILURE;
        while (is_unread())
            sched_yield();
    }
    return got == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
