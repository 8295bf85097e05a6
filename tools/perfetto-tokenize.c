#include "catalog/recognise.h"
#include "cli/tool.h"
#include "sources/perfetto/tokenize.h"
#include "sources/simpleperf/tokenize.h"

struct context {
    bool followers;
};

static const struct tp_option options[] = {
    {.spec = &tp_followers_option, TP_FIELD(struct context, followers)},
    {0},
};

static const struct tp_tool tool = {
    .name = "perfetto-tokenize",
    .summary = "read Perfetto traces",
    .description =
        "Reads the protobuf traces of Perfetto and Chrome, and writes their events in\n"
        "time order. Track events and atrace markers become calls, under the event name\n"
        "`slices`. Samples from traced_perf and Chrome are named from the trace's symbols\n"
        "and deobfuscation maps. V8's code events become JIT code, for jit-resolve.\n"
        "\n"
        "A track that is not a thread is shown as a thread with the label track=async.\n"
        "Other packets are only counted. If a trace has nothing that this tool reads, the\n"
        "error says what it does hold. Large traces are sorted in a file in $TMPDIR.\n"
        "\n"
        "It also reads the simpleperf recordings that Android Studio saves as .trace.\n",
    .example = "  perfetto-tokenize app.pftrace | jit-resolve | frame-intern | stack-fold\n",
    .options = options,
};

static bool tokenize(struct tp_input *input, struct tp_error *err)
{
    struct context *context = input->context;

    if (tp_format_of(input->source) == &tp_studio_format)
        return tp_studio_tokenize(input, err);
    return tp_perfetto_tokenize(input, context->followers, err);
}

int main(int argc, char **argv)
{
    struct context context = {0};
    static const struct tp_tokenizer tokenizer = {.tokenize = tokenize};

    return tp_tokenizer_main(&tool, &context, &tokenizer, argc, argv);
}
