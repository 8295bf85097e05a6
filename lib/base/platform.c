#define _GNU_SOURCE
#include "base/platform.h"

#include <stdlib.h>

#ifdef __linux__

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/prctl.h>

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

void tp_end_with_parent(void)
{
}

const void *tp_own_vdso(void)
{
    return NULL;
}

#endif
