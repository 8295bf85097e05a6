#include "cli/tool.h"
#include "sources/art/tokenize.h"

struct context {
    struct tp_art_options chosen;
};

static const struct tp_option options[] = {
    {"totals", NULL,
     "write only each stack's sum: the same as a frame-intern --totals after it, and faster",
     TP_FIELD(struct context, chosen.totals_only)},
    {"pid-first", NULL, "read a streamed trace twice, so that a timeline has its pid",
     TP_FIELD(struct context, chosen.pid_first)},
    {0},
};

static const struct tp_tool tool = {
    .name = "art-tokenize",
    .summary = "read Android method traces",
    .description =
        "Writes one stream for each trace, with a call row for each entry and exit. It\n"
        "reads versions 1 to 3, buffered or streamed, and the opt-in versions 4 and 5;\n"
        "from a file or a pipe; plain, gzip or zstd. A trace that is cut short gives its\n"
        "whole records and a warning.\n",
    .example = "  art-tokenize --totals app.trace | stack-fold > app.folded\n"
               "  art-tokenize --pid-first app.trace | frame-intern |\n"
               "      perfetto-export -o app.pftrace\n",
    .options = options,
};

static bool tokenize(struct tp_input *input, struct tp_error *err)
{
    struct context *context = input->context;

    return tp_art_tokenize(input, context->chosen, err);
}

int main(int argc, char **argv)
{
    struct context context = {0};

    return tp_tokenizer_main(&tool, &context, &(struct tp_tokenizer){.tokenize = tokenize}, argc,
                             argv);
}
