#include "base/text.h"
#include "cli/tool.h"
#include "filters/select/stage.h"

#define TIME_FORMS "a time such as 1.5s or 200ms, or @123.4s on the trace's clock"

struct context {
    struct tp_criteria criteria;
    struct tp_stage stage;
};

static bool parse_instant(const struct tp_option *option, const char *value, void *field,
                          struct tp_error *err)
{
    return tp_parse_instant(value, strlen(value), field) ||
           tp_fail(err, "--%s takes " TIME_FORMS ", not '%s'", option->name, value);
}

static bool parse_range(const struct tp_option *option, const char *value, void *field,
                        struct tp_error *err)
{
    struct context *context = field;
    const char *dots = strstr(value, "..");
    const char *end = dots != NULL ? dots + strlen("..") : NULL;

    if (dots != NULL &&
        (dots == value ||
         tp_parse_instant(value, (size_t)(dots - value), &context->criteria.start)) &&
        (end[0] == '\0' || tp_parse_instant(end, strlen(end), &context->criteria.end)))
        return true;
    return tp_fail(err, "--%s takes START..END, each " TIME_FORMS ", not '%s'", option->name,
                   value);
}

static bool parse_pattern(const struct tp_option *option, const char *value, void *field,
                          struct tp_error *err)
{
    return tp_patterns_add(field, option->name, value, err);
}

static bool parse_name_or_id(const struct tp_option *option, const char *value, void *field,
                             struct tp_error *err)
{
    struct tp_patterns *patterns = field;
    uint64_t id;

    if (!tp_parse_u64(value, 10, &id))
        return tp_patterns_add(patterns, option->name, value, err);
    TP_PUSH(&patterns->ids, id);
    return true;
}

static bool parse_cpus(const struct tp_option *option, const char *value, void *field,
                       struct tp_error *err)
{
    struct context *context = field;

    return tp_parse_cpus(value, &context->criteria) ||
           tp_fail(err, "--%s takes a list such as 0,4-7, not '%s'", option->name, value);
}

static const struct tp_option options[] = {
    {.spec = &tp_start_option, .parse = parse_instant, TP_FIELD(struct context, criteria.start)},
    {.spec = &tp_end_option, .parse = parse_instant, TP_FIELD(struct context, criteria.end)},
    {.spec = &tp_time_option, .parse = parse_range},
    {.spec = &tp_from_option, .parse = parse_pattern, TP_FIELD(struct context, criteria.from)},
    {.spec = &tp_until_option, .parse = parse_pattern, TP_FIELD(struct context, criteria.until)},
    {.spec = &tp_process_option,
     .parse = parse_name_or_id,
     TP_FIELD(struct context, criteria.process)},
    {.spec = &tp_thread_option,
     .parse = parse_name_or_id,
     TP_FIELD(struct context, criteria.thread)},
    {.spec = &tp_cpu_option, .parse = parse_cpus},
    {"event", "NAME", "keep this event, such as cycles or cycles:u (repeatable)",
     TP_FIELD(struct context, criteria.events.list)},
    {.spec = &tp_where_option, TP_FIELD(struct context, criteria.labels.list)},
    {.spec = &tp_kind_option, TP_FIELD(struct context, criteria.kinds.list)},
    {.spec = &tp_focus_option, .parse = parse_pattern, TP_FIELD(struct context, criteria.focus)},
    {.spec = &tp_ignore_option, .parse = parse_pattern, TP_FIELD(struct context, criteria.ignore)},
    {.spec = &tp_hide_option, .parse = parse_pattern, TP_FIELD(struct context, criteria.hide)},
    {.spec = &tp_hide_art_option, TP_FIELD(struct context, criteria.hides_art)},
    {.spec = &tp_fold_recursion_option, TP_FIELD(struct context, criteria.folds_recursion)},
    {0},
};

static bool configure(struct tp_run *run, struct tp_error *err)
{
    struct context *context = run->context;
    const struct tp_instant *start = &context->criteria.start;
    const struct tp_instant *end = &context->criteria.end;

    if (start->given && end->given && start->absolute == end->absolute &&
        end->nanoseconds < start->nanoseconds)
        return tp_fail(err, "the window ends before it starts");
    for (size_t i = 0; i < context->criteria.labels.list.count; i++) {
        const char *label = context->criteria.labels.list.items[i];

        if (label[0] == '=' || strchr(label, '=') == NULL)
            return tp_fail(err, "a label is KEY=VALUE, not '%s'", label);
    }
    context->stage = tp_filter_stage(&context->criteria);
    return true;
}

static bool finish(struct tp_run *run, struct tp_error *err TP_UNUSED)
{
    struct context *context = run->context;

    tp_count_unmatched(&context->criteria, &run->losses);
    return true;
}

static void cleanup(struct tp_run *run)
{
    struct context *context = run->context;

    tp_criteria_deinit(&context->criteria);
}

static const struct tp_tool tool = {
    .name = "record-filter",
    .summary = "keep part of a stream, or hide frames in its stacks",
    .description =
        "Keeps the events that match all the options. If an option is repeated, any one\n"
        "of its values may match. With no options, it copies its input.\n"
        "\n"
        "A TIME is a number and a unit (ns, us, ms, s, min or h), counted from the start\n"
        "of the stream. With @ in front, it is a time on the trace's own clock. A window\n"
        "includes its start but not its end. A call that crosses the edge of a window is\n"
        "cut there, and its CPU time is split in proportion. It counts as a call only in\n"
        "the window where it starts, so windows add up to the whole.\n"
        "\n"
        "A REGEX is a POSIX extended regular expression, and may match any part of a\n"
        "name. As in pprof, --focus, --ignore and --hide match functions, inlined or not,\n"
        "source files and binaries. Use them after frame-symbolize.\n"
        "\n"
        "With --from, --until or --event, the stream is kept in $TMPDIR until it ends.\n",
    .example = "  art-tokenize app.trace | frame-intern |\n"
               "    record-filter --thread '^main$' --time 1.5s..2s | stack-fold\n",
    .options = options,
    .configure = configure,
    .finish = finish,
    .cleanup = cleanup,
};

int main(int argc, char **argv)
{
    struct context context = {0};

    return tp_filter_main(&tool, &context, &context.stage, argc, argv);
}
