#include "base/text.h"
#include "cli/messages.h"
#include "cli/tool.h"
#include "sources/etm/stage.h"

struct context {
    bool wants_summary;
    struct tp_etm_choices choices;
};

static const struct tp_option options[] = {
    {"instructions", NULL, "add an instruction row for each executed instruction",
     TP_FIELD(struct context, choices.lists_instructions)},
    {.spec = &tp_summary_option, TP_FIELD(struct context, wants_summary)},
    {.spec = &tp_trust_files_option, TP_FIELD(struct context, choices.trusts_files)},
    {.spec = &tp_symfs_option, TP_FIELD(struct context, choices.finder.given.symfs)},
    {.spec = &tp_vmlinux_option, TP_FIELD(struct context, choices.finder.given.vmlinux)},
    {0},
};

static void show_summary(const struct tp_stream *stream, const char *table)
{
    struct tp_buffer text = {0};

    tp_append_printable(&text, stream->header.input);
    tp_append_format(&text, ":\n%s", table);
    tp_print_to_stderr(tp_buffer_string(&text));
    tp_buffer_deinit(&text);
}

static bool start(struct tp_run *run, struct tp_error *err)
{
    struct context *context = run->context;

    context->choices.show_summary = context->wants_summary ? show_summary : NULL;
    return tp_check_given_places(&context->choices.finder.given, err);
}

static void cleanup(struct tp_run *run)
{
    struct context *context = run->context;

    tp_finder_deinit(&context->choices.finder);
}

static const struct tp_tool tool = {
    .name = "etm-decode",
    .summary = "decode Arm ETMv4 or ETE trace into the ranges of code that ran",
    .description =
        "Reads the output of etm-tokenize, and writes each range of A64, A32 or T32\n"
        "instructions that ran, with its CPU, thread and mapping. record-dump shows these\n"
        "as range rows. Exceptions, timestamps, cycle counts, context changes,\n"
        "transactions and gaps come between them, as etm_element rows. The etm_summary\n"
        "rows say how much trace was decoded and lost for each binary.\n"
        "\n"
        "Decoding needs the code that ran. A snapshot includes it. For a perf recording,\n"
        "the exact binaries must be at their recorded paths or under --symfs, and the\n"
        "kernel needs --vmlinux. Where code is missing, or may not be what ran, decoding\n"
        "resumes at the next address in the trace. After damage or an overflow, it\n"
        "resumes at the next synchronisation point. Both kinds of loss are counted.\n",
    .example = "  etm-tokenize perf.data | etm-decode --symfs symbols --summary >etm.tps\n"
               "  etm-tokenize snapshot/ | etm-decode --instructions |\n"
               "      record-dump --kind instruction --fields address,opcode,type\n",
    .options = options,
    .start = start,
    .cleanup = cleanup,
};

int main(int argc, char **argv)
{
    struct context context = {0};
    const struct tp_stage stage = tp_etm_stage(&context.choices);

    return tp_filter_main(&tool, &context, &stage, argc, argv);
}
