#include "filters/select/criteria.h"

#include "base/text.h"

#define SECOND INT64_C(1000000000)

static const struct tp_cause unmatched_option = {
    .name = "filter_matched_nothing",
    .severity = TP_WARNING,
    .message = "nothing is selected: {detail}. Check the spelling.",
    .uncounted = true,
};

static const struct {
    const char *name;
    int64_t nanoseconds;
} units[] = {
    {"ns", 1},     {"us", 1000},       {"\xc2\xb5s", 1000},  {"ms", 1000000},
    {"s", SECOND}, {"m", 60 * SECOND}, {"min", 60 * SECOND}, {"h", 3600 * SECOND},
};

void tp_criteria_deinit(struct tp_criteria *criteria)
{
    tp_patterns_deinit(&criteria->from);
    tp_patterns_deinit(&criteria->until);
    tp_patterns_deinit(&criteria->process);
    tp_patterns_deinit(&criteria->thread);
    tp_patterns_deinit(&criteria->focus);
    tp_patterns_deinit(&criteria->ignore);
    tp_patterns_deinit(&criteria->hide);
    for (size_t i = 0; i < criteria->event_searches.count; i++)
        tp_event_search_deinit(&criteria->event_searches.items[i]);
    free(criteria->event_searches.items);
    free(criteria->cpus.items);
}

/* Returns 0 if there is no such unit. */
static int64_t unit_named(const char *name)
{
    for (size_t i = 0; i < TP_COUNT_OF(units); i++) {
        if (tp_equal(name, units[i].name))
            return units[i].nanoseconds;
    }
    return 0;
}

/* This uses integers, since a double cannot hold a time of day to the nanosecond. */
static bool parse_duration(const char *text, int64_t *nanoseconds)
{
    static const char digits[] = "0123456789";
    size_t whole_size = strspn(text, digits);
    const char *fraction = text + whole_size + (text[whole_size] == '.');
    size_t fraction_size = strspn(fraction, digits);
    const char *unit_name = fraction + fraction_size + strspn(fraction + fraction_size, " ");
    int64_t unit = tp_equal(text, "0") ? 1 : unit_named(unit_name);
    int64_t whole = 0;
    int64_t part = 0;

    if (unit == 0 || whole_size + fraction_size == 0)
        return false;
    for (size_t i = 0; i < whole_size; i++) {
        if (__builtin_mul_overflow(whole, 10, &whole) ||
            __builtin_add_overflow(whole, text[i] - '0', &whole))
            return false;
    }
    for (size_t i = fraction_size; i > 0; i--)
        part = (part + (fraction[i - 1] - '0') * unit) / 10;
    return !__builtin_mul_overflow(whole, unit, &whole) &&
           !__builtin_add_overflow(whole, part, nanoseconds);
}

bool tp_parse_instant(const char *text, size_t size, struct tp_instant *instant)
{
    char *copy = tp_format("%.*s", (int)size, text);
    const char *trimmed = tp_trim(copy);

    *instant = (struct tp_instant){.given = true, .absolute = trimmed[0] == '@'};

    bool ok = parse_duration(trimmed + instant->absolute, &instant->nanoseconds);

    free(copy);
    return ok;
}

bool tp_parse_cpus(const char *text, struct tp_criteria *criteria)
{
    char *copy = tp_strdup(text);
    bool ok = true;

    for (char *rest = copy; ok && rest != NULL;) {
        char *last_text = strsep(&rest, ",");
        const char *first_text = tp_trim(strsep(&last_text, "-"));
        uint64_t first = 0;
        uint64_t last = 0;

        ok = tp_parse_u64(first_text, 10, &first) &&
             tp_parse_u64(last_text != NULL ? tp_trim(last_text) : first_text, 10, &last) &&
             first <= last && last <= INT32_MAX;
        TP_PUSH(&criteria->cpus, (struct tp_interval){.start = first, .end = last + 1});
    }
    free(copy);
    return ok;
}

bool tp_wants_name(struct tp_wanted_names *wanted, const char *name)
{
    for (size_t i = 0; i < wanted->list.count; i++) {
        if (tp_equal(wanted->list.items[i], name)) {
            wanted->matched = true;
            return true;
        }
    }
    return wanted->list.count == 0;
}

bool tp_match_event_names(struct tp_criteria *criteria, const struct tp_stream *stream,
                          struct tp_error *err)
{
    TP_EXTEND(&criteria->event_searches, criteria->events.list.count);
    for (size_t i = 0; i < criteria->events.list.count; i++) {
        struct tp_event_search *search = &criteria->event_searches.items[i];

        search->wanted = criteria->events.list.items[i];
        if (!tp_event_search_stream(search, stream, err))
            return false;
    }
    return true;
}

bool tp_wants_event(struct tp_criteria *criteria, const char *name)
{
    for (size_t i = 0; i < criteria->event_searches.count; i++) {
        if (tp_event_search_accepts(&criteria->event_searches.items[i], name)) {
            criteria->events.matched = true;
            return true;
        }
    }
    return criteria->events.list.count == 0;
}

bool tp_wants_cpu(const struct tp_criteria *criteria, int32_t cpu)
{
    for (size_t i = 0; i < criteria->cpus.count; i++) {
        const struct tp_interval *range = &criteria->cpus.items[i];

        if ((uint64_t)cpu >= range->start && (uint64_t)cpu < range->end)
            return true;
    }
    return false;
}

void tp_count_unmatched(const struct tp_criteria *criteria, struct tp_losses *losses)
{
    const struct {
        bool unmatched;
        const char *detail;
    } options[] = {
        {tp_patterns_given(&criteria->process) && !criteria->process.matched,
         "no process has that name or id"},
        {tp_patterns_given(&criteria->thread) && !criteria->thread.matched,
         "no thread has that name or id"},
        {criteria->labels.list.count > 0 && !criteria->labels.matched, "nothing has those labels"},
        {criteria->events.list.count > 0 && !criteria->events.matched, "no event has that name"},
        {criteria->kinds.list.count > 0 && !criteria->kinds.matched, "no row is of that kind"},
        {tp_patterns_given(&criteria->focus) && !criteria->focus.matched,
         "no frame matches --focus"},
    };

    for (size_t i = 0; i < TP_COUNT_OF(options); i++)
        tp_lose_because(losses, &unmatched_option, options[i].unmatched, "%s", options[i].detail);
}
