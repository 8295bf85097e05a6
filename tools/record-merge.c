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
        return tp_timed_merge_finish(&context->timed, &run->tallies, err);
    tp_aggregate_write(&context->aggregate, run->channel, &run->tallies);
    return true;
}

static void cleanup(struct tp_run *run)
{
    struct context *context = run->context;

    tp_aggregate_deinit(&context->aggregate);
    tp_timed_merge_deinit(&context->timed);
}

static const struct tp_option options[] = {
    {"aggregate", NULL, "drop times, process and thread ids and input names, and keep totals",
     TP_FIELD(struct context, aggregates)},
    {"keep-inputs", NULL, "with --aggregate, keep the totals of each input apart, under its name",
     TP_FIELD(struct context, keeps_inputs)},
    {.group = tp_label_options, TP_FIELD(struct context, labels)},
    {0},
};

static const struct tp_tool tool = {
    .name = "record-merge",
    .summary = "merge many streams into one",
    .description =
        "Merges streams whose frames are named into one. Equal frames become one frame,\n"
        "wherever address randomisation put them. Each input's labels, and its name as\n"
        "the label input=NAME, stay with its threads, for filters, reports and exports.\n"
        "--label replaces any label of the same key. Times keep their place on the clock.\n"
        "\n"
        "With --aggregate, memory follows the distinct stacks, JIT frames are keyed by\n"
        "name and source, and the bytes written depend on the sum alone. So merging\n"
        "merged streams gives the same as merging all at once.\n"
        "\n"
        "Without --aggregate, rows are written as they arrive. With --keep-going, each\n"
        "input first waits in $TMPDIR until it has ended well.\n",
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
