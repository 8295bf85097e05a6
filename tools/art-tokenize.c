#include "art/tokenize.h"
#include "tool/tool.h"

static const struct tp_tool tool = {
    .name = "art-tokenize",
    .summary = "read Android method traces",
    .description =
        "Writes one stream for each trace, with a call row for each entry and exit. It reads\n"
        "versions 1 to 3, buffered or streamed, and 4 and 5 from Android 15 on; from a file\n"
        "or a pipe; plain, gzip or zstd. A trace that is cut short gives its whole records\n"
        "and a warning.\n",
    .example = "  art-tokenize app.trace | frame-intern --totals | stack-fold > app.folded\n",
};

int main(int argc, char **argv)
{
    return tp_tokenizer_main(&tool, &(struct tp_tokenizer){.tokenize = tp_art_tokenize}, argc,
                             argv);
}
