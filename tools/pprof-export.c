#include "cli/tool.h"
#include "sinks/pprof/pprof.h"

struct context {
    struct tp_pprof_export exporter;
    struct tp_view view;
};

static const struct tp_option options[] = {
    {.group = tp_measure_options, TP_FIELD(struct context, view)},
    {0},
};

static bool finish(struct tp_run *run, struct tp_error *err)
{
    struct context *context = run->context;

    return tp_pprof_export_write(&context->exporter, run->output, &run->losses, err);
}

static void cleanup(struct tp_run *run)
{
    struct context *context = run->context;

    tp_profile_deinit(&context->exporter.profile);
}

static const struct tp_tool tool = {
    .name = "pprof-export",
    .summary = "write a gzipped profile for pprof and speedscope",
    .description =
        "Writes a profile with mappings, build ids, inlined functions and source lines.\n"
        "Each weight of each event becomes a sample type. --event and --weight only\n"
        "choose which of them a viewer shows first. Samples have the labels thread, tid,\n"
        "process, pid and input, and any that were given with --label.\n"
        "\n"
        "The order of the inputs does not change the output. With --keep-going, a failed\n"
        "input adds nothing.\n",
    .example = "  art-tokenize --totals app.trace | pprof-export -o app.pb.gz\n"
               "  go tool pprof -top -sample_index=cpu -tagfocus=thread=main app.pb.gz\n",
    .options = options,
    .finish = finish,
    .cleanup = cleanup,
};

int main(int argc, char **argv)
{
    struct context context = {.view = TP_DEFAULT_VIEW, .exporter.view = &context.view};
    const struct tp_stage stage = tp_pprof_export_stage(&context.exporter);

    return tp_sink_main(&tool, &context, &stage, TP_WRITES_BINARY, argc, argv);
}
