/* Finds the jitdumps and perf maps that a recording speaks of. Their names tell little: in
 * containers every run writes a jit-1.dump and a perf-1.map. So times decide, where they can. */
#ifndef TP_FILTERS_JIT_FILES_H
#define TP_FILTERS_JIT_FILES_H

#include "filters/jit/state.h"

/* Both return the open file, or NULL. If they pass over a file of another run, they keep its path
 * in process->other_run. */

/* Finds the dump that the process mapped from `path`. */
struct tp_source *tp_find_dump(const struct tp_jit_processes *processes,
                               struct tp_jit_process *process, const struct tp_mmap *marker,
                               const char *path);
struct tp_source *tp_find_perf_map(const struct tp_jit_processes *processes,
                                   struct tp_jit_process *process);

/* Returns the path at which the process would write its map. The caller frees it. */
char *tp_perf_map_path(const struct tp_jit_process *process);

/* Tells whether a mapping is of code in a file that is not ELF, such as a .NET assembly. */
bool tp_maps_an_image(struct tp_jit_processes *processes, const struct tp_mmap *mmap);

/* Tells whether the recorder may still be running, and so the runtimes too. */
bool tp_may_be_live(const struct tp_stream *stream);

#endif
