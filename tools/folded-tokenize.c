#include "cli/tool.h"
#include "sources/folded/tokenize.h"

#define NO_SCALE UINT64_MAX

struct context {
    struct tp_folded_options reading;
};

static const struct tp_option options[] = {
    {"scale", "N",
     "multiply each weight by N and round it; by default 1, or a million for fractions",
     TP_FIELD(struct context, reading.scale)},
    {"columns", "1|2",
     "how many weights end a line, of which the last is read; by default as the lines show",
     TP_FIELD(struct context, reading.columns)},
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
    .summary = "read folded stacks into a record stream",
    .description =
        "Reads lines of the form `main;work;leaf 12`, as stack-fold and many other\n"
        "profilers write them, so that they can be drawn, merged and compared. The stream\n"
        "needs no further stage before a sink. Its one event is `samples`, and it has no\n"
        "threads: the first frame of a line is a frame like the others.\n"
        "\n"
        "Names are kept as they are. One that ends in _[k] is marked as kernel code, and\n"
        "one that ends in _[j] or _[i] as JIT code. Blank lines and comments that start\n"
        "with # are skipped. Other lines without a weight are skipped with a warning.\n"
        "Weights with fractions are multiplied, so that they keep their proportions.\n",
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
