#include "cli/tool.h"
#include "sources/perf/tokenize.h"

static const struct tp_tool tool = {
    .name = "perf-tokenize",
    .summary = "read perf.data from Linux perf or Android simpleperf",
    .description =
        "Writes each recording's samples in time order, as raw_sample rows, with the\n"
        "threads, mappings, build ids and embedded symbols that later stages name them\n"
        "by. Each event stays apart. A simpleperf off-CPU sample weighs the time until\n"
        "its thread runs again.\n"
        "\n"
        "It reads file mode and pipe mode, with or without perf record -z. Pipe mode\n"
        "flows as it is recorded. File mode keeps its build ids and symbols at the end,\n"
        "so from a pipe or a compressed file it is first copied to $TMPDIR.\n"
        "\n"
        "A cut or killed recording gives what it holds, with a warning. For Arm ETM\n"
        "traces, use etm-tokenize.\n",
    .example = "  perf-tokenize perf.data | frame-intern | frame-symbolize | stack-fold\n"
               "  perf record -g -o - ./app | perf-tokenize | record-dump --kind raw_sample\n",
};

static const struct tp_tokenizer tokenizer = {.tokenize = tp_perf_tokenize};

int main(int argc, char **argv)
{
    return tp_tokenizer_main(&tool, NULL, &tokenizer, argc, argv);
}
