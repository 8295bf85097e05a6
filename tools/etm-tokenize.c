#include <libgen.h>

#include "base/text.h"
#include "catalog/recognise.h"
#include "cli/tool.h"
#include "sources/etm/recording.h"
#include "sources/etm/snapshot.h"

struct context {
    const char *buffer_name;
};

static const struct tp_option options[] = {
    {.spec = &tp_buffer_option, TP_FIELD(struct context, buffer_name)},
    {0},
};

static const struct tp_cause idle_buffer = {
    .name = "etm_buffer_option_unused",
    .severity = TP_WARNING,
    .message = "--buffer does nothing here, because only a snapshot names its buffers.",
    .uncounted = true,
};

static bool tokenize_folder_of(struct tp_input *input, struct tp_error *err)
{
    struct context *context = input->context;
    char *path = tp_strdup(input->name);
    bool ok = tp_tokenize_snapshot(input, dirname(path), context->buffer_name, err);

    free(path);
    return ok;
}

static bool tokenize(struct tp_input *input, struct tp_error *err)
{
    struct context *context = input->context;

    if (input->source == NULL)
        return tp_tokenize_snapshot(input, input->name, context->buffer_name, err);
    if (tp_equal(tp_base_name(input->name), TP_SNAPSHOT_INDEX))
        return tokenize_folder_of(input, err);
    if (tp_format_of(input->source) != &tp_perf_format)
        return tp_fail_format(input->source, "an ETM recording or a trace snapshot's folder", err);
    tp_lose(&input->losses, &idle_buffer, context->buffer_name != NULL);
    return tp_tokenize_etm_recording(input, err);
}

static const struct tp_tool tool = {
    .name = "etm-tokenize",
    .summary = "read Arm ETMv4 or ETE recordings",
    .operands = "[FILE|DIR...]",
    .description =
        "Writes the configuration, sessions and packets of each trace unit, for\n"
        "etm-decode.\n"
        "\n"
        "A FILE is a perf.data recording of the cs_etm event, from Linux perf or\n"
        "simpleperf. Its threads and mappings are written too. It is read twice, so piped\n"
        "or compressed input is first copied to $TMPDIR.\n"
        "\n"
        "A DIR is a trace snapshot: a folder with a snapshot.ini, as Arm's debuggers save\n"
        "it. Each of its buffers is decoded separately, using the memory dumps of its\n"
        "cores.\n"
        "\n"
        "PTM, ETMv3, data trace, conditional instruction trace, Intel PT and simpleperf's\n"
        "branch lists are not supported.\n",
    .example = "  etm-tokenize perf.data | etm-decode --symfs symbols | autofdo-export\n"
               "  etm-tokenize snapshot/ --buffer ETB_0 | etm-decode |\n"
               "      record-dump --kind range\n",
    .options = options,
};

static const struct tp_tokenizer tokenizer = {.tokenize = tokenize, .takes_folders = true};

int main(int argc, char **argv)
{
    struct context context = {0};

    return tp_tokenizer_main(&tool, &context, &tokenizer, argc, argv);
}
