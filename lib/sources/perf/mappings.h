/* Turns MMAP, MMAP2 and KSYMBOL records into `mmap` rows, each after the `symbol` rows that the
 * recording has for it. A mapping's offsets are set so that rel_pc is what those symbols are keyed
 * by. In the kernel and its modules, that is the run-time address. */
#ifndef TP_SOURCES_PERF_MAPPINGS_H
#define TP_SOURCES_PERF_MAPPINGS_H

#include "base/ranges.h"
#include "sources/perf/container.h"
#include "sources/perf/history.h"
#include "sources/perf/record.h"
#include "sources/perf/timeline.h"

/* Set the first three and zero the rest. */
struct tp_perf_mappings {
    struct tp_perf_timeline *timeline;
    struct tp_perf_files *files;
    struct tp_losses *losses;
    bool writable_code_is_jit; /* set for ETM, whose decoder reads code from the files */

    struct tp_perf_container *unsurveyed; /* the recording, until history.h's survey has read it */
    struct tp_perf_history history;
    struct tp_ranges jit_layers; /* how many pieces of JIT code have had each address */
    struct tp_map sampled_pids;
    struct tp_buffer text;
};

/* Applies an MMAP, MMAP2, KSYMBOL or KALLSYMS, and ignores the rest. Returns false if malformed. */
TP_MUST_USE bool tp_perf_track_mapping(struct tp_perf_mappings *mappings,
                                       const struct tp_perf_record *record);

/* Maps the symbols that simpleperf took from the process's perf-PID.map, for which it writes no
 * mappings. Call it before each sample; only the first call for a process does anything. */
void tp_perf_map_symbol_map(struct tp_perf_mappings *mappings, int32_t pid, uint64_t time);

void tp_perf_mappings_deinit(struct tp_perf_mappings *mappings);

#endif
