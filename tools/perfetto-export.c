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
    .message = "failed inputs whose earlier events stay in the timeline",
};

static const struct tp_option options[] = {
    {"signatures", NULL, "end the names of Java methods in their signature",
     TP_FIELD(struct context, timeline.signatures)},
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
    .summary = "write a timeline that ui.perfetto.dev opens",
    .description =
        "Calls become nested slices on their thread's track, with thread CPU time where\n"
        "the trace has it. Samples keep their time, event, weight and named stack. Times\n"
        "are nanoseconds on each trace's own clock. Where two inputs use one process or\n"
        "thread id, the later gets a spare id from 10000000 up.\n"
        "\n"
        "It writes as it reads, so --keep-going cannot take back the events that an input\n"
        "gave before it failed; a warning says so. An input that has only totals, such as\n"
        "a pprof profile or an ETM trace, has no timeline and is an error.\n",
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
