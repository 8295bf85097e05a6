/* Formats that tracepipe does not read, and names so that the error can say what to do. */
#include "catalog/entries.h"

const struct tp_format tp_elf_format = {
    .name = "an ELF file",
    .magics = TP_STRINGS("\177ELF"),
    .advice = "pass its folder with --symfs, and a recording as the input",
};

const struct tp_format tp_zip_format = {
    .name = "a zip archive",
    .magics = TP_STRINGS("PK\3\4"),
    .advice = "unpack it first",
};

const struct tp_format tp_compressed_format = {
    .name = "compressed data",
    .magics = TP_STRINGS("\3757zXZ", "BZh91AY&SY", "\x1f\x8b"),
    .advice = "unpack it first; only one layer of gzip or zstd is read",
};

const struct tp_format tp_sqlite_format = {
    .name = "an SQLite database",
    .magics = TP_STRINGS("SQLite fo"),
    .advice = "open it with sqlite3",
};

const struct tp_format tp_branch_list_format = {
    .name = "a branch list from simpleperf inject",
    .magics = TP_STRINGS("\n\030simpleperf:Etm", "simpleperf:EtmBr"),
    .advice = "branch lists are not supported, so give the perf.data instead",
};

const struct tp_format tp_refused_trace_json_format = {
    .name = "a trace in Chrome's JSON format",
    .telltales = TP_STRINGS("{\"traceEvents\""),
    .advice = "record it in Perfetto's protobuf format instead",
};

const struct tp_format tp_refused_ftrace_format = {
    .name = "ftrace or atrace text",
    .telltales = TP_STRINGS("TRACE:", "# tracer: "),
    .advice = "record it with perfetto instead",
};

const struct tp_format tp_pprof_text_format = {
    .name = "a profile in pprof's text format",
    .telltales = TP_STRINGS("heap profile: ", "goroutine profile: ", "threadcreate profile: ",
                            "--- contention:", "--- mutex:"),
    .advice = "convert it with `go tool pprof -proto`",
};

const struct tp_format tp_pprof_report_format = {
    .name = "a report from pprof",
    .telltales = TP_STRINGS("PeriodType: ", "Showing nodes accounting for ", "-----------+-----"),
    .advice = "give the profile that it was made from",
};

const struct tp_format tp_callgrind_format = {
    .name = "a callgrind profile",
    .telltales = TP_STRINGS("# callgrind format", "creator: callgrind", "fl=", "fn="),
    .advice = "it holds no whole stacks, so open it with callgrind_annotate",
};
