#include "cli/tool.h"
#include "sources/perf/tokenize.h"

struct context {
    struct tp_perf_options chosen;
};

static const struct tp_option options[] = {
    {"pool", NULL,
     "after 4,096 exits, let new threads take over the rows of exited ones with the same names, "
     "which bounds the memory of outputs that sum",
     TP_FIELD(struct context, chosen.pools)},
    {"totals", NULL,
     "write only what frame-intern --totals needs: as --pool, and sum the tracepoint samples that "
     "have no stack",
     TP_FIELD(struct context, chosen.totals_only)},
    {0},
};

static const struct tp_tool tool = {
    .name = "perf-tokenize",
    .summary = "read perf.data from Linux perf or Android simpleperf",
    .description =
        "Writes each recording's samples in time order, as raw_sample rows. It also\n"
        "writes the threads, mappings, build ids and embedded symbols that later stages\n"
        "need to name them. Events are kept apart. Context switches and wakings become\n"
        "sched_event rows. The weight of a simpleperf off-CPU sample is the time until\n"
        "its thread runs again.\n"
        "\n"
        "It reads file mode and pipe mode, with or without perf record -z. Pipe mode is\n"
        "read while it is being recorded. File mode has its build ids and symbols at the\n"
        "end, so piped or compressed input is first copied to $TMPDIR.\n"
        "\n"
        "If a recording is cut short, it keeps what is there and warns. For Arm ETM\n"
        "traces, use etm-tokenize.\n",
    .example = "  perf-tokenize perf.data | frame-intern | frame-symbolize | stack-fold\n"
               "  perf record -g -o - ./app | perf-tokenize | record-dump --kind raw_sample\n",
    .options = options,
};

static bool tokenize(struct tp_input *input, struct tp_error *err)
{
    const struct context *context = input->context;

    return tp_perf_tokenize(input, context->chosen, err);
}

static const struct tp_tokenizer tokenizer = {.tokenize = tokenize};

int main(int argc, char **argv)
{
    struct context context = {0};

    return tp_tokenizer_main(&tool, &context, &tokenizer, argc, argv);
}
