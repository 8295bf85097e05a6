#define _GNU_SOURCE
#include "base/platform.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/compiler.h"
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

static size_t granted; /* bytes of the heap that tp_prefer_huge_pages() has prepared */

void tp_prefer_huge_pages(size_t size)
{
#ifdef __GLIBC__
    enum { DEFAULT_MMAP_MAX = 65536, HUGE_PAGE_SIZE = 2 << 20 };
    const size_t most = 64 * TP_MIB; /* larger allocations get huge pages anyway */
    static void *set_aside;

    size = TP_MIN(size, most);
    if (size < HUGE_PAGE_SIZE || size <= granted || TP_FUZZING)
        return;
    granted = size;

    /* Grow the heap itself, and keep it grown: malloc() uses that up before it maps anything. */
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, (int)(2 * size));

    char *room = malloc(size + HUGE_PAGE_SIZE);

    /* The heap starts at a random address. What lies before its next huge page stays set aside and
     * untouched, so that a run takes the same memory each time. */
    if (room != NULL) {
        size_t lead = HUGE_PAGE_SIZE - (uintptr_t)room % HUGE_PAGE_SIZE;

        madvise(room + lead, size, MADV_HUGEPAGE);
        free(set_aside);
        set_aside = realloc(room, lead);
    }
    mallopt(M_MMAP_MAX, DEFAULT_MMAP_MAX);
#endif
}

void tp_give_back_holes(void)
{
#ifdef __GLIBC__
    malloc_trim(granted);
#endif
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
