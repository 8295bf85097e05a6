/* What runtimes pack into the names of their code and of their files.
 *
 *   V8     JS:*f /app/x.js:3:22    a tag, a mark for the tier, the function and its place
 *          JS:f-12-liftoff         Wasm
 *   .NET   void [App] C::F()[OptimizedTier1] */
#ifndef TP_SOURCES_JIT_NAMES_H
#define TP_SOURCES_JIT_NAMES_H

#include "stream/records.h"

/* Holds the texts that a load is given. Zeroed is empty. */
struct tp_jit_names {
    struct tp_buffer name;
    struct tp_buffer file;
};

/* Fills in a load's tier, file and line from its name, and takes the tier out of the name; with
 * `show_tier`, keeps it in or adds it to the name instead. The texts are good until the next call.
 */
void tp_name_code(struct tp_jit_names *names, struct tp_code_change *load, bool show_tier);

void tp_jit_names_deinit(struct tp_jit_names *names);

/* These return the PID in a path that ends in jit-PID.dump or perf-PID.map, or 0. */
int32_t tp_jitdump_pid(const char *path);
int32_t tp_perf_map_pid(const char *path);

/* Returns the pid that a process knows itself by, if the name of a file that it maps shows it: a
 * jitdump, or the JVM's hsperfdata_USER/PID. Otherwise returns 0. */
int32_t tp_own_pid_in(const char *path);

#endif
