/* Follows a stream's processes through their mappings, forks, execs and jitdumps. */
#ifndef TP_FILTERS_JIT_PROCESSES_H
#define TP_FILTERS_JIT_PROCESSES_H

#include "filters/jit/state.h"

/* Fails if a file that the user gave cannot be read. */
TP_MUST_USE bool tp_jit_processes_init(struct tp_jit_processes *processes, struct tp_stream *stream,
                                       const struct tp_jit_options *options, struct tp_error *err);
void tp_jit_processes_deinit(struct tp_jit_processes *processes);

/* Adds the process if it is new. The pointer lasts until tp_jit_drop_exited(). */
struct tp_jit_process *tp_jit_process(struct tp_jit_processes *processes, int32_t pid);

/* Returns true if the mapping is a sign of JIT code: a dump, or code outside ELF files. */
bool tp_jit_note_mmap(struct tp_jit_processes *processes, const struct tp_mmap *mmap);
void tp_jit_note_process_change(struct tp_jit_processes *processes,
                                const struct tp_process_change *change);

/* Applies what the process's dumps hold up to `ts`, and tells how far the worst of them lags. */
enum tp_feed_lag tp_jit_advance(struct tp_jit_processes *processes, struct tp_jit_process *process,
                                int64_t ts);

/* Frees the processes that have exited, but for those whose dump another has inherited. */
void tp_jit_drop_exited(struct tp_jit_processes *processes);

/* Applies all that is left of every dump, and counts what was missing or unused. */
void tp_jit_processes_finish(struct tp_jit_processes *processes);

#endif
