#include "cli/tool.h"
#include "sources/folded/tokenize.h"

#define NO_SCALE UINT64_MAX

struct context {
    struct tp_folded_options reading;
};

static const struct tp_option options[] = {
    {.spec = &tp_scale_option, TP_FIELD(struct context, reading.scale)},
    {.spec = &tp_columns_option, TP_FIELD(struct context, reading.columns)},
    {0},
};

static bool configure(struct tp_run *run, struct tp_error *err)
{
    struct context *context = run->context;

    if (context->reading.scale == 0)
        return tp_fail(err, "--scale must be at least 1");
    if (context->reading.scale == NO_SCALE)
        context->reading.scale = 0;
    return true;
}

static const struct tp_tool tool = {
    .name = "folded-tokenize",
    .summary = "read folded stacks",
    .description =
        "Reads lines such as `main;work;leaf 12`, which stack-fold and many profilers\n"
        "write, so that they can be drawn, merged and compared. The output can go\n"
        "straight to a sink. It has one event, `samples`, and no threads: the first name\n"
        "on a line is an ordinary frame.\n"
        "\n"
        "Names are not changed. One that ends in _[k] is marked as kernel code, and one\n"
        "that ends in _[j] or _[i] as JIT code. Blank lines and # comments are skipped.\n"
        "Any other line without a weight is skipped with a warning. If weights have\n"
        "fractions, all are scaled up to whole numbers.\n",
    .example = "  folded-tokenize stacks.folded | flame-render -o stacks.html\n",
    .options = options,
    .configure = configure,
};

static bool tokenize(struct tp_input *input, struct tp_error *err)
{
    struct context *context = input->context;

    return tp_folded_tokenize(input, context->reading, err);
}

int main(int argc, char **argv)
{
    struct context context = {.reading = {.scale = NO_SCALE}};
    static const struct tp_tokenizer tokenizer = {.tokenize = tokenize};

    return tp_tokenizer_main(&tool, &context, &tokenizer, argc, argv);
}
