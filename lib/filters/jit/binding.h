/* Decides which jitdumps and perf maps describe which process: those that the user gave, and those
 * that the recording leads to. A marker is the mapping that a runtime makes of its own dump. */
#ifndef TP_FILTERS_JIT_BINDING_H
#define TP_FILTERS_JIT_BINDING_H

#include "filters/jit/state.h"

/* The name of the caches of a process that has a dump. */
#define TP_DUMP_CACHE "jitdump"

/* Adds the given dumps to `unclaimed`. Fails if one of them, or a given map, cannot be read. */
TP_MUST_USE bool tp_jit_open_given_files(struct tp_jit_processes *processes, struct tp_error *err);

/* Counts the given files that are of no process so far. */
void tp_jit_count_unused_files(struct tp_jit_processes *processes);

/* Counts what was wrong with the dumps of a process that has ended. */
void tp_jit_count_faults(const struct tp_jit_process *process);

/* Gives the process the dump that it has mapped, if that can be found. */
void tp_jit_bind_by_marker(struct tp_jit_processes *processes, struct tp_jit_process *process,
                           const struct tp_mmap *marker);

/* With no marker, a given dump goes to the process that its header names, once it has begun. */
void tp_jit_bind_by_pid(struct tp_jit_processes *processes, struct tp_jit_process *process,
                        int64_t ts);

/* Reads the process's perf maps if a sample in such memory calls for them. */
void tp_jit_consult_maps(struct tp_jit_processes *processes, struct tp_jit_process *process,
                         enum tp_memory memory);

/* Tells whether a given perf map, or a given dump that is not bound yet, is for this pid. */
bool tp_jit_is_given_pid(const struct tp_jit_processes *processes, int32_t pid);

#endif
