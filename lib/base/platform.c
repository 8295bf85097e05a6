#define _GNU_SOURCE
#include "base/platform.h"

#include <stdint.h>
#include <stdlib.h>

#ifdef __linux__

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <malloc.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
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

static ssize_t write_patiently(void *cookie, const char *bytes, size_t size)
{
    struct tp_descriptor *descriptor = cookie;

    if (descriptor->write_errno == 0 && !tp_write_all(descriptor->fd, bytes, size))
        descriptor->write_errno = errno;
    if (descriptor->write_errno == 0)
        return (ssize_t)size;
    errno = descriptor->write_errno;
    return 0;
}

static int close_patient(void *cookie)
{
    return close(((struct tp_descriptor *)cookie)->fd);
}

FILE *tp_open_patient(struct tp_descriptor *descriptor)
{
    return fopencookie(descriptor, "w",
                       (cookie_io_functions_t){.write = write_patiently, .close = close_patient});
}

void tp_prefer_huge_pages(size_t size)
{
#ifdef __GLIBC__
    enum { DEFAULT_MMAP_MAX = 65536, HUGE_PAGE_SIZE = 2 << 20 };
    static void *set_aside;

    if (set_aside != NULL || TP_FUZZING)
        return;

    /* Grow the heap itself, and keep it grown: malloc() uses that up before it maps anything. */
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, (int)(2 * size));

    char *room = malloc(size + HUGE_PAGE_SIZE);

    /* The heap starts at a random address. What lies before its next huge page stays set aside and
     * untouched, so that a run takes the same memory each time. */
    if (room != NULL) {
        size_t lead = HUGE_PAGE_SIZE - (uintptr_t)room % HUGE_PAGE_SIZE;

        madvise(room + lead, size, MADV_HUGEPAGE);
        set_aside = realloc(room, lead);
    }
    mallopt(M_MMAP_MAX, DEFAULT_MMAP_MAX);
#endif
}

/* The advice covers whole pages, to the allocation's very end: realloc() moves a mapping without
 * copying it only while it is in one piece. */
void tp_advise_huge_pages(void *allocation)
{
    size_t into_page = (uintptr_t)allocation % (size_t)sysconf(_SC_PAGESIZE);

    madvise((char *)allocation - into_page, into_page + malloc_usable_size(allocation),
            MADV_HUGEPAGE);
}

void tp_end_with_parent(void)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

static uint64_t nanoseconds_of(struct statx_timestamp time)
{
    return time.tv_sec < 0 ? 0 : (uint64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

bool tp_read_file_state(int fd, struct tp_file_state *state)
{
    struct statx status;
    unsigned generation[2] = {0}; /* the request names a long, but file systems write an int */

    if (statx(fd, "", AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME, &status) != 0 ||
        !S_ISREG(status.stx_mode))
        return false;
    *state = (struct tp_file_state){
        .device = (uint64_t)status.stx_dev_major << 32 | status.stx_dev_minor,
        .inode = status.stx_ino,
        .generation = ioctl(fd, FS_IOC_GETVERSION, generation) == 0 ? generation[0] : 0,
        .created = status.stx_mask & STATX_BTIME ? nanoseconds_of(status.stx_btime) : 0,
        .modified = nanoseconds_of(status.stx_mtime),
        .changed = nanoseconds_of(status.stx_ctime),
    };
    return true;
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

FILE *tp_open_patient(struct tp_descriptor *descriptor)
{
    return fdopen(descriptor->fd, "w");
}

void tp_prefer_huge_pages(size_t size)
{
    (void)size;
}

void tp_advise_huge_pages(void *allocation)
{
    (void)allocation;
}

void tp_end_with_parent(void)
{
}

bool tp_read_file_state(int fd, struct tp_file_state *state)
{
    (void)fd;
    (void)state;
    return false;
}

const void *tp_own_vdso(void)
{
    return NULL;
}

#endif
