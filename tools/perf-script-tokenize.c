#include "cli/tool.h"
#include "sources/perf_script/tokenize.h"

static const struct tp_tool tool = {
    .name = "perf-script-tokenize",
    .summary = "read the text of perf script",
    .description = "Reads what `perf script` and simpleperf's report_sample.py print, with or\n"
                   "without a header and call chains, and with any of the usual -F fields. Writes\n"
                   "the samples in time order, with the names that the text gives their frames.\n"
                   "Events are kept apart, and a sample weighs its period if that is printed.\n"
                   "\n"
                   "The payloads of sched_switch and sched_waking, and the lines of\n"
                   "--show-switch-events, become scheduler events. Other lines are skipped with a\n"
                   "warning.\n",
    .example = "  perf script -F +pid | perf-script-tokenize | frame-intern | stack-fold\n",
};

static const struct tp_tokenizer tokenizer = {.tokenize = tp_perf_script_tokenize};

int main(int argc, char **argv)
{
    return tp_tokenizer_main(&tool, NULL, &tokenizer, argc, argv);
}
