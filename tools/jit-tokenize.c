#include "cli/tool.h"
#include "sources/jit/tokenize.h"

struct context {
    bool keep_code;
};

static const struct tp_option options[] = {
    {.spec = &tp_keep_code_option, TP_FIELD(struct context, keep_code)},
    {0},
};

static const struct tp_tool tool = {
    .name = "jit-tokenize",
    .summary = "list the code in a jitdump or perf map",
    .description =
        "Writes a code_change row for each load, move or map entry, in the order of the\n"
        "file, and then fact rows that count the file's records. You do not need this\n"
        "tool to make a profile: jit-resolve reads these files itself.\n",
    .example = "  jit-tokenize jit-42.dump |\n"
               "      record-dump --kind code_change --fields ts,start,name\n",
    .options = options,
};

static bool tokenize(struct tp_input *input, struct tp_error *err)
{
    struct context *context = input->context;

    return tp_jit_tokenize(input, context->keep_code, err);
}

int main(int argc, char **argv)
{
    struct context context = {0};

    return tp_tokenizer_main(&tool, &context, &(struct tp_tokenizer){.tokenize = tokenize}, argc,
                             argv);
}
