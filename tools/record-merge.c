#include "cli/command_line.h"
#include "filters/merge/aggregate.h"
#include "filters/merge/timed.h"
#include "stream/whole.h"

struct context {
    bool aggregates;
    bool keeps_inputs;
    struct tp_aggregate aggregate;
    struct tp_timed_merge timed;
    struct tp_stage stage;
    struct tp_stage timed_stage;
    struct tp_strings labels;
};

static bool start(struct tp_run *run, struct tp_error *err TP_UNUSED)
{
    struct context *context = run->context;
    struct tp_texts texts = {context->labels.items, context->labels.count};

    context->aggregate.options =
        (struct tp_merge_options){.labels = texts, .keeps_inputs = context->keeps_inputs};
    context->timed.options = (struct tp_merge_options){.labels = texts, .keeps_inputs = true};
    context->timed.channel = run->channel;
    context->timed_stage = tp_timed_merge_stage(&context->timed);
    if (context->aggregates)
        context->stage = tp_aggregate_stage(&context->aggregate);
    else if (run->keep_going) /* rows cannot be taken back once they are written */
        context->stage = tp_whole_streams_stage(&context->timed_stage);
    else
        context->stage = context->timed_stage;
    return true;
}

static bool finish(struct tp_run *run, struct tp_error *err)
{
    struct context *context = run->context;

    if (!context->aggregates)
        return tp_timed_merge_finish(&context->timed, &run->counters, err);
    tp_aggregate_write(&context->aggregate, run->channel, &run->counters);
    return true;
}

static void cleanup(struct tp_run *run)
{
    struct context *context = run->context;

    tp_aggregate_deinit(&context->aggregate);
    tp_timed_merge_deinit(&context->timed);
}

static const struct tp_option options[] = {
    {.spec = &tp_aggregate_option, TP_FIELD(struct context, aggregates)},
    {.spec = &tp_keep_inputs_option, TP_FIELD(struct context, keeps_inputs)},
    {.group = tp_label_options, TP_FIELD(struct context, labels)},
    {0},
};

static const struct tp_tool tool = {
    .name = "record-merge",
    .summary = "merge many streams into one",
    .description =
        "Merges streams whose frames already have names. Equal frames become one, even if\n"
        "they were loaded at different addresses. Each thread keeps its input's labels,\n"
        "and gets the label input=NAME, for filters, reports and exports. --label\n"
        "replaces any label with the same key. Times stay on their original clock.\n"
        "\n"
        "With --aggregate, memory grows only with the number of distinct stacks, and JIT\n"
        "frames are matched by name and source line. The order and grouping of the inputs\n"
        "do not change the output, so you can merge in several steps.\n"
        "\n"
        "Without --aggregate, rows are written as they arrive. With --keep-going, each\n"
        "input is first kept in $TMPDIR until it has ended without an error.\n",
    .example = "  record-merge --aggregate --label build=1234 runs/*.tps -o night.tps\n",
    .options = options,
    .start = start,
    .finish = finish,
    .cleanup = cleanup,
};

int main(int argc, char **argv)
{
    struct context context = {0};

    return tp_sink_main(&tool, &context, &context.stage, TP_WRITES_STREAMS, argc, argv);
}
