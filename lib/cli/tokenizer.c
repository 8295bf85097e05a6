/* The main of a tool that turns files into streams. */
#include <sys/stat.h>

#include "base/sum.h"
#include "base/text.h"
#include "cli/command_line.h"
#include "cli/run.h"

static bool is_folder(const char *path)
{
    struct stat status;

    return !tp_equal(path, "-") && stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static bool tokenize(struct tp_run *run, const struct tp_tokenizer *tokenizer, const char *path,
                     struct tp_input *input, struct tp_error *err)
{
    if (tokenizer->takes_folders && is_folder(path))
        return tokenizer->tokenize(input, err);

    input->source = tp_run_open(run, path, true, err);
    if (input->source == NULL)
        return false;
    if (tp_source_at_end(input->source))
        return tp_source_finish(input->source, NULL, err) && tp_fail(err, "the input is empty");

    bool ok = tokenizer->tokenize(input, err);
    struct tp_error read_error = {0};

    if (ok)
        tp_source_drain(input->source);
    if (tp_source_finish(input->source, ok ? &input->losses : NULL, &read_error))
        return ok;
    *err = read_error; /* the parser saw only an early end; this is its real cause */
    return false;
}

static void read_file(struct tp_run *run, const void *tokenizer, size_t file_number)
{
    const char *path = run->inputs.items[file_number];
    struct tp_input input = {
        .name = tp_equal(path, "-") ? "stdin" : path,
        .labels = {run->labels.items, run->labels.count},
        .context = run->context,
        .channel = run->channel,
    };
    struct tp_error err = {0};
    struct tp_loss_counters counters = {0};
    const char *failure;

    tp_some_sum_has_overflowed = false;
    if (tokenize(run, tokenizer, path, &input, &err) && tp_check_sums(&err) &&
        (input.out == NULL || tp_writer_check_names(input.out, &err))) {
        failure = tp_run_settle(run, input.name, &input.losses, &counters);
    } else {
        tp_error_in(&err, input.name);
        failure = tp_run_fail(run, &err, false);
    }
    if (input.out != NULL)
        tp_writer_close(input.out, &counters, failure);
    else if (failure != NULL)
        tp_run_write_failure(run, input.name, failure);

    tp_loss_counters_deinit(&counters);
    tp_losses_deinit(&input.losses);
    tp_source_close(input.source);
}

int tp_tokenizer_main(const struct tp_tool *tool, void *context,
                      const struct tp_tokenizer *tokenizer, int argc, char **argv)
{
    static const struct tp_option options[] = {
        {.group = tp_label_options, TP_FIELD(struct tp_run, labels)}, {0}};
    const struct tp_mode mode = {options, TP_WRITES_STREAMS, .context = tokenizer,
                                 .read = read_file};

    return tp_run_tool(tool, context, &mode, argc, argv);
}
