#include "cli/tool.h"
#include "sinks/pprof/pprof.h"

static struct tp_pprof_export exporter = {.view = &tp_view};

static bool finish(struct tp_run *run, struct tp_error *err)
{
    return tp_pprof_export_write(&exporter, run->output, &run->losses, err);
}

static void cleanup(void)
{
    tp_pprof_export_deinit(&exporter);
}

static const struct tp_tool tool = {
    .name = "pprof-export",
    .summary = "write a gzipped profile for pprof and speedscope",
    .description =
        "Writes mappings with their build ids, inlined functions and source lines. Each\n"
        "weight of each event becomes a sample type of its own; --event and --weight only\n"
        "choose the one that a viewer shows first. Samples carry the labels thread, tid,\n"
        "process, pid and input, and those given with --label.\n"
        "\n"
        "The bytes do not depend on the order of the inputs. With --keep-going, a failed\n"
        "input adds nothing.\n",
    .example = "  art-tokenize --totals app.trace | pprof-export -o app.pb.gz\n"
               "  go tool pprof -top -sample_index=cpu -tagfocus=thread=main app.pb.gz\n",
    .options = tp_measure_options,
    .finish = finish,
    .cleanup = cleanup,
};

int main(int argc, char **argv)
{
    return tp_sink_main(&tool, tp_pprof_export_stage(&exporter), TP_WRITES_BINARY, argc, argv);
}
