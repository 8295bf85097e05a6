#include "cli/tool.h"
#include "filters/jit/resolver.h"

static const struct tp_option options[] = {
    {.spec = &tp_jitdump_option, TP_FIELD(struct tp_jit_options, jitdumps)},
    {.spec = &tp_perf_map_option, TP_FIELD(struct tp_jit_options, perf_maps)},
    {.spec = &tp_symfs_option, TP_FIELD(struct tp_jit_options, symfs)},
    {.spec = &tp_tiers_option, TP_FIELD(struct tp_jit_options, tiers)},
    {.spec = &tp_keep_code_option, TP_FIELD(struct tp_jit_options, keep_code)},
    {0},
};

static const struct tp_tool tool = {
    .name = "jit-resolve",
    .summary = "find the JIT function at each sampled address",
    .description =
        "A runtime reuses addresses, so an address means different functions at different\n"
        "times. This filter replays the code loads and moves in time order, from jitdumps\n"
        "and from the stream. A load replaces all code that it overlaps. Run it before\n"
        "frame-intern.\n"
        "\n"
        "It looks for the jitdump that a process mapped (jit-PID.dump), or else for its\n"
        "/tmp/perf-PID.map: under --symfs, beside the recording, and at the recorded\n"
        "path. A perf map has no times, so its names can be out of date. For a jitdump,\n"
        "record with `perf record -k mono`. With live input, it reads the dump as it\n"
        "grows.\n",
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
