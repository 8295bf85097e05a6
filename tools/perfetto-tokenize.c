#include "cli/tool.h"
#include "sources/perfetto/tokenize.h"
#include "sources/simpleperf/tokenize.h"
#include "stream/format.h"

struct context {
    bool followers;
};

static const struct tp_option options[] = {
    {"followers", NULL,
     "write each sample once more for each follower counter, as an event of that counter's name",
     TP_FIELD(struct context, followers)},
    {0},
};

static const struct tp_tool tool = {
    .name = "perfetto-tokenize",
    .summary = "read Perfetto traces into a record stream",
    .description =
        "Reads the protobuf traces of Perfetto and Chrome, compressed or not, and writes\n"
        "their events in time order:\n"
        "\n"
        "  track events and atrace markers     calls, of the event `slices`\n"
        "  traced_perf's and Chrome's samples  samples, named by the trace's symbols\n"
        "                                      and deobfuscation maps\n"
        "  V8's code events                    JIT code, for jit-resolve\n"
        "\n"
        "A track that is not a thread becomes a thread with the label track=async. Other\n"
        "packets are counted by kind. A trace with none of the above is an error that\n"
        "says what it does hold. Large traces are sorted through a file in $TMPDIR.\n"
        "\n"
        "It also reads the simpleperf recordings that Android Studio saves as .trace.\n",
    .example = "  perfetto-tokenize app.pftrace | jit-resolve | frame-intern | stack-fold\n",
    .options = options,
};

static bool tokenize(struct tp_input *input, struct tp_error *err)
{
    struct context *context = input->context;

    if (tp_format_of(input->source) == TP_FORMAT_SIMPLEPERF_PROTO)
        return tp_studio_tokenize(input, err);
    return tp_perfetto_tokenize(input, context->followers, err);
}

int main(int argc, char **argv)
{
    struct context context = {0};
    static const struct tp_tokenizer tokenizer = {.tokenize = tokenize};

    return tp_tokenizer_main(&tool, &context, &tokenizer, argc, argv);
}
