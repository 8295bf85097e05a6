/* Parses perf maps, the text files /tmp/perf-PID.map.
 *
 * Each line is `START SIZE NAME`: two hex numbers, with or without 0x, and the rest of the line.
 * There are no times, so entries may repeat and overlap. */
#ifndef TP_SOURCES_JIT_PERF_MAP_H
#define TP_SOURCES_JIT_PERF_MAP_H

#include "base/lines.h"
#include "stream/records.h"

/* Set `lines.source` and `losses`, and zero the rest. */
struct tp_perf_map {
    struct tp_lines lines;
    struct tp_losses *losses;
    uint64_t entries;
    uint64_t malformed_lines;

    struct tp_buffer line;
    bool line_is_open; /* it had no newline */
    bool line_is_bad;
};

/* Reads the next entry as a load with no time, good until the next call. Returns false at the end,
 * or with `lines.failed` and *err set. If the file then grows, resume the source and go on: an
 * entry that had no newline comes again, whole. */
bool tp_perf_map_next(struct tp_perf_map *map, struct tp_code_change *load, struct tp_error *err);

/* Counts what is wrong with a last line that has no newline. */
void tp_perf_map_finish(struct tp_perf_map *map);

/* Leaves the source open. */
void tp_perf_map_deinit(struct tp_perf_map *map);

#endif
