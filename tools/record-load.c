#include "cli/tool.h"
#include "sources/jsonl/load.h"

static const struct tp_tool tool = {
    .name = "record-load",
    .summary = "turn JSON lines into a stream",
    .description =
        "The inverse of record-dump. Rows written by hand need no header, schema or end\n"
        "row, and can give names in place of ids. Input that has a header must have its\n"
        "end row. Where a row has an id that an earlier row defines, the id wins over the\n"
        "name beside it.\n",
    .example = "  echo '{\"kind\":\"sample\",\"thread\":\"main\",\"stack\":[\"run\",\"draw\"]}' |\n"
               "    record-load | stack-fold\n",
};

int main(int argc, char **argv)
{
    return tp_tokenizer_main(&tool, NULL, &(struct tp_tokenizer){.tokenize = tp_load_json_lines},
                             argc, argv);
}
