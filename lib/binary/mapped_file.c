#include "binary/mapped_file.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/output.h"
#include "base/platform.h"

/* Even a private mapping loses the pages that its file loses, and `cp` empties a file first. */
static void on_lost_page(int signal_number)
{
    static const char cause[] = ": a binary shrank or became unreadable while it was in use\n";
    const char *program = tp_program_name();
    const struct iovec line[] = {{(void *)program, strlen(program)},
                                 {(void *)cause, sizeof cause - 1}};
    TP_UNUSED ssize_t written = writev(STDERR_FILENO, line, TP_COUNT_OF(line));

    tp_die_of_signal(signal_number);
}

struct tp_cursor tp_map_file(const char *path)
{
    int fd = tp_open_regular(path);
    struct stat status;
    void *bytes = MAP_FAILED;

    if (fd < 0)
        return (struct tp_cursor){0};
    sigaction(SIGBUS, &(struct sigaction){.sa_handler = on_lost_page}, NULL);
    /* Writable, because libelf edits the header of a section that it decompresses. */
    if (fstat(fd, &status) == 0)
        bytes =
            mmap(NULL, status.st_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, fd, 0);
    close(fd);
    return bytes == MAP_FAILED ? (struct tp_cursor){0} : tp_cursor_over(bytes, status.st_size);
}

void tp_unmap_file(struct tp_cursor file)
{
    if (file.left > 0)
        munmap((void *)file.next, file.left);
}
