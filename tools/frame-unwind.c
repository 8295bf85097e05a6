#include "binary/finder.h"
#include "cli/tool.h"
#include "filters/jit/options.h"
#include "filters/unwind/cfi.h"
#include "filters/unwind/samples.h"

struct context {
    struct tp_given_places places;
    struct tp_jit_options jit;
};

static const struct tp_option options[] = {
    {.group = tp_symfs_options, TP_FIELD(struct context, places)},
    {.spec = &tp_jitdump_option, TP_FIELD(struct context, jit.jitdumps)},
    {0},
};

static bool start(struct tp_run *run, struct tp_error *err TP_UNUSED)
{
    struct context *context = run->context;

    context->jit.symfs = context->places.symfs;
    tp_use_places(context->places);
    return true;
}

static void cleanup(struct tp_run *run TP_UNUSED)
{
    tp_release_cfi();
    tp_release_binaries();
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
    .start = start,
    .cleanup = cleanup,
};

int main(int argc, char **argv)
{
    struct context context = {.jit = {.for_unwinding = true}};
    const struct tp_stage stage = tp_unwind_stage(&context.jit);

    return tp_filter_main(&tool, &context, &stage, argc, argv);
}
