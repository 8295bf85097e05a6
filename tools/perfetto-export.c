#include "cli/tool.h"
#include "profile/one_event.h"
#include "sinks/perfetto/timeline.h"

struct context {
    struct tp_timeline timeline;
    struct tp_one_event one_event;
    struct tp_stage stage;
};

static const struct tp_cause partial_input = {
    .name = "timeline_partial_input",
    .severity = TP_WARNING,
    .message = "{#input} failed partway, and the events before the failure stay in the timeline.",
};

static const struct tp_option options[] = {
    {.spec = &tp_signatures_option, TP_FIELD(struct context, timeline.signatures)},
    {.spec = &tp_short_names_option, TP_FIELD(struct context, timeline.short_names)},
    {.group = tp_one_event_options, TP_FIELD(struct context, one_event)},
    {0},
};

static bool configure(struct tp_run *run, TP_UNUSED struct tp_error *err)
{
    struct context *context = run->context;

    context->stage = tp_one_event_stage(&context->one_event, tp_timeline_stage(&context->timeline));
    return true;
}

static bool start(struct tp_run *run, TP_UNUSED struct tp_error *err)
{
    struct context *context = run->context;

    context->timeline.output = run->output;
    return true;
}

static bool finish(struct tp_run *run, struct tp_error *err)
{
    struct context *context = run->context;

    tp_lose(&run->losses, &partial_input, context->timeline.partial_inputs);
    return tp_check_one_event(&context->one_event, err);
}

static void cleanup(struct tp_run *run)
{
    struct context *context = run->context;

    tp_one_event_deinit(&context->one_event);
    tp_timeline_deinit(&context->timeline);
}

static const struct tp_tool tool = {
    .name = "perfetto-export",
    .summary = "write a timeline for ui.perfetto.dev",
    .description =
        "Calls become nested slices on their thread's track, with CPU time if the trace\n"
        "has it. Samples keep their time, event, weight and stack. Thread states,\n"
        "counters and heap profiles get their own tracks. Times are nanoseconds on each\n"
        "trace's own clock. If two inputs use the same pid or tid, the later one gets a\n"
        "new id, from 10000000 up.\n"
        "\n"
        "It writes as it reads. So with --keep-going, the events that an input gave\n"
        "before it failed stay in the timeline, with a warning. An input without times,\n"
        "such as a pprof profile or an ETM trace, is an error.\n",
    .example = "  art-tokenize --pid-first app.trace | frame-intern |\n"
               "      perfetto-export -o app.pftrace\n",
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
