#include "cli/tool.h"
#include "sources/jit/tokenize.h"

struct context {
    bool keep_code;
};

static const struct tp_option options[] = {
    {"keep-code", NULL, "put the machine code in the rows", TP_FIELD(struct context, keep_code)},
    {0},
};

static const struct tp_tool tool = {
    .name = "jit-tokenize",
    .summary = "list the code in a jitdump or perf map",
    .description = "Writes a code_change row for each load, move or map entry, as recorded and in\n"
                   "the order of the file, and then fact rows that count the file's records. A\n"
                   "profile does not need this tool: jit-resolve reads these files itself.\n",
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
