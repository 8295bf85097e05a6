#include "cli/tool.h"
#include "filters/intern/stage.h"

static const struct tp_option options[] = {
    {"totals", NULL,
     "write only each stack's sum, which is all that folding, reports and flame graphs need",
     TP_FIELD(struct tp_intern_options, totals_only)},
    {0},
};

static const struct tp_tool tool = {
    .name = "frame-intern",
    .summary = "turn calls, samples and ranges into stacks of interned frames",
    .description =
        "Follows each thread's stack, and writes each distinct frame and call site once.\n"
        "Entries and exits become one slice for each call, with its wall and CPU times.\n"
        "A sample's addresses become places in the mappings of their time, or the JIT\n"
        "code that jit-resolve found there.\n"
        "The ranges from etm-decode become totals of instructions, on stacks that are\n"
        "rebuilt from their calls, returns and exceptions.\n"
        "After this stage every source looks the same to the sinks.\n",
    .example = "  art-tokenize app.trace | frame-intern | record-dump --kind slice\n",
    .options = options,
};

int main(int argc, char **argv)
{
    struct tp_intern_options chosen = {0};
    const struct tp_stage stage = tp_intern_stage(&chosen);

    return tp_filter_main(&tool, &chosen, &stage, argc, argv);
}
