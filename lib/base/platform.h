/* The calls that only Linux has, behind portable defaults. */
#ifndef TP_BASE_PLATFORM_H
#define TP_BASE_PLATFORM_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* The name that this program was started under, without its folder. */
const char *tp_program_name(void);

/* Returns the path of the running executable, which the caller frees, or NULL if unknown. */
char *tp_executable_path(void);

/* Asks for a 1 MiB buffer if `fd` is a pipe, which takes a third off the cost of each byte. */
void tp_enlarge_pipe(int fd);

struct tp_descriptor {
    int fd;
    int write_errno; /* of the first write that failed, or 0 */
};

/* As fdopen() for writing, but it writes with tp_write_all(). It has no fileno(), and `descriptor`
 * must outlast it. */
FILE *tp_open_patient(struct tp_descriptor *descriptor);

/* Asks, once, for huge pages under the next `size` bytes of the heap. In a run of some milliseconds
 * that fills much of them, page faults would otherwise take a fifth of the time. */
void tp_prefer_huge_pages(size_t size);

/* Asks for huge pages under one large allocation, which spares page faults and TLB misses. */
void tp_advise_huge_pages(void *allocation);

/* Asks for SIGTERM when the parent process dies, so that no stage outlives its driver. */
void tp_end_with_parent(void);

/* Times are in nanoseconds since 1970. What the file system does not tell is 0. */
struct tp_file_state {
    uint64_t device; /* major << 32 | minor */
    uint64_t inode;
    uint64_t generation;
    uint64_t created;
    uint64_t modified;
    uint64_t changed; /* its content, name, links or mode */
};

/* Fails unless `fd` is a regular file. */
bool tp_read_file_state(int fd, struct tp_file_state *state);

/* Returns the ELF image that the kernel maps into every process, or NULL. */
const void *tp_own_vdso(void);

#endif
