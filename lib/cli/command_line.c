#include "cli/command_line.h"

#include <unistd.h>

#include "base/file.h"
#include "base/overwrite.h"
#include "base/text.h"
#include "cli/messages.h"

static bool add_label(const struct tp_option *option TP_UNUSED, const char *label, void *field,
                      struct tp_error *err)
{
    if (label[0] == '=' || strchr(label, '=') == NULL)
        return tp_fail(err, "--label takes KEY=VALUE, not '%s'", label);
    TP_PUSH((struct tp_strings *)field, label);
    return true;
}

const struct tp_option tp_label_options[] = {
    {.spec = &tp_label_option, .parse = add_label, .type = TP_OPTION_LIST},
    {0},
};

int tp_print_only(const struct tp_tool *tool, struct tp_buffer *text)
{
    struct tp_error err = {0};
    bool ok = tp_write_all(STDOUT_FILENO, text->bytes, text->size) ||
              tp_fail_errno(&err, "stdout", "cannot write");

    if (!ok)
        tp_print_error(tool->name, &err);
    tp_buffer_deinit(text);
    return ok ? TP_EXIT_OK : TP_EXIT_FAILED;
}

static int print_about(const struct tp_run *run, const struct tp_option *options)
{
    const struct tp_tool *tool = run->tool;
    struct tp_buffer text = {0};

    if (run->wants_help) {
        tp_append_format(&text, "%s - %s\n\n", tool->name, tool->summary);
        tp_append_format(&text, "Usage: %s [OPTIONS] %s\n\n", tool->name,
                         tool->operands != NULL ? tool->operands : "[FILE...]");
        if (tool->description != NULL)
            tp_append_format(&text, "%s\n", tool->description);
        tp_append_string(&text, "Options:\n");
        tp_append_options(&text, options);
        tp_append_format(&text, "\nExample:\n%s", tool->example);
    } else {
        tp_append_format(&text, "%s %s\n", tool->name, TP_VERSION);
    }
    return tp_print_only(tool, &text);
}

int tp_fail_usage(const struct tp_tool *tool, struct tp_error *err)
{
    size_t used = strlen(err->cause);

    snprintf(err->cause + used, sizeof err->cause - used, "; see %s --help", tool->name);
    tp_print_error(tool->name, err);
    return TP_EXIT_USAGE;
}

int tp_read_command_line(struct tp_run *run, const struct tp_option *common, int argc, char **argv)
{
    static const struct tp_option none[] = {{0}};
    const struct tp_tool *tool = run->tool;
    struct tp_error err = {0};
    const struct tp_option options[] = {
        {.group = tool->options != NULL ? tool->options : none, .values = run->context},
        {.group = common},
        {"keep-going", NULL, "leave out an input that fails, with a warning, and succeed",
         TP_FIELD(struct tp_run, keep_going)},
        {"strict", NULL, "fail on any loss that would be a warning",
         TP_FIELD(struct tp_run, strict)},
        {"quiet", NULL, "show no warnings or progress", 'q', TP_FIELD(struct tp_run, quiet)},
        {"help", NULL, "show this help", 'h', TP_FIELD(struct tp_run, wants_help)},
        {"version", NULL, "show the version", TP_FIELD(struct tp_run, wants_version)},
        {0},
    };

    tp_reserve_standard_descriptors();
    if (!tp_parse_options(options, run, argc, argv, &run->inputs, &run->side_inputs, &err))
        return tp_fail_usage(tool, &err);
    if (run->wants_help || run->wants_version)
        return print_about(run, options);
    if (tool->configure != NULL && !tool->configure(run, &err))
        return tp_fail_usage(tool, &err);
    if (run->inputs.count == 0) {
        if (isatty(STDIN_FILENO)) {
            tp_error_set(&err, "no input: name a file, or pipe one in");
            return tp_fail_usage(tool, &err);
        }
        TP_PUSH(&run->inputs, "-");
    }
    return TP_GO_ON;
}

/* Returns the one of `paths` that names this file, or NULL. */
static const char *find_file(const struct tp_strings *paths, const struct stat *file)
{
    for (size_t i = 0; i < paths->count; i++) {
        struct stat status;

        if (tp_stat_input(paths->items[i], &status) && status.st_dev == file->st_dev &&
            status.st_ino == file->st_ino)
            return paths->items[i];
    }
    return NULL;
}

bool tp_check_not_an_input(const struct tp_run *run, const char *output, struct tp_error *err)
{
    const struct tp_strings only_stdin = {.items = (const char *[]){"-"}, .count = 1};
    bool is_stdout = output == NULL || tp_equal(output, "-");
    struct stat target;

    if ((is_stdout ? fstat(STDOUT_FILENO, &target) : stat(output, &target)) != 0 ||
        !S_ISREG(target.st_mode))
        return true;

    const char *input = find_file(run->inputs.count > 0 ? &run->inputs : &only_stdin, &target);

    if (input == NULL)
        input = find_file(&run->side_inputs, &target);
    return input == NULL || tp_fail_in(err, is_stdout ? input : output, TP_OUTPUT_IS_INPUT_TEXT);
}
