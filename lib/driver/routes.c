#include "driver/routes.h"

#include <strings.h>

#include "base/text.h"

#define TOKENIZERS                                                                                 \
    "art-tokenize perf-tokenize perfetto-tokenize pprof-tokenize folded-tokenize etm-tokenize "    \
    "record-load"
#define EVERY_RESOLVER "frame-unwind jit-resolve frame-intern frame-symbolize"
#define MEASURING_SINKS "stack-fold flame-render profile-report pprof-export"

static const struct tp_route routes[TP_FORMAT_COUNT] = {
    [TP_FORMAT_ART] = {.reading = "art-tokenize",
                       .resolving = "frame-intern",
                       .optional = "frame-symbolize",
                       .sums_itself = true},
    [TP_FORMAT_PERF] = {.reading = "perf-tokenize", .resolving = EVERY_RESOLVER},
    [TP_FORMAT_ETM] = {.reading = "etm-tokenize etm-decode",
                       .resolving = "frame-intern frame-symbolize",
                       .many_streams = true},
    [TP_FORMAT_PERFETTO] = {.reading = "perfetto-tokenize",
                            .resolving = "jit-resolve frame-intern frame-symbolize"},
    [TP_FORMAT_SIMPLEPERF_PROTO] = {.reading = "perfetto-tokenize",
                                    .resolving = "frame-intern frame-symbolize"},
    [TP_FORMAT_PPROF] = {.reading = "pprof-tokenize", .resolving = "frame-symbolize"},
    [TP_FORMAT_FOLDED] = {.reading = "folded-tokenize",
                          .resolving = "",
                          .optional = "frame-symbolize"},

    /* These can be from any source and have been through any stages, and each filter passes on
     * what it finds done. */
    [TP_FORMAT_STREAM] = {.reading = "etm-decode",
                          .resolving = EVERY_RESOLVER,
                          .many_streams = true},
    [TP_FORMAT_JSON_LINES] = {.reading = "record-load etm-decode",
                              .resolving = EVERY_RESOLVER,
                              .many_streams = true},
};

const struct tp_route tp_route_without_unwinding = {
    .reading = "perf-tokenize",
    .resolving = "jit-resolve frame-intern frame-symbolize",
};

static const struct tp_route routes_without_decoding[TP_WORK_DECODING] = {
    [TP_WORK_NAMING] = {.reading = "",
                        .resolving = "frame-intern frame-symbolize",
                        .many_streams = true},
    [TP_WORK_RESOLVING] = {.reading = "", .resolving = EVERY_RESOLVER, .many_streams = true},
};

const struct tp_sink tp_sinks[] = {
    {"text", ".txt", "profile-report", NULL, TP_NEEDS_TOTALS},
    {"csv", ".csv", "profile-report", "--format=csv", TP_NEEDS_TOTALS},
    {"json", ".json", "profile-report", "--format=json", TP_NEEDS_TOTALS},
    {"folded", ".folded", "stack-fold", NULL, TP_NEEDS_TOTALS},
    {"html", ".html .htm", "flame-render", "--format=html", TP_NEEDS_TOTALS},
    {"svg", ".svg", "flame-render", "--format=svg", TP_NEEDS_TOTALS},
    {"pprof", ".pb.gz .pprof", "pprof-export", NULL, TP_NEEDS_TOTALS},
    {"pftrace", ".pftrace .perfetto-trace", "perfetto-export", NULL, TP_NEEDS_EVENTS},
    {"sqlite", ".db .sqlite", "sqlite-export", NULL, TP_NEEDS_EVENTS},
    {"autofdo", ".autofdo .afdo", "autofdo-export", "--format=autofdo", TP_NEEDS_RAW},
    {"bolt", ".bolt", "autofdo-export", "--format=bolt", TP_NEEDS_RAW},
    {"tps", ".tps", "record-filter", NULL, TP_NEEDS_EVENTS},
};

static const struct tp_routed_option routed_options[] = {
    /* Reading */
    {{"label", "KEY=VALUE", .help = "label the inputs (repeatable)"},
     .tools = TOKENIZERS " record-merge"},
    {{"buffer", "NAME", .help = "of an ETM snapshot, read only this buffer"},
     .tools = "etm-tokenize"},
    {{"summary", .help = "print the decoded and lost ETM trace of each binary"},
     .tools = "etm-decode"},
    {{"scale", "N", .help = "multiply the weights of folded input by N"},
     .tools = "folded-tokenize"},
    {{"columns", "1|2", .help = "how many weights end a line of folded input"},
     .tools = "folded-tokenize"},
    {{"followers", .help = "add the follower counters of Perfetto samples as events"},
     .tools = "perfetto-tokenize"},

    /* Naming */
    {{"symfs", "DIR", .help = "look for binaries, jitdumps and perf maps here (repeatable)"},
     .tools = "frame-unwind jit-resolve etm-decode frame-symbolize autofdo-export"},
    {{"vmlinux", "FILE", .help = "the kernel's code and symbols"},
     .tools = "etm-decode frame-symbolize autofdo-export"},
    {{"kallsyms", "FILE", .help = "the recorded machine's /proc/kallsyms"},
     .tools = "frame-symbolize"},
    {{"inlines", .help = "add inlined functions"}, .tools = "frame-symbolize"},
    {{"lines", .help = "add source files and lines"}, .tools = "frame-symbolize"},
    {{"r8-map", "FILE", .help = "restore names with this R8 or ProGuard mapping"},
     .tools = "frame-symbolize"},
    {{"jitdump", "FILE", .help = "read JIT code from this dump (repeatable)"},
     .tools = "frame-unwind jit-resolve"},
    {{"perf-map", "[PID=]FILE", .help = "read JIT code from this map (repeatable)"},
     .tools = "jit-resolve"},
    {{"tiers", .help = "keep JIT tiers apart"}, .tools = "jit-resolve"},
    {{"keep-code", .help = "keep the machine code of JIT functions"}, .tools = "jit-resolve"},

    /* Merging */
    {{"merge", .help = "merge the inputs into one stream"},
     .tools = "record-merge",
     .passed_as = ""},
    {{"aggregate", .help = "merge the inputs, dropping times and keeping totals"},
     .tools = "record-merge"},
    {{"keep-inputs", .help = "with --aggregate, keep each input's totals apart"},
     .tools = "record-merge"},

    /* Filtering */
    {{"start", "TIME",
      .help = "keep what happens from this time on: 1.5s, or @123.4s by the clock"},
     .tools = "record-filter",
     .needs_events = true},
    {{"end", "TIME", .help = "keep what happens before this time"},
     .tools = "record-filter",
     .needs_events = true},
    {{"time", "START..END", .help = "both at once; either may be left out"},
     .tools = "record-filter",
     .needs_events = true},
    {{"from", "REGEX", .help = "start where a matching function first runs"},
     .tools = "record-filter",
     .needs_events = true},
    {{"until", "REGEX", .help = "end where a matching function first runs after that"},
     .tools = "record-filter",
     .needs_events = true},
    {{"process", "REGEX", .help = "keep processes of this name or id (repeatable)"},
     .tools = "record-filter"},
    {{"thread", "REGEX", .help = "keep threads of this name or id (repeatable)"},
     .tools = "record-filter"},
    {{"cpu", "LIST", .help = "keep what ran on these processors, such as 0,4-7"},
     .tools = "record-filter",
     .before_stacks = true},
    {{"where", "KEY=VALUE", .help = "keep what has this label, or input=NAME (repeatable)"},
     .tools = "record-filter",
     .passed_as = "label"},
    {{"kind", "KIND", .help = "keep events of this record kind, such as slice (repeatable)"},
     .tools = "record-filter",
     .needs_events = true},
    {{"focus", "REGEX", .help = "keep stacks that have a matching frame"},
     .tools = "record-filter"},
    {{"ignore", "REGEX", .help = "drop stacks that have a matching frame"},
     .tools = "record-filter"},
    {{"hide", "REGEX", .help = "remove matching frames from stacks"}, .tools = "record-filter"},
    {{"hide-art", .help = "hide the frames of ART's interpreter"}, .tools = "record-filter"},
    {{"fold-recursion", .help = "hide each call that a function makes to itself"},
     .tools = "record-filter"},

    /* Writing */
    {{"weight", "wall|cpu|calls|samples|period|instructions", .help = "what to measure"},
     .tools = MEASURING_SINKS},
    {{"event", "NAME", .help = "which event to show or export"},
     .tools = MEASURING_SINKS " perfetto-export sqlite-export"},
    {{"signatures", .help = "add its signature to each Java method"},
     .tools = MEASURING_SINKS " perfetto-export sqlite-export"},
    {{"root", "thread|process|none", .help = "the first frame of each stack"},
     .tools = "stack-fold flame-render"},
    {{"exact-names", .help = "keep ids and compilers' clones apart in reports and flame graphs"},
     .tools = "profile-report flame-render"},
    {{"title", "TEXT", .help = "the flame graph's heading"}, .tools = "flame-render"},
    {{"by", "KEY",
      .help = "group the report by function, thread, process, binary, package, line, input or "
              "label:KEY"},
     .tools = "profile-report"},
    {{"callers", "REGEX", .help = "report who calls these functions"}, .tools = "profile-report"},
    {{"callees", "REGEX", .help = "report what these functions call"}, .tools = "profile-report"},
    {{"sort", "self|total", .help = "rank the report by this weight"}, .tools = "profile-report"},
    {{"binary", "REGEX", .help = "the binary to write AutoFDO or BOLT text for"},
     .tools = "autofdo-export"},
    {{"top", "N", .help = "how many rows to report"}, .tools = "profile-report"},
};

static struct tp_option table[TP_COUNT_OF(routed_options) + 1];
static const struct tp_routed_option *table_sources[TP_COUNT_OF(routed_options)];

const struct tp_route *tp_route_for(enum tp_format format)
{
    return routes[format].reading != NULL ? &routes[format] : NULL;
}

const struct tp_route *tp_route_for_saved(enum tp_work work_left)
{
    return work_left == TP_WORK_DECODING ? &routes[TP_FORMAT_STREAM]
                                         : &routes_without_decoding[work_left];
}

bool tp_list_has(const char *list, const char *word)
{
    size_t size = strlen(word);

    for (; *list != '\0'; list += strspn(list, " ")) {
        size_t listed_size = strcspn(list, " ");

        if (listed_size == size && strncasecmp(list, word, size) == 0)
            return true;
        list += listed_size;
    }
    return false;
}

const struct tp_sink *tp_sink_for_path(const char *path)
{
    for (const char *dot = strchr(tp_base_name(path), '.'); dot != NULL;
         dot = strchr(dot + 1, '.')) {
        for (size_t i = 0; i < TP_COUNT_OF(tp_sinks); i++) {
            if (tp_list_has(tp_sinks[i].suffixes, dot))
                return &tp_sinks[i];
        }
    }
    return NULL;
}

static bool note_option(const struct tp_option *option, const char *value, void *field,
                        struct tp_error *err)
{
    struct tp_given_options *given_options = field;
    int choice;

    /* A wrong choice is caught here, so that several stages do not each complain of it. */
    if (option->argument != NULL && strchr(option->argument, '|') != NULL &&
        !tp_parse_choice(option, value, &choice, err))
        return false;
    TP_PUSH(given_options, (struct tp_given_option){table_sources[option - table],
                                                    option->argument != NULL ? value : NULL});
    return true;
}

const struct tp_option *tp_routed_options(bool (*accept)(const struct tp_routed_option *routed))
{
    size_t count = 0;

    for (size_t i = 0; i < TP_COUNT_OF(routed_options); i++) {
        if (accept != NULL && !accept(&routed_options[i]))
            continue;
        table_sources[count] = &routed_options[i];
        table[count] = routed_options[i].option;
        table[count++].parse = note_option;
    }
    return table;
}

char *tp_spell_option(const struct tp_given_option *given, bool for_stage)
{
    const struct tp_routed_option *routed = given->routed;
    const char *name =
        for_stage && routed->passed_as != NULL ? routed->passed_as : routed->option.name;

    return given->value != NULL ? tp_format("--%s=%s", name, given->value)
                                : tp_format("--%s", name);
}
