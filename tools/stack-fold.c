#include "cli/tool.h"
#include "sinks/folded/fold.h"

static struct tp_profile profile = {.by_thread_name = true, .by_function_name = true};

static struct tp_profile *the_profile(struct tp_stream *stream TP_UNUSED)
{
    return &profile;
}

static bool configure(struct tp_run *run TP_UNUSED, struct tp_error *err TP_UNUSED)
{
    tp_apply_view(&profile, &tp_view);
    return true;
}

static bool finish(struct tp_run *run, struct tp_error *err)
{
    struct tp_measure measure;

    tp_profile_finish(&profile);
    if (profile.events.count == 0)
        return true;
    if (!tp_choose_measure(&profile, &tp_view, &measure, &run->losses, err))
        return false;
    tp_write_folded(&profile, &measure, tp_view.root, run->output->file);
    return true;
}

static void cleanup(void)
{
    tp_profile_deinit(&profile);
}

static const struct tp_option options[] = {
    {.group = tp_measure_options},
    {.group = tp_root_options},
    {0},
};

static const struct tp_tool tool = {
    .name = "stack-fold",
    .summary = "write a profile as folded stacks",
    .description =
        "Sums resolved streams into one line for each distinct stack: the frames from\n"
        "root to leaf joined by ';', a space, and an integer weight. Lines are sorted\n"
        "bytewise, and zero weights are left out. In a name, ';' becomes ':' and control\n"
        "characters become spaces.\n",
    .example = "  art-tokenize --totals app.trace | stack-fold --weight cpu\n",
    .options = options,
    .configure = configure,
    .finish = finish,
    .cleanup = cleanup,
};

int main(int argc, char **argv)
{
    return tp_sink_main(&tool, tp_profile_stage(the_profile), TP_WRITES_TEXT, argc, argv);
}
