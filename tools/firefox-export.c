#include "cli/tool.h"
#include "sinks/firefox/export.h"

struct context {
    struct tp_firefox_export exporter;
    struct tp_stage stage;
};

static const struct tp_option options[] = {
    {.group = tp_measure_options, TP_FIELD(struct context, exporter.view)},
    {.spec = &tp_exact_names_option, TP_FIELD(struct context, exporter.exact_names)},
    {0},
};

static bool configure(struct tp_run *run, struct tp_error *err TP_UNUSED)
{
    struct context *context = run->context;

    context->stage = tp_firefox_stage(&context->exporter);
    return true;
}

static bool finish(struct tp_run *run, struct tp_error *err)
{
    struct tp_firefox_export *exporter = &((struct context *)run->context)->exporter;
    struct tp_measure measure;

    tp_profile_finish(&exporter->profile, TP_UNORDERED);
    if (!tp_choose_measure(&exporter->profile, &exporter->view, &measure, &run->losses, err))
        return false;
    tp_loss_counters_add_losses(&run->counters, run->tool->name, &run->losses);
    return tp_firefox_export_write(exporter, &measure, &run->counters, run->output->file, err);
}

static void cleanup(struct tp_run *run)
{
    struct context *context = run->context;

    tp_firefox_export_deinit(&context->exporter);
}

static const struct tp_tool tool = {
    .name = "firefox-export",
    .summary = "write a profile for the Firefox Profiler",
    .description =
        "Writes gzipped JSON for profiler.firefox.com, with a track for each thread. The\n"
        "call tree has one weight of one event, chosen as in a report. Calls, slices and\n"
        "thread states are also markers, and counters are graphs. Each input starts at\n"
        "time 0.\n"
        "\n"
        "Stacks that have no time, as in a pprof profile, are laid end to end. Their call\n"
        "tree is right, but their place on the timeline means nothing.\n",
    .example = "  perf-tokenize perf.data | frame-intern | frame-symbolize --lines |\n"
               "      firefox-export -o perf.firefox.json.gz\n",
    .options = options,
    .configure = configure,
    .finish = finish,
    .cleanup = cleanup,
};

int main(int argc, char **argv)
{
    struct context context = {.exporter = {.view = TP_DEFAULT_VIEW}};

    return tp_sink_main(&tool, &context, &context.stage, TP_WRITES_BINARY, argc, argv);
}
