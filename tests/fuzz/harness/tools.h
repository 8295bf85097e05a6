/* Runs the tools' own mains, within the target's process. */
#ifndef TP_FUZZ_TOOLS_H
#define TP_FUZZ_TOOLS_H

#include "harness.h"

typedef int fuzz_main(int argc, char **argv);

fuzz_main autofdo_export_main, etm_decode_main, flame_render_main, frame_intern_main,
    frame_symbolize_main, frame_unwind_main, jit_resolve_main, perfetto_export_main,
    pprof_export_main, profile_report_main, record_dump_main, record_filter_main, record_merge_main,
    sqlite_export_main, stack_fold_main;

/* The file that the tools below read. */
#define FUZZ_STREAM "stream.tps"

/* Runs a filter with `options`, which spaces separate. If it succeeds, its output is checked and
 * takes the place of FUZZ_STREAM. */
bool fuzz_filter(fuzz_main *tool, const char *options);

/* Runs the one of all filters and sinks, with their main options, that `choice` picks. */
void fuzz_any_tool(uint8_t choice);

#endif
