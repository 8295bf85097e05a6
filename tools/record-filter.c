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
    {"start", "TIME", "keep what happens from this time on", .parse = parse_instant,
     TP_FIELD(struct context, criteria.start)},
    {"end", "TIME", "keep what happens before this time", .parse = parse_instant,
     TP_FIELD(struct context, criteria.end)},
    {"time", "START..END", "both at once; either may be left out", .parse = parse_range},
    {"from", "REGEX", "start where a matching function is first called or sampled",
     .parse = parse_pattern, TP_FIELD(struct context, criteria.from)},
    {"until", "REGEX", "end where a matching function is first called or sampled after that",
     .parse = parse_pattern, TP_FIELD(struct context, criteria.until)},
    {"process", "REGEX", "keep processes of this name, or of this id if it is a number",
     .parse = parse_name_or_id, TP_FIELD(struct context, criteria.process)},
    {"thread", "REGEX", "keep threads of this name, or of this id if it is a number",
     .parse = parse_name_or_id, TP_FIELD(struct context, criteria.thread)},
    {"cpu", "LIST", "keep what ran on these processors, such as 0,4-7", .parse = parse_cpus},
    {"event", "NAME", "keep this event, given by its full or plain name",
     TP_FIELD(struct context, criteria.events.list)},
    {"label", "KEY=VALUE", "keep streams and threads with this label; input=NAME picks an input",
     TP_FIELD(struct context, criteria.labels.list)},
    {"kind", "KIND", "keep events of this record kind, such as slice or sample",
     TP_FIELD(struct context, criteria.kinds.list)},
    {"focus", "REGEX", "keep stacks that have a matching frame", .parse = parse_pattern,
     TP_FIELD(struct context, criteria.focus)},
    {"ignore", "REGEX", "drop stacks that have a matching frame", .parse = parse_pattern,
     TP_FIELD(struct context, criteria.ignore)},
    {"hide", "REGEX", "remove matching frames, and give their self weight to their callers",
     .parse = parse_pattern, TP_FIELD(struct context, criteria.hide)},
    {"hide-art", NULL, "hide the frames of ART's interpreter, as simpleperf does",
     TP_FIELD(struct context, criteria.hides_art)},
    {"fold-recursion", NULL, "hide each call that a function makes directly to itself",
     TP_FIELD(struct context, criteria.folds_recursion)},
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
    .summary = "keep part of a stream, and tidy its stacks",
    .description =
        "Keeps the events that pass every option given. Repeating an option adds\n"
        "alternatives. With no options it copies its input.\n"
        "\n"
        "A TIME is a number and a unit (ns, us, ms, s, min or h), counted from the\n"
        "stream's start. After @ it is a reading of the trace's own clock. A window holds\n"
        "its start but not its end. A call that spans a cut is clipped, counts where it\n"
        "starts, and splits its CPU time in proportion, so windows add up to the whole.\n"
        "\n"
        "A REGEX is a POSIX extended expression, and may match any part of a name. As in\n"
        "pprof, --focus, --ignore and --hide try it on each function, inlined or not, on\n"
        "its source file and on its binary. They belong after frame-symbolize.\n"
        "\n"
        "Where the answer depends on the end of a stream, as with --from, --until and\n"
        "--event, the stream is held in $TMPDIR until then.\n",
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
