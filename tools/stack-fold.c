#include "cli/tool.h"
#include "profile/summing.h"
#include "sinks/folded/fold.h"

struct context {
    struct tp_profile profile;
    struct tp_view view;
};

static bool configure(struct tp_run *run, struct tp_error *err TP_UNUSED)
{
    struct context *context = run->context;

    tp_apply_view(&context->profile, &context->view);
    return true;
}

static bool finish(struct tp_run *run, struct tp_error *err)
{
    struct context *context = run->context;
    struct tp_measure measure;

    tp_profile_finish(&context->profile, TP_DEPTH_FIRST);
    if (context->profile.events.count == 0)
        return true;
    if (!tp_choose_measure(&context->profile, &context->view, &measure, &run->losses, err))
        return false;
    tp_write_folded(&context->profile, &measure, context->view.root, run->output->file);
    return true;
}

static void cleanup(struct tp_run *run)
{
    struct context *context = run->context;

    tp_profile_deinit(&context->profile);
}

static const struct tp_option options[] = {
    {.group = tp_measure_options, TP_FIELD(struct context, view)},
    {.group = tp_root_options, TP_FIELD(struct context, view)},
    {0},
};

static const struct tp_tool tool = {
    .name = "stack-fold",
    .summary = "write a profile as folded stacks",
    .description =
        "Adds up its inputs, and writes a line for each distinct stack: the frames from\n"
        "root to leaf joined by ';', then a space and an integer weight. Lines are sorted\n"
        "by byte value, and stacks with no weight are left out. In a name, ';' becomes\n"
        "':' and control characters become spaces.\n",
    .example = "  art-tokenize --totals app.trace | stack-fold --weight cpu\n",
    .options = options,
    .configure = configure,
    .finish = finish,
    .cleanup = cleanup,
};

int main(int argc, char **argv)
{
    struct context context = {.profile = {.by_thread_name = true, .by_function_name = true},
                              .view = TP_DEFAULT_VIEW};
    const struct tp_stage stage = tp_profile_stage(&context.profile);

    return tp_sink_main(&tool, &context, &stage, TP_WRITES_TEXT, argc, argv);
}
