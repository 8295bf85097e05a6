#include "cli/tool.h"
#include "filters/intern/stage.h"
#include "sources/etm/stacks.h"

static const struct tp_option options[] = {
    {"totals", NULL,
     "write only each stack's totals, which is enough for folded stacks, reports and flame graphs",
     TP_FIELD(struct tp_intern_options, totals_only)},
    {"pool", NULL,
     "share frames among the processes that run a file, and among the compilations of a JIT "
     "function; --totals implies this",
     TP_FIELD(struct tp_intern_options, pools_code)},
    {0},
};

static const struct tp_tool tool = {
    .name = "frame-intern",
    .summary = "turn calls, samples and ranges into call stacks",
    .description =
        "Builds the call stacks, and writes each distinct frame and call site only once.\n"
        "After this stage, every input format looks the same to the sinks.\n"
        "\n"
        "A method's entry and exit become one slice, with its wall and CPU time. A\n"
        "sample's addresses become offsets in the files that were mapped at that time, or\n"
        "the JIT code that jit-resolve found. Ranges from etm-decode become instruction\n"
        "counts, on stacks that are rebuilt from the calls, returns and exceptions.\n"
        "Scheduler events become thread states, each with the stack that waited or ran.\n",
    .example = "  art-tokenize app.trace | frame-intern | record-dump --kind slice\n",
    .options = options,
};

int main(int argc, char **argv)
{
    struct tp_intern_options chosen = {.builder = &tp_etm_stack_builder};
    const struct tp_stage stage = tp_intern_stage(&chosen);

    return tp_filter_main(&tool, &chosen, &stage, argc, argv);
}
