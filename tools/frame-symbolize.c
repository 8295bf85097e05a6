#include "base/text.h"
#include "cli/tool.h"
#include "filters/symbolize/needed.h"
#include "filters/symbolize/symbolize.h"

struct context {
    bool list_needed;
    struct tp_symbolizing symbolizing;
    struct tp_interner needed;
};

static const struct tp_option options[] = {
    {.group = tp_symbolize_options, TP_FIELD(struct context, symbolizing)},
    {"list-needed", NULL,
     "only list the files to copy in order to name the frames on another machine",
     TP_FIELD(struct context, list_needed)},
    {0},
};

static bool start(struct tp_run *run, struct tp_error *err)
{
    struct context *context = run->context;

    return context->list_needed || tp_symbolize_start(&context->symbolizing, &run->losses, err);
}

static bool finish(struct tp_run *run, struct tp_error *err TP_UNUSED)
{
    struct context *context = run->context;

    if (context->list_needed)
        tp_print_needed(&context->needed, run->output->file);
    return true;
}

static void cleanup(struct tp_run *run)
{
    struct context *context = run->context;

    tp_interner_deinit(&context->needed);
    tp_symbolize_cleanup(&context->symbolizing);
}

static const struct tp_tool tool = {
    .name = "frame-symbolize",
    .summary = "give frames their function names and source lines",
    .description =
        "Names each frame from the symbols in the recording, or else from its binary: the\n"
        "symbol table, a separate debug file, the dynamic symbols, MiniDebugInfo or PLT\n"
        "stubs. C++ and Rust names are demangled. A frame that has a name keeps it, so\n"
        "you can run this again on a saved stream when you have more files.\n"
        "\n"
        "It looks for a binary under each --symfs folder, at its recorded path, in perf's\n"
        "build-id cache (PERF_BUILDID_DIR, ~/.debug), in /usr/lib/debug, and on the\n"
        "servers in DEBUGINFOD_URLS. It reads libraries straight from APKs. It never uses\n"
        "a file with the wrong build id. If no build id was recorded, a file that has\n"
        "changed since the recording is used only under --symfs. /proc/kallsyms is used\n"
        "only if the recorded kernel is still running.\n"
        "\n"
        "With --r8-map, obfuscated Java and Kotlin methods get their original names.\n"
        "Methods that share an obfuscated name are told apart by signature or line. It\n"
        "warns if the map seems to be from another build.\n"
        "\n"
        "A frame with no name is shown as FILE+0xOFFSET. One warning lists the missing\n"
        "binaries that affect the most samples.\n",
    .example = "  perf-tokenize perf.data | frame-intern | frame-symbolize --inlines |\n"
               "      stack-fold\n"
               "  frame-symbolize --symfs symbols/ --lines saved.tps -o named.tps\n",
    .options = options,
    .start = start,
    .finish = finish,
    .cleanup = cleanup,
};

int main(int argc, char **argv)
{
    struct context context = {0};
    const struct tp_stage listing = tp_needed_stage(&context.needed);
    const struct tp_stage naming = tp_symbolize_stage(&context.symbolizing);

    /* That option makes the tool a sink, which must be known before the options are parsed. */
    for (int i = 1; i < argc && !tp_equal(argv[i], "--"); i++) {
        if (tp_equal(argv[i], "--list-needed"))
            return tp_sink_main(&tool, &context, &listing, TP_WRITES_TEXT, argc, argv);
    }
    return tp_filter_main(&tool, &context, &naming, argc, argv);
}
