#include "base/text.h"
#include "cli/tool.h"
#include "filters/select/stage.h"

#define TIME_FORMS "a time such as 1.5s or 200ms, or @123.4s on the trace's clock"

static struct tp_criteria criteria;
static struct tp_stage stage;

static bool parse_instant(const struct tp_option *option, const char *value, struct tp_error *err)
{
    struct tp_instant *instant = tp_equal(option->name, "start") ? &criteria.start : &criteria.end;

    return tp_parse_instant(value, strlen(value), instant) ||
           tp_fail(err, "--%s takes " TIME_FORMS ", not '%s'", option->name, value);
}

static bool parse_range(const struct tp_option *option, const char *value, struct tp_error *err)
{
    const char *dots = strstr(value, "..");
    const char *end = dots != NULL ? dots + strlen("..") : NULL;

    if (dots != NULL &&
        (dots == value || tp_parse_instant(value, (size_t)(dots - value), &criteria.start)) &&
        (end[0] == '\0' || tp_parse_instant(end, strlen(end), &criteria.end)))
        return true;
    return tp_fail(err, "--%s takes START..END, each " TIME_FORMS ", not '%s'", option->name,
                   value);
}

static bool parse_pattern(const struct tp_option *option, const char *value, struct tp_error *err)
{
    static const struct {
        const char *name;
        struct tp_patterns *patterns;
    } destinations[] = {
        {"from", &criteria.from},     {"until", &criteria.until}, {"focus", &criteria.focus},
        {"ignore", &criteria.ignore}, {"hide", &criteria.hide},
    };
    size_t i = 0;

    while (i + 1 < TP_COUNT_OF(destinations) && !tp_equal(destinations[i].name, option->name))
        i++;
    return tp_patterns_add(destinations[i].patterns, option->name, value, err);
}

static bool parse_name_or_id(const struct tp_option *option, const char *value,
                             struct tp_error *err)
{
    struct tp_patterns *patterns =
        tp_equal(option->name, "thread") ? &criteria.thread : &criteria.process;
    uint64_t id;

    if (!tp_parse_u64(value, 10, &id))
        return tp_patterns_add(patterns, option->name, value, err);
    TP_PUSH(&patterns->ids, id);
    return true;
}

static bool parse_cpus(const struct tp_option *option, const char *value, struct tp_error *err)
{
    return tp_parse_cpus(value, &criteria) ||
           tp_fail(err, "--%s takes a list such as 0,4-7, not '%s'", option->name, value);
}

static const struct tp_option options[] = {
    {"start", "TIME", "keep what happens from this time on", .parse = parse_instant},
    {"end", "TIME", "keep what happens before this time", .parse = parse_instant},
    {"time", "START..END", "both at once; either may be left out", .parse = parse_range},
    {"from", "REGEX", "start where a matching function is first called or sampled",
     .parse = parse_pattern},
    {"until", "REGEX", "end where a matching function is first called or sampled after that",
     .parse = parse_pattern},
    {"process", "REGEX", "keep processes of this name, or of this id if it is a number",
     .parse = parse_name_or_id},
    {"thread", "REGEX", "keep threads of this name, or of this id if it is a number",
     .parse = parse_name_or_id},
    {"cpu", "LIST", "keep what ran on these processors, such as 0,4-7", .parse = parse_cpus},
    {"event", "NAME", "keep this event, given by its full or plain name",
     .list = &criteria.events.list},
    {"label", "KEY=VALUE", "keep streams and threads with this label; input=NAME picks an input",
     .list = &criteria.labels.list},
    {"kind", "KIND", "keep events of this record kind, such as slice or sample",
     .list = &criteria.kinds.list},
    {"focus", "REGEX", "keep stacks that have a matching frame", .parse = parse_pattern},
    {"ignore", "REGEX", "drop stacks that have a matching frame", .parse = parse_pattern},
    {"hide", "REGEX", "remove matching frames, and give their self weight to their callers",
     .parse = parse_pattern},
    {"hide-art", NULL, "hide the frames of ART's interpreter, as simpleperf does",
     .flag = &criteria.hides_art},
    {"fold-recursion", NULL, "hide each call that a function makes directly to itself",
     .flag = &criteria.folds_recursion},
    {0},
};

static bool configure(struct tp_run *run TP_UNUSED, struct tp_error *err)
{
    const struct tp_instant *start = &criteria.start;
    const struct tp_instant *end = &criteria.end;

    if (start->given && end->given && start->absolute == end->absolute &&
        end->nanoseconds < start->nanoseconds)
        return tp_fail(err, "the window ends before it starts");
    for (size_t i = 0; i < criteria.labels.list.count; i++) {
        const char *label = criteria.labels.list.items[i];

        if (label[0] == '=' || strchr(label, '=') == NULL)
            return tp_fail(err, "a label is KEY=VALUE, not '%s'", label);
    }
    stage = tp_filter_stage(&criteria);
    return true;
}

static bool finish(struct tp_run *run, struct tp_error *err TP_UNUSED)
{
    tp_count_unmatched(&criteria, &run->losses);
    return true;
}

static void cleanup(void)
{
    tp_criteria_deinit(&criteria);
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
    return tp_filter_main(&tool, &stage, argc, argv);
}
