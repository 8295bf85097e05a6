#include "cli/command_line.h"
#include "filters/merge/aggregate.h"
#include "filters/merge/timed.h"
#include "stream/whole.h"

static bool aggregates;
static bool keeps_inputs;
static struct tp_aggregate aggregate;
static struct tp_timed_merge timed;
static struct tp_stage stage;

static bool start(struct tp_run *run, struct tp_error *err TP_UNUSED)
{
    struct tp_texts labels = {tp_labels.items, tp_labels.count};

    aggregate.options = (struct tp_merge_options){.labels = labels, .keeps_inputs = keeps_inputs};
    timed.options = (struct tp_merge_options){.labels = labels, .keeps_inputs = true};
    timed.channel = run->channel;
    if (aggregates)
        stage = tp_aggregate_stage(&aggregate);
    else if (run->keep_going) /* rows cannot be taken back once they are written */
        stage = *tp_whole_streams_stage(tp_timed_merge_stage(&timed));
    else
        stage = *tp_timed_merge_stage(&timed);
    return true;
}

static bool finish(struct tp_run *run, struct tp_error *err)
{
    if (!aggregates)
        return tp_timed_merge_finish(&timed, &run->tallies, err);
    tp_aggregate_write(&aggregate, run->channel, &run->tallies);
    return true;
}

static void cleanup(void)
{
    tp_aggregate_deinit(&aggregate);
    tp_timed_merge_deinit(&timed);
}

static const struct tp_option options[] = {
    {"aggregate", NULL, "drop times, process and thread ids and input names, and keep totals",
     .flag = &aggregates},
    {"keep-inputs", NULL, "with --aggregate, keep the totals of each input apart, under its name",
     .flag = &keeps_inputs},
    {.group = tp_label_options},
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
    return tp_sink_main(&tool, &stage, TP_WRITES_STREAMS, argc, argv);
}
