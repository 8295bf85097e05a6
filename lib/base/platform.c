#define _GNU_SOURCE
#include "base/platform.h"

#include <stdbool.h>
#include <stdlib.h>

#ifdef __linux__

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/limits.h"

const char *tp_program_name(void)
{
    return program_invocation_short_name;
}

char *tp_executable_path(void)
{
    return realpath("/proc/self/exe", NULL);
}

void tp_enlarge_pipe(int fd)
{
    fcntl(fd, F_SETPIPE_SZ, (int)TP_MIB); /* a refusal only costs speed */
}

void tp_prefer_huge_pages(size_t size)
{
#ifdef __GLIBC__
    enum { DEFAULT_MMAP_MAX = 65536 };
    static bool done;

    if (done)
        return;
    done = true;

    /* Grow the heap itself, and keep it grown: malloc() uses that up before it maps anything. */
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, (int)(2 * size));

    void *room = aligned_alloc((size_t)sysconf(_SC_PAGESIZE), size);

    if (room != NULL)
        madvise(room, size, MADV_HUGEPAGE);
    free(room);
    mallopt(M_MMAP_MAX, DEFAULT_MMAP_MAX);
#endif
}

void tp_end_with_parent(void)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

const void *tp_own_vdso(void)
{
    return (const void *)getauxval(AT_SYSINFO_EHDR); /* NOLINT(performance-no-int-to-ptr) */
}

#else

const char *tp_program_name(void)
{
    return "tracepipe";
}

char *tp_executable_path(void)
{
    return NULL;
}

void tp_enlarge_pipe(int fd)
{
    (void)fd;
}

void tp_prefer_huge_pages(size_t size)
{
    (void)size;
}

void tp_end_with_parent(void)
{
}

const void *tp_own_vdso(void)
{
    return NULL;
}

#endif
