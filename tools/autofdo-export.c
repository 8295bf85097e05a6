#include <strings.h>
#include <sys/stat.h>

#include "base/pattern.h"
#include "base/text.h"
#include "cli/tool.h"
#include "sinks/autofdo/write.h"

struct context {
    const char *pattern;
    const char *folder;
    struct tp_fdo_export export;
};

static const struct tp_option options[] = {
    {"format", "autofdo|bolt", "what to write; by default bolt if -o ends in .bolt, else autofdo",
     TP_FIELD(struct context, export.format)},
    {.spec = &tp_binary_option, TP_FIELD(struct context, pattern)},
    {.spec = &tp_symfs_option, TP_FIELD(struct context, export.finder.given.symfs)},
    {.spec = &tp_vmlinux_option, TP_FIELD(struct context, export.finder.given.vmlinux)},
    {0},
};

static bool has_suffix(const char *path, const char *suffix)
{
    const char *dot = strrchr(path, '.');

    return dot != NULL && strcasecmp(dot, suffix) == 0;
}

static bool compile_pattern(struct context *context, struct tp_error *err)
{
    if (!tp_compile_pattern(&context->export.regex, "binary", context->pattern, err))
        return false;
    context->export.pattern = context->pattern;
    return true;
}

static bool configure(struct tp_run *run, struct tp_error *err)
{
    struct context *context = run->context;
    const char *path = run->output_path != NULL ? run->output_path : "";
    struct stat status;

    if (has_suffix(path, ".afdo"))
        return tp_fail_in(err, path,
                          "AutoFDO makes this file from our text: write -o app.autofdo, then run "
                          "create_llvm_prof --profiler=text --profile=app.autofdo "
                          "--binary=UNSTRIPPED --out=app.afdo");
    if (context->export.format == 0)
        context->export.format = has_suffix(path, ".bolt") ? TP_FDO_BOLT : TP_FDO_AUTOFDO;
    if (tp_ends_with(path, "/") || (stat(path, &status) == 0 && S_ISDIR(status.st_mode))) {
        context->folder = path;
        run->output_path = NULL;
    }
    return context->pattern == NULL || compile_pattern(context, err);
}

static bool start(struct tp_run *run, struct tp_error *err)
{
    struct context *context = run->context;

    return tp_check_given_places(&context->export.finder.given, err);
}

static bool finish(struct tp_run *run, struct tp_error *err)
{
    struct context *context = run->context;

    if (!tp_fdo_conclude(&context->export, context->folder == NULL, err))
        return false;
    if (context->folder != NULL)
        return tp_fdo_write_folder(&context->export.counts, context->export.format, context->folder,
                                   err);
    tp_fdo_write(&context->export.counts.binaries.items[0], context->export.format,
                 run->output->file);
    return true;
}

static void cleanup(struct tp_run *run)
{
    struct context *context = run->context;

    tp_fdo_export_deinit(&context->export);
    tp_finder_deinit(&context->export.finder);
}

static const struct tp_tool tool = {
    .name = "autofdo-export",
    .summary = "write range and branch counts for AutoFDO or BOLT",
    .description =
        "Counts how often each range of code ran and each branch was taken, over all\n"
        "inputs. It reads the output of etm-decode, or branch stacks (LBR, BRBE) from\n"
        "perf-tokenize. It writes text for AutoFDO's create_llvm_prof --profiler=text, or\n"
        "for perf2bolt -pa.\n"
        "\n"
        "An output file describes one binary. If several ran, pick one with --binary, or\n"
        "give -o a folder to get a file for each. The folder must exist, or its name must\n"
        "end in /. An empty profile is an error.\n"
        "\n"
        "With branch stacks, BOLT text needs the binary, at its recorded path or under\n"
        "--symfs, and kernel addresses need --vmlinux.\n",
    .example = "  etm-tokenize *.data | etm-decode --symfs symbols |\n"
               "      autofdo-export --binary 'libapp\\.so' -o libapp.autofdo\n"
               "  perf-tokenize perf.data | autofdo-export --format bolt -o profiles/\n",
    .options = options,
    .configure = configure,
    .start = start,
    .finish = finish,
    .cleanup = cleanup,
};

int main(int argc, char **argv)
{
    struct context context = {0};
    const struct tp_stage stage = tp_fdo_stage(&context.export);

    return tp_sink_main(&tool, &context, &stage, TP_WRITES_TEXT, argc, argv);
}
