#include "driver/resolve.h"

#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/run.h"
#include "driver/process.h"

bool tp_is_for_both_sides(const struct tp_option_spec *spec)
{
    for (const struct tp_format *const *format = tp_formats; *format != NULL; format++) {
        if ((*format)->tool != NULL && spec != &tp_label_option &&
            tp_tool_takes((*format)->tool, spec))
            return true;
    }
    return tp_tool_takes(tp_select_filter.tool, spec) ||
           tp_tool_takes(tp_symbolize_filter.tool, spec);
}

/* The caller frees the list. Its words are borrowed, or in `made`. */
static struct tp_strings driver_command(const struct tp_run *run, const struct tp_strings *paths,
                                        const struct tp_given_options *shared,
                                        const struct tp_side_options *side, struct tp_arena *made)
{
    struct tp_strings words = {0};

    TP_PUSH(&words, "tracepipe");
    TP_PUSH(&words, "--format=tps");
    TP_PUSH(&words, "--totals");
    if (run->quiet)
        TP_PUSH(&words, "--quiet");
    if (run->keep_going)
        TP_PUSH(&words, "--keep-going");

    /* A side's own options must win: the first --symfs that has a binary, and the last --r8-map. */
    for (size_t i = 0; i < side->symfs.count; i++)
        TP_PUSH(&words, tp_spell_option(made, "symfs", side->symfs.items[i]));
    for (size_t i = 0; i < shared->count; i++)
        TP_PUSH(&words, tp_spell_option(made, tp_driver_name_of(shared->items[i].spec),
                                        shared->items[i].value));
    if (side->r8_map != NULL)
        TP_PUSH(&words, tp_spell_option(made, "r8-map", side->r8_map));
    TP_PUSH(&words, "--");
    for (size_t i = 0; i < paths->count; i++)
        TP_PUSH(&words, paths->items[i]);
    return words;
}

static void read_from_driver(struct tp_run *run, const struct tp_stage *stage, size_t file_number,
                             const struct tp_strings *command, const char *name)
{
    size_t earlier_failures = run->failure_count;
    struct tp_error err = {0};
    int ends[2], status = 0;

    if (!tp_open_pipe(ends, &err)) {
        tp_run_fail(run, &err, false);
        return;
    }

    struct tp_setting setting = {.sink_lists_warnings = run->lists_warnings};
    pid_t driver = tp_start_tool(command, -1, ends[1], setting, &err);
    struct tp_source *source = tp_source_from_fd(ends[0], name);

    close(ends[1]);
    if (driver < 0)
        tp_run_fail(run, &err, false);
    else
        tp_run_read_streams(run, stage, file_number, source);
    tp_source_close(source);
    if (driver < 0 || waitpid(driver, &status, 0) < 0 || status == 0)
        return;

    /* The driver prints its own errors, but cannot report that it was killed. */
    bool was_killed = WIFSIGNALED(status) && WTERMSIG(status) != SIGPIPE;

    if (was_killed || run->failure_count == earlier_failures) {
        tp_error_set(&err, "tracepipe %s", was_killed ? "was killed" : "failed");
        tp_error_in(&err, name);
        tp_run_fail(run, &err, !was_killed);
    }
}

void tp_read_resolved(struct tp_run *run, const struct tp_stage *stage, size_t file_number,
                      const struct tp_strings *paths, const struct tp_given_options *shared,
                      const struct tp_side_options *side)
{
    struct tp_arena made = {0};
    struct tp_strings command = driver_command(run, paths, shared, side, &made);
    const char *name = paths->items[0];
    struct stat status;

    if (paths->count > 1)
        name = tp_arena_format(&made, "%s and %zu more", name, paths->count - 1);
    run->is_downstream = true;
    for (size_t i = 0; i < paths->count; i++) {
        if (tp_stat_input(paths->items[i], &status) &&
            (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)))
            tp_drain_on_interrupt();
    }
    read_from_driver(run, stage, file_number, &command, name);
    free(command.items);
    tp_arena_deinit(&made);
}
