#include "profile/measure.h"

#include <strings.h>

#include "base/text.h"

#define NONE_SHOWN SIZE_MAX

static const struct tp_cause other_events = {
    .name = "other_events",
    .severity = TP_WARNING,
    .message = "there are several events, and only one is shown",
    .uncounted = true,
};

static const struct tp_cause cpu_for_wall = {
    .name = "cpu_for_wall_time",
    .severity = TP_WARNING,
    .message = "inputs with no wall time, whose CPU time stands in",
};

static const struct tp_cause missing_weight = {
    .name = "missing_weight",
    .severity = TP_WARNING,
    .message = "inputs that did not record this weight",
};

const char *const tp_weight_names[TP_WEIGHT_COUNT] = {
    [TP_WEIGHT_WALL] = "wall",     [TP_WEIGHT_CPU] = "cpu",
    [TP_WEIGHT_CALLS] = "calls",   [TP_WEIGHT_SAMPLES] = "samples",
    [TP_WEIGHT_PERIOD] = "period", [TP_WEIGHT_INSTRUCTIONS] = "instructions",
};

struct tp_view tp_view = {.root = TP_ROOT_THREAD};

const struct tp_option tp_measure_options[] = {
    {"weight", "wall|cpu|calls|samples|period|instructions",
     "what to measure; the default is wall for method traces, period for samples and instructions "
     "for ETM. Times are nanoseconds",
     .choice = &tp_view.weight},
    {"event", "NAME", "which event to show; the default is the one with most samples",
     .text = &tp_view.event},
    {"signatures", NULL, "add its signature to each Java method", .flag = &tp_view.signatures},
    {0},
};

const struct tp_option tp_root_options[] = {
    {"root", "thread|process|none", "the first frame of each stack; the default is thread",
     .choice = &tp_view.root},
    {0},
};

void tp_apply_view(struct tp_profile *profile, const struct tp_view *view)
{
    profile->signatures = view->signatures;
    profile->true_wall_time = view->weight == TP_WEIGHT_WALL;
}

bool tp_event_has_weight(const struct tp_event *event, enum tp_weight weight)
{
    switch (weight) {
    case TP_WEIGHT_WALL:
        return event->type == TP_EVENT_CALLS && event->has_weight;
    case TP_WEIGHT_CPU:
        return event->type == TP_EVENT_CALLS && event->has_cpu;
    case TP_WEIGHT_CALLS:
        return event->type == TP_EVENT_CALLS;
    case TP_WEIGHT_SAMPLES:
        return event->type == TP_EVENT_SAMPLES;
    case TP_WEIGHT_PERIOD:
        return event->type == TP_EVENT_SAMPLES && event->has_weight;
    case TP_WEIGHT_INSTRUCTIONS:
        return event->type == TP_EVENT_INSTRUCTIONS;
    default:
        return true;
    }
}

static enum tp_weight default_weight(const struct tp_event *event)
{
    static const enum tp_weight by_preference[] = {TP_WEIGHT_WALL, TP_WEIGHT_CPU, TP_WEIGHT_CALLS,
                                                   TP_WEIGHT_PERIOD, TP_WEIGHT_SAMPLES};

    for (size_t i = 0; i < TP_COUNT_OF(by_preference); i++) {
        if (tp_event_has_weight(event, by_preference[i]))
            return by_preference[i];
    }
    return TP_WEIGHT_INSTRUCTIONS;
}

struct tp_measure tp_measure_of(const struct tp_profile *profile, uint32_t event,
                                enum tp_weight weight)
{
    const struct tp_event *about = &profile->events.items[event].about;
    struct tp_measure measure = {.event = event, .weight = weight, .unit = ""};

    if (weight == TP_WEIGHT_DEFAULT)
        measure.weight = default_weight(about);
    measure.name = tp_weight_names[measure.weight];

    if (measure.weight == TP_WEIGHT_WALL || measure.weight == TP_WEIGHT_CPU) {
        measure.name = measure.weight == TP_WEIGHT_WALL ? "wall time" : "CPU time";
        measure.unit = "nanoseconds";
    } else if (measure.weight == TP_WEIGHT_CALLS && about->appearances) {
        measure.name = "appearances";
    } else if (measure.weight == TP_WEIGHT_PERIOD) {
        measure.name = about->name;
        measure.unit = about->unit;
    }
    return measure;
}

enum { UNRELATED, SAME_BUT_FOR_MODIFIERS, SAME_BUT_FOR_CASE, SAME };

/* "cycles" also finds "cycles:u", for users who type the event as they gave it to perf. */
static int closeness(const char *event, const char *wanted)
{
    size_t size = strlen(wanted);

    if (tp_equal(event, wanted))
        return SAME;
    if (strcasecmp(event, wanted) == 0)
        return SAME_BUT_FOR_CASE;
    if (strncasecmp(event, wanted, size) == 0 && event[size] == ':')
        return SAME_BUT_FOR_MODIFIERS;
    return UNRELATED;
}

static bool is_better(const struct tp_profile_event *event, const struct tp_profile_event *best,
                      const struct tp_view *view)
{
    bool fits = tp_event_has_weight(&event->about, view->weight);

    if (view->event != NULL) {
        int order =
            closeness(event->about.name, view->event) - closeness(best->about.name, view->event);

        if (order != 0)
            return order > 0;
    }
    if (fits != tp_event_has_weight(&best->about, view->weight))
        return fits;
    if (event->about.preferred != best->about.preferred)
        return event->about.preferred;
    return event->sum.count > best->sum.count;
}

static bool is_empty(const struct tp_amounts *sum)
{
    return sum->count == 0 && sum->weight == 0 && sum->cpu_time == 0;
}

/* Lists every event, or those that have weight and are not `shown`. The caller frees the list. */
static char *list_events(const struct tp_profile *profile, size_t shown)
{
    struct tp_buffer list = {0};

    for (size_t i = 0; i < profile->events.count; i++) {
        const struct tp_profile_event *event = &profile->events.items[i];

        if (shown == NONE_SHOWN || (i != shown && !is_empty(&event->sum)))
            tp_append_format(&list, "%s%s", list.size > 0 ? ", " : "", event->about.name);
    }
    return tp_buffer_string(&list);
}

static bool fail_on_event(const struct tp_profile *profile, const char *wanted,
                          struct tp_error *err)
{
    char *events = list_events(profile, NONE_SHOWN);

    tp_error_set(err, "there is no event %s; --event takes %s", wanted, events);
    free(events);
    return false;
}

static bool fail_on_weight(const struct tp_event *event, enum tp_weight wanted,
                           struct tp_error *err)
{
    struct tp_buffer list = {0};

    for (enum tp_weight weight = TP_WEIGHT_WALL; weight < TP_WEIGHT_COUNT; weight++) {
        if (tp_event_has_weight(event, weight))
            tp_append_format(&list, "%s%s", list.size > 0 ? " or " : "", tp_weight_names[weight]);
    }
    tp_error_set(err, "the input did not record --weight %s; for event %s it takes %s",
                 tp_weight_names[wanted], event->name, tp_buffer_string(&list));
    tp_buffer_deinit(&list);
    return false;
}

static void count_gaps(const struct tp_profile *profile, const struct tp_measure *measure,
                       struct tp_losses *losses)
{
    const struct tp_profile_event *event = &profile->events.items[measure->event];

    if (measure->weight == TP_WEIGHT_WALL && !profile->true_wall_time)
        tp_lose_because(losses, &cpu_for_wall, event->inputs_without_weight,
                        "--weight cpu measures all alike");
    else if (measure->weight == TP_WEIGHT_WALL || measure->weight == TP_WEIGHT_PERIOD)
        tp_lose(losses, &missing_weight, event->inputs_without_weight);
    else if (measure->weight == TP_WEIGHT_CPU)
        tp_lose(losses, &missing_weight, event->inputs_without_cpu);
}

bool tp_choose_measure(const struct tp_profile *profile, const struct tp_view *view,
                       struct tp_measure *measure, struct tp_losses *losses, struct tp_error *err)
{
    const struct tp_profile_event *events = profile->events.items;
    uint32_t best = 0;

    if (profile->events.count == 0)
        return tp_fail(err, "the input has no samples or calls");
    for (uint32_t i = 1; i < profile->events.count; i++) {
        if (is_better(&events[i], &events[best], view))
            best = i;
    }
    if (view->event != NULL && closeness(events[best].about.name, view->event) == UNRELATED)
        return fail_on_event(profile, view->event, err);
    if (!tp_event_has_weight(&events[best].about, view->weight))
        return fail_on_weight(&events[best].about, view->weight, err);

    *measure = tp_measure_of(profile, best, view->weight);
    count_gaps(profile, measure, losses);

    char *others = list_events(profile, best);
    if (view->event == NULL && others[0] != '\0')
        tp_lose_because(losses, &other_events, 1, "it is %s; --event also takes %s",
                        events[best].about.name, others);
    free(others);
    return true;
}

const char *tp_root_name(const struct tp_profile_thread *thread, enum tp_root root)
{
    if (root == TP_ROOT_NONE)
        return "";
    return root == TP_ROOT_PROCESS ? thread->process : thread->name;
}
