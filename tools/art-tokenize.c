#include "cli/tool.h"
#include "sources/art/tokenize.h"

struct context {
    struct tp_art_options chosen;
};

static const struct tp_option options[] = {
    {"totals", NULL,
     "write only each stack's totals; this is faster than piping to frame-intern --totals",
     TP_FIELD(struct context, chosen.totals_only)},
    {"pid-first", NULL,
     "read a streamed trace twice, to find its pid before writing; a timeline needs this",
     TP_FIELD(struct context, chosen.pid_first)},
    {0},
};

static const struct tp_tool tool = {
    .name = "art-tokenize",
    .summary = "read Android method traces",
    .description =
        "Reads ART method traces, and writes a stream for each with a call row for every\n"
        "method entry and exit. It reads versions 1 to 5, buffered or streamed, from a\n"
        "file or a pipe. If a trace is cut short, it keeps the complete records and\n"
        "warns.\n",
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
