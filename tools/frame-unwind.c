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
    {"jitdump", "FILE",
     "take rules from this jitdump, which is bound as in jit-resolve; repeatable",
     TP_FIELD(struct context, jit.jitdumps)},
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
        "record --no-unwind`, for x86-64 and arm64, on any host. Each sample gets its\n"
        "user frames after its kernel frames, and loses its registers and stack bytes.\n"
        "An arm64 frame-pointer sample regains the caller of a leaf that has no frame.\n"
        "Other samples pass unchanged.\n"
        "\n"
        "The rules come from each binary's .eh_frame, or from .debug_frame in it or in\n"
        "its debug file, and from the jitdump that a process mapped. Code without rules\n"
        "is crossed by its frame pointer. Files are looked for where frame-symbolize and\n"
        "jit-resolve look. A stack that ends early keeps the frames found so far, and is\n"
        "counted by cause.\n",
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
