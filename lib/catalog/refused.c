/* Formats that tracepipe does not read, and names so that the error can say what to do. */
#include "base/buffer.h"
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

const struct tp_format tp_jfr_format = {
    .name = "a Java Flight Recorder (JFR) recording",
    .magics = TP_STRINGS("FLR"),
    .advice = "convert it with async-profiler's `jfrconv -o collapsed FILE out.folded`",
};

const struct tp_format tp_java_heap_dump_format = {
    .name = "a Java heap dump",
    .magics = TP_STRINGS("JAVA PROFILE 1.0"),
    .advice = "it holds objects and no profile, so open it with Eclipse MAT or Android Studio",
};

/* It starts with the machine words 0 and 3: no samples, and three more words of header. */
static enum tp_confidence recognise_gperftools(const struct tp_excerpt *start)
{
    enum { HEADER_WORDS = 3 };

    for (size_t size = sizeof(uint32_t); size <= sizeof(uint64_t); size *= 2) {
        struct tp_cursor words = start->bytes;
        uint64_t samples = tp_uint(&words, size);

        if (samples == 0 && tp_uint(&words, size) == HEADER_WORDS && tp_uint(&words, size) == 0 &&
            !words.overrun)
            return TP_LIKELY;
    }
    return TP_NOT_THIS;
}

const struct tp_format tp_gperftools_format = {
    .name = "a CPU profile from gperftools",
    .recognise = recognise_gperftools,
    .advice = "convert it with `go tool pprof -proto PROGRAM FILE >out.pb.gz`",
};

/* Its writers put the keys in any order, so the schema's address may come after the excerpt. */
static enum tp_confidence recognise_speedscope(const struct tp_excerpt *start)
{
    struct tp_buffer squeezed = {0};

    for (size_t i = 0; i < start->text.left; i++) {
        if (start->text.next[i] > ' ' && start->text.next[i] <= '~')
            tp_append_byte(&squeezed, start->text.next[i]);
    }

    const char *json = tp_buffer_string(&squeezed);
    bool fits = json[0] == '{' && (strstr(json, "\"$schema\":\"https://www.speedscope.app/") ||
                                   strstr(json, "\"shared\":{\"frames\":[") ||
                                   strstr(json, "\"profiles\":[{\"type\":\"sampled\"") ||
                                   strstr(json, "\"profiles\":[{\"type\":\"evented\""));

    tp_buffer_deinit(&squeezed);
    return fits ? TP_CERTAIN : TP_NOT_THIS;
}

const struct tp_format tp_speedscope_format = {
    .name = "a speedscope profile",
    .recognise = recognise_speedscope,
    .advice = "have the profiler write folded stacks instead, as `py-spy record -f raw` does",
};

const struct tp_format tp_instruments_format = {
    .name = "an Instruments trace",
    .index_file = "form.template",
    .advice = "convert it with `xctrace export --input FILE --xpath "
              "'//table[@schema=\"time-profile\"]' | inferno-collapse-xctrace >out.folded`",
};

const struct tp_format tp_instruments_xml_format = {
    .name = "an Instruments trace, exported as XML",
    .telltales = TP_STRINGS("<trace-query-result>"),
    .advice = "convert it with `inferno-collapse-xctrace FILE >out.folded`",
};

const struct tp_format tp_instruments_text_format = {
    .name = "a call tree copied from Instruments",
    .telltales = TP_STRINGS("Weight\tSelf Weight\t", "Running Time\tSelf"),
    .advice = "convert it with FlameGraph's `stackcollapse-instruments.pl FILE >out.folded`",
};

const struct tp_format tp_trace_cmd_format = {
    .name = "a trace.dat file from trace-cmd",
    .magics = TP_STRINGS("\027\010Dtracing"),
    .advice = "convert it with `trace-cmd report -t FILE >out.txt`",
};
