#include "cli/tool.h"
#include "filters/unwind/samples.h"

static const struct tp_option options[] = {
    {.spec = &tp_symfs_option, TP_FIELD(struct tp_unwinding, cache.finder.given.symfs)},
    {.spec = &tp_jitdump_option, TP_FIELD(struct tp_unwinding, jitdumps)},
    {0},
};

static void cleanup(struct tp_run *run)
{
    struct tp_unwinding *unwinding = run->context;

    tp_cfi_cache_deinit(&unwinding->cache);
}

static const struct tp_tool tool = {
    .name = "frame-unwind",
    .summary = "turn recorded registers and stack bytes into call stacks",
    .description =
        "Unwinds the samples of `perf record --call-graph dwarf` and of `simpleperf\n"
        "record --no-unwind`, for x86-64 and arm64, on any host. It replaces each\n"
        "sample's registers and stack bytes with its user frames. In an arm64\n"
        "frame-pointer sample, it restores the caller of a leaf function that has no\n"
        "frame. Other samples are not changed.\n"
        "\n"
        "The unwind rules come from .eh_frame or .debug_frame, in the binary or its debug\n"
        "file, and from jitdumps. Where there are none, it follows the frame pointer. It\n"
        "looks for files in the same places as frame-symbolize and jit-resolve. If\n"
        "unwinding stops early, the sample keeps the frames found so far, and the reason\n"
        "is counted.\n",
    .example = "  perf-tokenize perf.data | frame-unwind --symfs sysroot | jit-resolve |\n"
               "    frame-intern | frame-symbolize --symfs sysroot | stack-fold\n",
    .options = options,
    .cleanup = cleanup,
};

int main(int argc, char **argv)
{
    struct tp_unwinding context = {0};
    const struct tp_stage stage = tp_unwind_stage(&context);

    return tp_filter_main(&tool, &context, &stage, argc, argv);
}
