#include "binary/mapped_file.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/output.h"
#include "base/platform.h"

enum { USUAL_STRING_SIZE = 384 };
enum { HIGHEST_KEPT_FD = 128 }; /* so that many large binaries cannot use up the descriptors */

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

struct tp_mapped_file tp_map_file(const char *path)
{
    int fd = tp_open_regular(path);
    struct tp_mapped_file file = {0};
    struct stat status;
    void *bytes = MAP_FAILED;

    if (fd < 0)
        return file;
    sigaction(SIGBUS, &(struct sigaction){.sa_handler = on_lost_page}, NULL);
    /* It is writable because libelf edits the header of a section that it decompresses. */
    if (fstat(fd, &status) == 0)
        bytes =
            mmap(NULL, status.st_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, fd, 0);
    if (bytes != MAP_FAILED)
        file.bytes = tp_cursor_over(bytes, status.st_size);
    if (file.bytes.left >= TP_WORTH_COPYING && fd > 0 && fd <= HIGHEST_KEPT_FD)
        file.fd = fd;
    else
        close(fd);
    return file;
}

void tp_unmap_file(struct tp_mapped_file file)
{
    if (file.bytes.left > 0)
        munmap((void *)file.bytes.next, file.bytes.left);
    if (file.fd > 0)
        close(file.fd);
}

static size_t offset_in(const struct tp_mapped_file *file, const void *at)
{
    return (uintptr_t)at - (uintptr_t)file->bytes.next;
}

/* Returns -1 if `from` can be read only through memory. */
static ssize_t read_from_file(const struct tp_mapped_file *file, void *to, const void *from,
                              size_t size)
{
    size_t offset = offset_in(file, from);

    return file->fd > 0 && offset < file->bytes.left ? pread(file->fd, to, size, (off_t)offset)
                                                     : -1;
}

void tp_copy_mapped(const struct tp_mapped_file *file, void *to, struct tp_cursor from)
{
    if (from.left > 0 && read_from_file(file, to, from.next, from.left) != (ssize_t)from.left)
        memcpy(to, from.next, from.left);
}

const char *tp_copy_mapped_string(const struct tp_mapped_file *file, const char *text,
                                  struct tp_arena *arena)
{
    char start[USUAL_STRING_SIZE];
    ssize_t size = read_from_file(file, start, text, sizeof start);

    return size > 0 && memchr(start, '\0', size) != NULL ? tp_arena_strdup(arena, start) : text;
}

void tp_release_mapped(const struct tp_mapped_file *file, struct tp_cursor bytes)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t offset = offset_in(file, bytes.next);
    size_t to_first_page = (page - offset % page) % page;

    if (offset < file->bytes.left && tp_skip(&bytes, to_first_page))
        madvise((void *)bytes.next, bytes.left - bytes.left % page, MADV_DONTNEED);
}
