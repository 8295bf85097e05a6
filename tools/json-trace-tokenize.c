#include "catalog/entries.h"
#include "cli/tool.h"
#include "sources/chrome/tokenize.h"

struct context {
    const char *slice_arg;
};

static const struct tp_option options[] = {
    {.spec = &tp_slice_arg_option, TP_FIELD(struct context, slice_arg)},
    {0},
};

static const struct tp_tool tool = {
    .name = "json-trace-tokenize",
    .summary = "read Chrome's JSON traces and V8 profiles",
    .description =
        "Reads traces in Chrome's JSON format, as DevTools, clang -ftime-trace, Bazel,\n"
        "CMake, PyTorch and viztracer write them. Slices become calls, under the event\n"
        "name `slices`. Counters are kept. Large traces are sorted in a file in $TMPDIR.\n"
        "\n"
        "It also reads V8's .cpuprofile and .heapprofile. CPU samples, there or in a\n"
        "trace, are the event `js-time`, and sampled bytes are the event `js-heap`.\n",
    .example = "  json-trace-tokenize trace.json | frame-intern | stack-fold\n",
    .options = options,
};

static bool tokenize(struct tp_input *input, struct tp_error *err)
{
    const struct context *context = input->context;

    return tp_chrome_tokenize(input, context->slice_arg, err);
}

int main(int argc, char **argv)
{
    struct context context = {0};
    static const struct tp_tokenizer tokenizer = {.tokenize = tokenize};

    return tp_tokenizer_main(&tool, &context, &tokenizer, argc, argv);
}
