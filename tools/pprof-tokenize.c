#include "cli/tool.h"
#include "sources/pprof/tokenize.h"

static const struct tp_tool tool = {
    .name = "pprof-tokenize",
    .summary = "read pprof profiles",
    .description =
        "Reads the protobuf profiles of Go, pprof and other profilers, and writes their\n"
        "frames, stacks and totals. The output can go straight to a sink.\n"
        "\n"
        "Each sample type becomes an event. Pick one with a sink's --event; the default\n"
        "is the same as pprof's. A type named `samples` supplies the sample counts of the\n"
        "other types. Times are converted to nanoseconds. Labels such as `thread`, `tid`,\n"
        "`process` and `pid` become threads, and the others stay labels.\n",
    .example = "  pprof-tokenize cpu.pb.gz | stack-fold\n"
               "  pprof-tokenize heap.pb.gz | stack-fold --event alloc_objects\n",
};

int main(int argc, char **argv)
{
    static const struct tp_tokenizer tokenizer = {.tokenize = tp_pprof_tokenize};

    return tp_tokenizer_main(&tool, NULL, &tokenizer, argc, argv);
}
