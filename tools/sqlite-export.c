#include "cli/tool.h"
#include "profile/one_event.h"
#include "sinks/sqlite/export.h"

struct context {
    struct tp_sql_export exporter;
    struct tp_one_event one_event;
    struct tp_stage stage;
};

static const struct tp_option options[] = {
    {.spec = &tp_signatures_option, TP_FIELD(struct context, exporter.signatures)},
    {.group = tp_one_event_options, TP_FIELD(struct context, one_event)},
    {0},
};

static bool configure(struct tp_run *run, TP_UNUSED struct tp_error *err)
{
    struct context *context = run->context;

    context->stage =
        tp_one_event_stage(&context->one_event, tp_sql_export_stage(&context->exporter));
    return true;
}

static bool start(struct tp_run *run, struct tp_error *err)
{
    struct context *context = run->context;

    return tp_sql_export_start(&context->exporter, run->output, err);
}

static bool finish(struct tp_run *run, struct tp_error *err)
{
    struct context *context = run->context;

    return tp_check_one_event(&context->one_event, err) &&
           tp_sql_export_finish(&context->exporter, err);
}

static void cleanup(struct tp_run *run)
{
    struct context *context = run->context;

    tp_one_event_deinit(&context->one_event);
    tp_sql_export_deinit(&context->exporter);
}

static const struct tp_tool tool = {
    .name = "sqlite-export",
    .summary = "write an SQLite database with Perfetto's tables",
    .description =
        "Writes one new database for all inputs. These tables have the same names and\n"
        "columns as Perfetto's: process, thread, thread_track, slice, perf_sample,\n"
        "sched, thread_state, heap_profile_allocation, counter, *counter_track,\n"
        "*_frame_timeline_slice, stack_profile_*, jit_code, jit_frame, stats and\n"
        "etm_v4_*. The table etm_range has the ranges from etm-decode, and the table\n"
        "total has weights that have no time. The view self_weight combines totals,\n"
        "slices and samples.\n"
        "\n"
        "Every row has an input_id, which leads to the input's name and labels. Times are\n"
        "nanoseconds on the trace's own clock. Run `.schema` in sqlite3 to see what each\n"
        "column means.\n"
        "\n"
        "If the output is a pipe, the database is first built in $TMPDIR. With\n"
        "--keep-going, a failed input adds no rows.\n",
    .example = "  art-tokenize app.trace | frame-intern | sqlite-export -o app.db\n"
               "  sqlite3 app.db 'SELECT name, dur FROM slice ORDER BY dur DESC LIMIT 10'\n",
    .options = options,
    .configure = configure,
    .start = start,
    .finish = finish,
    .cleanup = cleanup,
};

int main(int argc, char **argv)
{
    struct context context = {0};

    return tp_sink_main(&tool, &context, &context.stage, TP_WRITES_BINARY, argc, argv);
}
