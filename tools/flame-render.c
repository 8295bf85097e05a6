#include "base/text.h"
#include "cli/tool.h"
#include "driver/routes.h"
#include "profile/amounts.h"
#include "profile/plain_name.h"
#include "sinks/flame/flame.h"

enum { FORMAT_HTML = 1, FORMAT_SVG };

static int format;
static const char *title;
static bool exact_names;
static struct tp_profile profile;

static const struct tp_option options[] = {
    {"format", "html|svg", "what to write; by default svg if -o ends in .svg, else html",
     .choice = &format},
    {"title", "TEXT", "the heading; by default the input's name", .text = &title},
    {"exact-names", NULL, TP_EXACT_NAMES_HELP, .flag = &exact_names},
    {.group = tp_measure_options},
    {.group = tp_root_options},
    {0},
};

static bool configure(struct tp_run *run, struct tp_error *err TP_UNUSED)
{
    const struct tp_sink *sink =
        run->output_path != NULL ? tp_sink_for_path(run->output_path) : NULL;

    if (format == 0 && sink != NULL && tp_equal(sink->format, "svg"))
        format = FORMAT_SVG;
    tp_apply_view(&profile, &tp_view);
    profile.plain_names = !exact_names;
    return true;
}

static struct tp_profile *the_profile(struct tp_stream *stream TP_UNUSED)
{
    return &profile;
}

static bool finish(struct tp_run *run, struct tp_error *err)
{
    struct tp_flame flame = {.losses = &run->tallies};
    struct tp_buffer inputs = {0};
    struct tp_measure measure;

    tp_profile_finish(&profile);
    if (!tp_choose_measure(&profile, &tp_view, &measure, &run->losses, err))
        return false;

    tp_append_inputs(&inputs, profile.recordings.items, profile.recording_count);
    flame.title = title != NULL ? title : tp_buffer_string(&inputs);
    tp_flame_of_profile(&flame, &profile, &measure, tp_view.root, &run->losses);
    tp_tallies_add_losses(&run->tallies, run->tool->name, &run->losses);
    if (format == FORMAT_SVG)
        tp_flame_write_svg(&flame, run->output->file);
    else
        tp_flame_write_page(&flame, run->output->file);
    tp_flame_deinit(&flame);
    tp_buffer_deinit(&inputs);
    return true;
}

static void cleanup(void)
{
    tp_profile_deinit(&profile);
}

static const struct tp_tool tool = {
    .name = "flame-render",
    .summary = "draw a flame graph, as an interactive page or as SVG",
    .description = "Sums streams from frame-intern and draws them. Callers are above their\n"
                   "callees, and a box's width is its total weight.\n"
                   "\n"
                   "The page is one file that works offline. Click a box to zoom, and press\n"
                   "Escape to zoom out or / to search. It has an inverted view, a thread filter\n"
                   "that opens on the main thread, and a switch between the event's weights.\n"
                   "The SVG is a still picture of all threads, with tooltips and no script.\n",
    .example = "  art-tokenize --totals app.trace | flame-render -o app.html\n"
               "  flame-render --weight cpu --title 'Cold start' -o cpu.svg app.tps\n",
    .options = options,
    .configure = configure,
    .finish = finish,
    .cleanup = cleanup,
};

int main(int argc, char **argv)
{
    return tp_sink_main(&tool, tp_profile_stage(the_profile), TP_WRITES_TEXT, argc, argv);
}
