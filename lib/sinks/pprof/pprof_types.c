/* The sample types and the period of a pprof profile. */
#include "base/text.h"
#include "model/event_name.h"
#include "model/heap_events.h"
#include "sinks/pprof/pprof.h"

/* By pprof's convention, counts come first. */
static const struct {
    enum tp_weight weight;
    const char *name; /* NULL where the event's name says it */
} weights[] = {
    {TP_WEIGHT_SAMPLES, "samples"},           {TP_WEIGHT_CALLS, "calls"}, {TP_WEIGHT_WALL, "wall"},
    {TP_WEIGHT_WAITING, "waiting"},           {TP_WEIGHT_CPU, "cpu"},     {TP_WEIGHT_PERIOD, NULL},
    {TP_WEIGHT_INSTRUCTIONS, "instructions"},
};

static const char *name_type(struct tp_pprof_types *types, const char *event, const char *weight,
                             bool is_plain)
{
    struct tp_buffer name = {0};

    if (weight == NULL)
        tp_append_string(&name, event);
    else if ((is_plain && tp_intern_find(&types->names, weight, strlen(weight)) == 0) ||
             tp_equal(event, weight))
        tp_append_string(&name, weight);
    else
        tp_append_format(&name, "%s_%s", event, weight);

    size_t plain_size = name.size;

    for (unsigned n = 2; tp_intern_find(&types->names, name.bytes, name.size) != 0; n++) {
        name.size = plain_size;
        tp_append_format(&name, "_%u", n);
    }

    const char *kept = tp_interned(&types->names, tp_intern(&types->names, name.bytes, name.size));

    tp_buffer_deinit(&name);
    return kept;
}

static bool is_cpu_clock(const struct tp_event *event)
{
    return event->type == TP_EVENT_SAMPLES && tp_equal(event->unit, TP_NANOSECONDS) &&
           tp_is_cpu_time_event(event->name);
}

/* pprof matches types by name, and Go's own profiles and its compiler call sampled processor time
 * `cpu`. So a clock has that name, unless another event could have it too. */
static bool is_called_cpu(const struct tp_profile *profile, const struct tp_event *event)
{
    size_t candidates = 0;

    for (size_t i = 0; i < profile->events.count; i++) {
        const struct tp_event *other = &profile->events.items[i].about;

        candidates += is_cpu_clock(other) || tp_equal(other->name, "cpu");
    }
    return is_cpu_clock(event) && candidates == 1;
}

/* A profile of one heap has pprof's usual names for its types, whichever heap that is. */
static const char *short_name(const struct tp_profile *profile, const char *event)
{
    enum tp_heap_measure measure = tp_heap_measure_of(event);
    size_t heaps = 0;

    if (measure == TP_NO_HEAP_MEASURE)
        return event;
    for (size_t i = 0; i < profile->events.count; i++)
        heaps += tp_heap_measure_of(profile->events.items[i].about.name) == measure;
    return heaps == 1 ? tp_heap_measure_names[measure] : event;
}

static void add_types(struct tp_pprof_types *types, const struct tp_profile *profile,
                      uint32_t event, const struct tp_measure *chosen, bool is_uncounted)
{
    const struct tp_event *about = &profile->events.items[event].about;
    size_t state_events = profile->inputs_with_states > 0;
    bool is_plain = tp_is_states_event(about) || profile->events.count - state_events == 1;
    const char *name = short_name(profile, about->name);

    if (tp_heap_measure_of(name) != TP_NO_HEAP_MEASURE)
        is_uncounted = true; /* its objects are its counts */
    for (size_t i = 0; i < TP_COUNT_OF(weights); i++) {
        bool is_chosen = chosen->event == event && chosen->weight == weights[i].weight;

        /* pprof compares only profiles that have the same types, so an input that had no
         * sample counts gets none. */
        if (!tp_event_has_weight(about, weights[i].weight) ||
            (is_uncounted && weights[i].weight == TP_WEIGHT_SAMPLES && !is_chosen))
            continue;

        const char *unit = tp_measure_of(profile, event, weights[i].weight).unit;
        bool is_cpu = weights[i].weight == TP_WEIGHT_PERIOD && is_called_cpu(profile, about);
        struct tp_pprof_type type = {
            .event = event,
            .weight = weights[i].weight,
            .name = name_type(types, is_cpu ? "cpu" : name, weights[i].name, is_plain),
            .unit = unit[0] != '\0' ? unit : "count",
        };

        if (is_chosen)
            types->default_type = types->list.count;
        TP_PUSH(&types->list, type);
    }
}

/* The period does not depend on --weight, since pprof compares only profiles of one period type. */
static struct tp_pprof_period period_of(const struct tp_profile *profile, uint32_t index)
{
    const struct tp_profile_event *event = &profile->events.items[index];
    struct tp_measure usual = tp_measure_of(profile, index, TP_WEIGHT_DEFAULT);
    struct tp_pprof_period period = {
        .type = tp_weight_names[usual.weight],
        .unit = usual.unit[0] != '\0' ? usual.unit : "count",
        .value = 1,
    };

    if (usual.weight == TP_WEIGHT_PERIOD) {
        period.type = is_called_cpu(profile, &event->about) ? "cpu" : event->about.name;
        period.value = event->about.period;
        if (period.value == 0 && event->sum.count > 0) /* the kernel varied it */
            period.value = event->sum.weight / event->sum.count;
    }
    return period;
}

/* Returns the event that would be chosen if --weight did not lead to the thread states. */
static uint32_t usual_event(const struct tp_profile *profile, struct tp_view view, uint32_t chosen)
{
    struct tp_measure usual = {.event = chosen};
    struct tp_losses ignored = {0};
    struct tp_error failure = {0};

    view.weight = TP_WEIGHT_DEFAULT;
    if (tp_is_states_event(&profile->events.items[chosen].about) &&
        tp_choose_measure(profile, &view, &usual, &ignored, &failure))
        chosen = usual.event;
    tp_losses_deinit(&ignored);
    return chosen;
}

bool tp_pprof_types_init(struct tp_pprof_types *types, const struct tp_pprof_export *exporter,
                         struct tp_losses *losses, struct tp_error *err)
{
    struct tp_profile_event blank = {.about = {.name = "samples", .unit = ""}};
    const struct tp_profile empty = {.events = {&blank, 1, 1}}; /* even this needs a type */
    const struct tp_profile *profile =
        exporter->profile.events.count > 0 ? &exporter->profile : &empty;
    struct tp_view view = *exporter->view;
    struct tp_measure chosen;

    view.shows_every_event = true;
    if (!tp_choose_measure(profile, &view, &chosen, losses, err))
        return false;

    /* Thread states come last, so the other types have the same indexes with or without them. */
    for (int is_states = false; is_states <= true; is_states++) {
        for (uint32_t event = 0; event < profile->events.count; event++) {
            if (tp_is_states_event(&profile->events.items[event].about) == is_states)
                add_types(types, profile, event, &chosen, !exporter->has_sample_counts);
        }
    }
    types->period = exporter->period.type != NULL
                        ? exporter->period
                        : period_of(profile, usual_event(profile, view, chosen.event));
    return true;
}
