#include "cli/tool.h"
#include "profile/one_event.h"
#include "sinks/sqlite/export.h"

static struct tp_sql_export exporter;

static const struct tp_option options[] = {
    {"signatures", NULL, "end the names of Java methods in their signature",
     .flag = &exporter.signatures},
    {.group = tp_one_event_options},
    {0},
};

static bool configure(TP_UNUSED struct tp_run *run, TP_UNUSED struct tp_error *err)
{
    tp_configure_one_event();
    return true;
}

static bool start(struct tp_run *run, struct tp_error *err)
{
    return tp_sql_export_start(&exporter, run->output, err);
}

static bool finish(TP_UNUSED struct tp_run *run, struct tp_error *err)
{
    return tp_check_one_event(err) && tp_sql_export_finish(&exporter, err);
}

static void cleanup(void)
{
    tp_release_one_event();
    tp_sql_export_deinit(&exporter);
}

static const struct tp_tool tool = {
    .name = "sqlite-export",
    .summary = "write an SQLite database with Perfetto's tables",
    .description =
        "Writes one new database for all its inputs. The tables process, thread,\n"
        "thread_track, slice, perf_sample, stack_profile_*, jit_code, jit_frame and stats\n"
        "have the names and columns that Perfetto gives them, as do etm_v4_configuration,\n"
        "etm_v4_session and etm_v4_chunk; etm_range holds each range that etm-decode\n"
        "found. Weights with no time go to the table total, and the view self_weight\n"
        "joins them with slices and samples.\n"
        "\n"
        "Every row has an input_id, which leads to the input's name and labels. Times are\n"
        "nanoseconds on the trace's own clock. `.schema` in sqlite3 explains each column.\n"
        "\n"
        "For a pipe, the database is first built in $TMPDIR. With --keep-going, a failed\n"
        "input leaves no rows.\n",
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
    return tp_sink_main(&tool, tp_one_event_stage(tp_sql_export_stage(&exporter)), TP_WRITES_BINARY,
                        argc, argv);
}
