#include "cli/tool.h"
#include "sources/pprof/tokenize.h"

static const struct tp_tool tool = {
    .name = "pprof-tokenize",
    .summary = "read pprof profiles into a record stream",
    .description =
        "Reads the protobuf profiles of Go, pprof and other profilers, compressed or\n"
        "not, and writes their frames, stacks and totals. The stream needs no further\n"
        "stage before a sink.\n"
        "\n"
        "Each sample type becomes an event, which a sink's --event picks; the default is\n"
        "pprof's. A type named `samples` gives the other types their sample counts. Times\n"
        "are converted to nanoseconds. Labels such as `thread`, `tid`, `process` and\n"
        "`pid` become threads, and the others stay labels.\n",
    .example = "  pprof-tokenize cpu.pb.gz | stack-fold\n"
               "  pprof-tokenize heap.pb.gz | stack-fold --event alloc_objects\n",
};

int main(int argc, char **argv)
{
    static const struct tp_tokenizer tokenizer = {.tokenize = tp_pprof_tokenize};

    return tp_tokenizer_main(&tool, NULL, &tokenizer, argc, argv);
}
