#include <strings.h>
#include <sys/stat.h>

#include "base/pattern.h"
#include "base/text.h"
#include "binary/finder.h"
#include "cli/tool.h"
#include "sinks/autofdo/stage.h"
#include "sinks/autofdo/write.h"

static const char *pattern;
static const char *folder;

static const struct tp_option options[] = {
    {"format", "autofdo|bolt", "which text to write; by default, bolt only for -o FILE.bolt",
     .choice = &tp_fdo.format},
    {"binary", "REGEX", "keep the binaries whose recorded path matches, or that have this build id",
     .text = &pattern},
    {.group = tp_symfs_options},
    {.group = tp_vmlinux_options},
    {0},
};

static bool has_suffix(const char *path, const char *suffix)
{
    const char *dot = strrchr(path, '.');

    return dot != NULL && strcasecmp(dot, suffix) == 0;
}

static bool compile_pattern(struct tp_error *err)
{
    if (!tp_compile_pattern(&tp_fdo.regex, "binary", pattern, err))
        return false;
    tp_fdo.pattern = pattern;
    return true;
}

static bool configure(struct tp_run *run, struct tp_error *err)
{
    const char *path = run->output_path != NULL ? run->output_path : "";
    struct stat status;

    if (has_suffix(path, ".afdo"))
        return tp_fail_in(err, path,
                          "AutoFDO makes this file from our text: write -o app.autofdo, then run "
                          "create_llvm_prof --profiler=text --profile=app.autofdo "
                          "--binary=UNSTRIPPED --format=extbinary --out=app.afdo");
    if (tp_fdo.format == 0)
        tp_fdo.format = has_suffix(path, ".bolt") ? TP_FDO_BOLT : TP_FDO_AUTOFDO;
    if (tp_ends_with(path, "/") || (stat(path, &status) == 0 && S_ISDIR(status.st_mode))) {
        folder = path;
        run->output_path = NULL;
    }
    return pattern == NULL || compile_pattern(err);
}

static bool start(struct tp_run *run TP_UNUSED, struct tp_error *err)
{
    return tp_check_given_places(err);
}

static bool finish(struct tp_run *run, struct tp_error *err)
{
    if (!tp_fdo_conclude(folder == NULL, err))
        return false;
    if (folder != NULL)
        return tp_fdo_write_folder(&tp_fdo.counts, tp_fdo.format, folder, err);
    tp_fdo_write(&tp_fdo.counts.binaries.items[0], tp_fdo.format, run->output->file);
    return true;
}

static void cleanup(void)
{
    tp_fdo_release();
    tp_release_binaries();
}

static const struct tp_tool tool = {
    .name = "autofdo-export",
    .summary = "write range and branch counts for AutoFDO or BOLT",
    .description =
        "Sums the ranges from etm-decode, and the branch stacks (LBR, BRBE) from\n"
        "perf-tokenize, over all inputs. Writes the text that AutoFDO's create_llvm_prof\n"
        "reads with --profiler=text, or the one that perf2bolt reads with -pa.\n"
        "\n"
        "A file holds one binary. If several ran, choose with --binary, or give -o a\n"
        "folder (one that exists, or a name that ends in /) to get a file for each. An\n"
        "empty profile is an error.\n"
        "\n"
        "For branch stacks, BOLT's addresses need the binary, at its recorded path or\n"
        "under --symfs, and the kernel's need --vmlinux.\n",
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
    return tp_sink_main(&tool, &tp_fdo_stage, TP_WRITES_TEXT, argc, argv);
}
