#include "cli/tool.h"
#include "filters/jit/resolver.h"

static const struct tp_option options[] = {
    {"jitdump", "FILE",
     "read this jitdump, for the process that mapped a dump of its pid or else has that pid; "
     "repeatable",
     TP_FIELD(struct tp_jit_options, jitdumps)},
    {"perf-map", "[PID=]FILE",
     "read this perf map, for process PID; the default is the PID in perf-PID.map, or else every "
     "process; repeatable",
     TP_FIELD(struct tp_jit_options, perf_maps)},
    {"symfs", "DIR", "look under this folder first, by recorded path and by base name; repeatable",
     TP_FIELD(struct tp_jit_options, symfs)},
    {"tiers", NULL, "keep the tier in names, so that each tier is a function of its own",
     TP_FIELD(struct tp_jit_options, tiers)},
    {"keep-code", NULL, "put the machine code in the jit_code rows",
     TP_FIELD(struct tp_jit_options, keep_code)},
    {0},
};

static const struct tp_tool tool = {
    .name = "jit-resolve",
    .summary = "find the JIT code that lived at each sampled address",
    .description =
        "Runtimes reuse addresses, so a name is right only for a time. This filter\n"
        "applies code loads and moves by time, from jitdumps and from the stream itself.\n"
        "A load evicts, whole, all code that it overlaps. Run it before frame-intern.\n"
        "\n"
        "It finds the jitdump that a process mapped (jit-PID.dump) or, failing that, its\n"
        "/tmp/perf-PID.map: under --symfs, beside the recording, or at the recorded\n"
        "place. A perf map has no times, so its names can be stale. For a jitdump, record\n"
        "with `perf record -k mono`. On live input it follows a dump as it grows.\n",
    .example = "  perf record -g -k mono node --perf-prof app.js\n"
               "  perf-tokenize perf.data | jit-resolve | frame-intern | frame-symbolize |\n"
               "      stack-fold\n",
    .options = options,
};

int main(int argc, char **argv)
{
    struct tp_jit_options chosen = {0};
    const struct tp_stage stage = tp_jit_stage(&chosen);

    return tp_filter_main(&tool, &chosen, &stage, argc, argv);
}
