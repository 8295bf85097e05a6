#include "cli/tool.h"
#include "profile/amounts.h"
#include "profile/plain_name.h"
#include "profile/summing.h"
#include "sinks/flame/flame.h"

enum { FORMAT_HTML = 1, FORMAT_SVG };

struct context {
    int format;
    const char *title;
    bool exact_names;
    bool embeds_source;
    struct tp_strings source_folders;
    struct tp_profile profile;
    struct tp_view view;
};

static const struct tp_option options[] = {
    {"format", "html|svg", "what to write; by default svg if -o ends in .svg, else html",
     TP_FIELD(struct context, format)},
    {.spec = &tp_title_option, TP_FIELD(struct context, title)},
    {.spec = &tp_exact_names_option, TP_FIELD(struct context, exact_names)},
    {.spec = &tp_embed_source_option, TP_FIELD(struct context, embeds_source)},
    {.spec = &tp_source_dir_option, TP_FIELD(struct context, source_folders)},
    {.group = tp_measure_options, TP_FIELD(struct context, view)},
    {.group = tp_root_options, TP_FIELD(struct context, view)},
    {0},
};

static bool configure(struct tp_run *run, struct tp_error *err TP_UNUSED)
{
    struct context *context = run->context;
    const struct tp_sink *sink =
        run->output_path != NULL ? tp_sink_for_path(run->output_path) : NULL;

    if (context->format == 0 && sink == &tp_svg_sink)
        context->format = FORMAT_SVG;
    tp_apply_view(&context->profile, &context->view);
    context->view.shows_every_event = context->format != FORMAT_SVG;
    context->profile.by_time = context->profile.by_line = context->format != FORMAT_SVG;
    context->profile.plain_names = !context->exact_names;
    return true;
}

static bool finish(struct tp_run *run, struct tp_error *err)
{
    struct context *context = run->context;
    struct tp_flame flame = {.losses = &run->counters};
    struct tp_buffer inputs = {0};
    struct tp_measure measure;

    tp_profile_finish(&context->profile, TP_BY_EVENT);
    if (!tp_choose_measure(&context->profile, &context->view, &measure, &run->losses, err))
        return false;

    tp_append_inputs(&inputs, context->profile.recordings.items, context->profile.recording_count);
    flame.title = context->title != NULL ? context->title : tp_buffer_string(&inputs);
    tp_flame_of_profile(&flame, &context->profile, &measure, &context->view, &run->losses);
    if (context->embeds_source)
        tp_flame_embed_source(&flame, &context->source_folders, &run->losses);
    tp_loss_counters_add_losses(&run->counters, run->tool->name, &run->losses);
    if (context->format == FORMAT_SVG)
        tp_flame_write_svg(&flame, run->output->file);
    else
        tp_flame_write_page(&flame, run->output->file);
    tp_flame_deinit(&flame);
    tp_buffer_deinit(&inputs);
    return true;
}

static void cleanup(struct tp_run *run)
{
    struct context *context = run->context;

    tp_profile_deinit(&context->profile);
}

static const struct tp_tool tool = {
    .name = "flame-render",
    .summary = "draw a flame graph, as an interactive page or as SVG",
    .description =
        "Adds up its inputs and draws a flame graph. Callers are above their callees, and\n"
        "the width of a box is its total weight.\n"
        "\n"
        "The page is one file that works offline. Beside the graph it has a time strip\n"
        "and a table of functions with their callers, callees and source lines, all for\n"
        "the thread, time and weight that you choose. The SVG is a still picture of all\n"
        "threads, with tooltips and no script.\n",
    .example = "  art-tokenize app.trace | frame-intern | flame-render -o app.html\n"
               "  flame-render --weight cpu --title 'Cold start' -o cpu.svg app.tps\n",
    .options = options,
    .configure = configure,
    .finish = finish,
    .cleanup = cleanup,
};

int main(int argc, char **argv)
{
    struct context context = {.view = TP_DEFAULT_VIEW};
    const struct tp_stage stage = tp_profile_stage(&context.profile);

    return tp_sink_main(&tool, &context, &stage, TP_WRITES_TEXT, argc, argv);
}
