#include "cli/tool.h"
#include "sources/jsonl/load.h"

static const struct tp_tool tool = {
    .name = "record-load",
    .summary = "turn JSON lines into a stream",
    .description =
        "Reads the JSON lines that record-dump prints. Rows that you write yourself need\n"
        "no header, schema or end row, and can give names in place of ids. If the input\n"
        "has a header row, it must also have an end row. If a row has both a name and an\n"
        "id that an earlier row defines, the id is used.\n",
    .example = "  echo '{\"kind\":\"sample\",\"thread\":\"main\",\"stack\":[\"run\",\"draw\"]}' |\n"
               "    record-load | stack-fold\n",
};

int main(int argc, char **argv)
{
    return tp_tokenizer_main(&tool, NULL, &(struct tp_tokenizer){.tokenize = tp_load_json_lines},
                             argc, argv);
}
