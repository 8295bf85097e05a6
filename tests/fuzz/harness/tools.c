#include "tools.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/tool.h"

#define OUTPUT "output"

static bool run(fuzz_main *tool, const char *options)
{
    char *line = tp_format("tool %s " FUZZ_STREAM, options);
    TP_VEC(char *) words = {0};

    for (char *word = strtok(line, " "); word != NULL; word = strtok(NULL, " "))
        TP_PUSH(&words, word);
    TP_PUSH(&words, NULL);
    remove(OUTPUT);

    int output = open(OUTPUT, O_WRONLY | O_CREAT, 0);

    FUZZ_CHECK(dup2(output, STDOUT_FILENO) == STDOUT_FILENO && close(output) == 0);
    fuzz_reset_statics();

    int status = tool((int)words.count - 1, words.items);

    FUZZ_CHECK(status == TP_EXIT_OK || status == TP_EXIT_FAILED);
    free(words.items);
    free(line);
    return status == TP_EXIT_OK;
}

bool fuzz_filter(fuzz_main *tool, const char *options)
{
    struct tp_error err = {0};

    if (!run(tool, options))
        return false;
    FUZZ_CHECK(remove(FUZZ_STREAM) == 0 && rename(OUTPUT, FUZZ_STREAM) == 0);
    fuzz_check_streams(tp_source_open(FUZZ_STREAM, &err));
    return true;
}

void fuzz_any_tool(uint8_t choice)
{
    static const struct {
        fuzz_main *tool;
        const char *options;
        bool is_sink;
    } commands[] = {
        {frame_intern_main, "", false},
        {frame_intern_main, "--totals --keep-going", false},
        {frame_unwind_main, "--symfs .", false},
        {jit_resolve_main, "--tiers", false},
        {etm_decode_main, "--symfs . --instructions --summary", false},
        {frame_symbolize_main, "--symfs . --inlines --lines", false},
        {record_filter_main, "--time 150ns..5ms --thread a", false},
        {record_filter_main, "--from a --until e --focus a --hide i --fold-recursion", false},
        {record_merge_main, FUZZ_STREAM, false},
        {record_merge_main, "--aggregate --keep-going", false},
        {stack_fold_main, "--signatures", true},
        {flame_render_main, "--format html", true},
        {flame_render_main, "--format svg --root process", true},
        {profile_report_main, "", true},
        {profile_report_main, "--by package --format csv", true},
        {profile_report_main, "--callers a --format json", true},
        {record_dump_main, "--keep-going", true},
        {record_dump_main, "--fields ts,name,stack,pcs", true},
        {pprof_export_main, "", true},
        {perfetto_export_main, "", true},
        {sqlite_export_main, "", true},
        {autofdo_export_main, "--symfs . --format bolt", true},
    };
    size_t index = choice % TP_COUNT_OF(commands);

    (commands[index].is_sink ? run : fuzz_filter)(commands[index].tool, commands[index].options);
}
