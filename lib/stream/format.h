/* Recognises a file by its content, for the driver and for "this is another format" errors. */
#ifndef TP_STREAM_FORMAT_H
#define TP_STREAM_FORMAT_H

#include "base/source.h"

enum tp_format {
    TP_FORMAT_UNKNOWN,
    TP_FORMAT_STREAM,
    TP_FORMAT_JSON_LINES,
    TP_FORMAT_ART,
    TP_FORMAT_PERF,
    TP_FORMAT_ETM, /* perf.data with CoreSight trace */
    TP_FORMAT_PERFETTO,
    TP_FORMAT_SIMPLEPERF_PROTO,
    TP_FORMAT_PPROF,
    TP_FORMAT_FOLDED,
    TP_FORMAT_BRANCH_LIST,
    TP_FORMAT_JITDUMP,
    TP_FORMAT_ELF,
    TP_FORMAT_ZIP,
    TP_FORMAT_COMPRESSED,
    TP_FORMAT_SQLITE,
    TP_FORMAT_TRACE_JSON,
    TP_FORMAT_SYSTRACE,
    TP_FORMAT_PPROF_TEXT,
    TP_FORMAT_PPROF_REPORT,
    TP_FORMAT_CALLGRIND,
    TP_FORMAT_COUNT,
};

/* Peeks at the start of the source, no further than it must, and does not move. */
enum tp_format tp_format_of(struct tp_source *source);

/* Sets *err to say that the source is not `wanted`, such as "an ART method trace", and what it is
 * and which tool reads it if that is known. Returns false. Call it before moving the source. */
bool tp_fail_format(struct tp_source *source, const char *wanted, struct tp_error *err);

#endif
