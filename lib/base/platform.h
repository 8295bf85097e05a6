/* Calls that are particular to Linux or to glibc. */
#ifndef TP_BASE_PLATFORM_H
#define TP_BASE_PLATFORM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The name that this program was started under, without its folder. */
const char *tp_program_name(void);

/* Returns the path of the running executable, which the caller frees, or NULL if unknown. */
char *tp_executable_path(void);

/* Asks for a 1 MiB buffer if `fd` is a pipe, which takes a third off the cost of each byte. */
void tp_enlarge_pipe(int fd);

/* Asks for huge pages under the next `size` bytes of the heap, unless an earlier call asked for as
 * much. This needs mallopt(), and is worth it: a report on a 1.2 MB gzipped pprof profile takes 80
 * ms of CPU time and 3,200 page faults with it, and 102 ms and 17,100 without (medians of 21 runs
 * of the whole pipeline, with transparent huge pages set to madvise). */
void tp_prefer_huge_pages(size_t size);

/* Growing arrays leave holes in the heap, which stay resident unless they are given back. The room
 * that tp_prefer_huge_pages() made at the end of the heap is kept. */
void tp_give_back_holes(void);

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
