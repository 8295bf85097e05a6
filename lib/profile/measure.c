#include "profile/measure.h"

#include "base/text.h"
#include "model/event_name.h"
#include "model/fractions.h"
#include "model/heap_events.h"

static const struct tp_cause other_events = {
    .name = "other_events",
    .severity = TP_NOTE,
    .message = "only one of several events is shown: {detail}.",
    .uncounted = true,
};

static const struct tp_cause event_filtered_out = {
    .name = "event_filtered_out",
    .severity = TP_WARNING,
    .message = "the filters leave nothing of the event that is shown: {detail}.",
    .uncounted = true,
};

static const struct tp_cause common_weight = {
    .name = "common_weight",
    .severity = TP_NOTE,
    .message = "{#input} {lacks|lack} the usual weight, so all inputs are measured in {detail}.",
};

static const struct tp_cause missing_weight = {
    .name = "missing_weight",
    .severity = TP_WARNING,
    .message = "{#input} did not record this weight, and {adds|add} nothing to it. Choose another "
               "with --weight.",
};

const char *const tp_weight_names[TP_WEIGHT_COUNT] = {
    [TP_WEIGHT_WALL] = "wall",
    [TP_WEIGHT_WAITING] = "waiting",
    [TP_WEIGHT_CPU] = "cpu",
    [TP_WEIGHT_CALLS] = "calls",
    [TP_WEIGHT_SAMPLES] = "samples",
    [TP_WEIGHT_PERIOD] = "period",
    [TP_WEIGHT_INSTRUCTIONS] = "instructions",
};

const struct tp_option tp_measure_options[] = {
    {.spec = &tp_weight_option, TP_FIELD(struct tp_view, weight)},
    {.spec = &tp_event_option, TP_FIELD(struct tp_view, event)},
    {.spec = &tp_signatures_option, TP_FIELD(struct tp_view, signatures)},
    {.spec = &tp_short_names_option, TP_FIELD(struct tp_view, short_names)},
    {0},
};

const struct tp_option tp_root_options[] = {
    {.spec = &tp_root_option, TP_FIELD(struct tp_view, root)},
    {0},
};

void tp_apply_view(struct tp_profile *profile, const struct tp_view *view)
{
    profile->signatures = view->signatures;
    profile->short_names = view->short_names;
    profile->wanted_event = view->event;
    profile->wanted_weight = view->weight;
}

bool tp_event_has_weight(const struct tp_event *event, enum tp_weight weight)
{
    switch (weight) {
    case TP_WEIGHT_WALL:
        return (event->type == TP_EVENT_CALLS || tp_is_states_event(event)) && event->has_weight;
    case TP_WEIGHT_WAITING:
        return tp_is_states_event(event);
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

size_t tp_inputs_without(const struct tp_profile_event *event, enum tp_weight weight)
{
    if (weight == TP_WEIGHT_WALL || weight == TP_WEIGHT_PERIOD)
        return event->inputs_without_weight;
    return weight == TP_WEIGHT_CPU || weight == TP_WEIGHT_WAITING ? event->inputs_without_cpu : 0;
}

/* The best weight that every input recorded. */
static enum tp_weight default_weight(const struct tp_profile_event *event)
{
    static const enum tp_weight by_preference[] = {TP_WEIGHT_WALL, TP_WEIGHT_CPU, TP_WEIGHT_CALLS,
                                                   TP_WEIGHT_PERIOD, TP_WEIGHT_SAMPLES};

    if (tp_is_states_event(&event->about))
        return event->about.has_weight ? TP_WEIGHT_WALL : TP_WEIGHT_WAITING;
    for (size_t i = 0; i < TP_COUNT_OF(by_preference); i++) {
        if (tp_event_has_weight(&event->about, by_preference[i]) &&
            tp_inputs_without(event, by_preference[i]) == 0)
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
        measure.weight = default_weight(&profile->events.items[event]);
    measure.name = tp_weight_names[measure.weight];

    if (measure.weight == TP_WEIGHT_WALL || measure.weight == TP_WEIGHT_CPU) {
        measure.name = measure.weight == TP_WEIGHT_WALL ? "wall time" : "CPU time";
        measure.unit = TP_NANOSECONDS;
    } else if (measure.weight == TP_WEIGHT_WAITING) {
        measure.name = "waiting time";
        measure.unit = TP_NANOSECONDS;
    } else if (measure.weight == TP_WEIGHT_CALLS && about->appearances) {
        measure.name = "appearances";
    } else if (measure.weight == TP_WEIGHT_PERIOD) {
        measure.name = about->name;
        measure.unit = about->unit;
    }
    return measure;
}

/* Filtered samples count too, so that a filter never changes the default event. */
static int64_t recorded_count(const struct tp_profile_event *event)
{
    return tp_sum(event->sum.count, event->filtered);
}

/* How good a default an event makes, worst first. */
enum rank {
    NO_SAMPLES,
    THREAD_STATES,
    HEAP_OBJECTS,
    HEAP_BYTES_IN_USE,
    HEAP_BYTES_ALLOCATED,
    FOLLOWER,
    SCHEDULER,
    MEASURES_WORK,
    PREFERRED,
};

static enum rank rank_of(const struct tp_profile_event *event)
{
    enum tp_heap_measure heap = tp_heap_measure_of(event->about.name);

    if (event->about.preferred)
        return PREFERRED;
    if (tp_is_states_event(&event->about))
        return THREAD_STATES;
    if (tp_measures_bytes(heap) && (event->sum.weight != 0 || recorded_count(event) != 0))
        return heap == TP_ALLOC_SPACE ? HEAP_BYTES_ALLOCATED : HEAP_BYTES_IN_USE;
    if (recorded_count(event) == 0)
        return NO_SAMPLES;
    if (heap != TP_NO_HEAP_MEASURE)
        return HEAP_OBJECTS;
    if (!event->leads)
        return FOLLOWER;
    return tp_is_scheduler_event(event->about.name) ? SCHEDULER : MEASURES_WORK;
}

static bool is_better(const struct tp_profile_event *event, const struct tp_profile_event *best,
                      enum tp_weight weight)
{
    bool fits = tp_event_has_weight(&event->about, weight);

    if (fits != tp_event_has_weight(&best->about, weight))
        return fits;
    if (rank_of(event) != rank_of(best))
        return rank_of(event) > rank_of(best);
    return recorded_count(event) > recorded_count(best);
}

static bool choose_event(const struct tp_profile *profile, const struct tp_view *view,
                         uint32_t *chosen, struct tp_error *err)
{
    const struct tp_profile_event *events = profile->events.items;
    struct tp_event_search search = {.wanted = view->event};
    bool ok = true;
    bool has_chosen = false;

    if (view->event != NULL) {
        for (size_t i = 0; i < profile->events.count; i++)
            tp_event_search_add(&search, events[i].about.name);
        ok = tp_event_search_settle(&search, err) && tp_event_search_check_found(&search, err);
    }
    for (uint32_t i = 0; ok && i < profile->events.count; i++) {
        if (view->event != NULL && !tp_event_search_accepts(&search, events[i].about.name))
            continue;
        if (!has_chosen || is_better(&events[i], &events[*chosen], view->weight))
            *chosen = i;
        has_chosen = true;
    }
    tp_event_search_deinit(&search);
    return ok;
}

static bool find_states(const struct tp_profile *profile, uint32_t *index)
{
    for (uint32_t i = 0; i < profile->events.count; i++) {
        if (tp_is_states_event(&profile->events.items[i].about)) {
            *index = i;
            return true;
        }
    }
    return false;
}

static bool has_sampled_stacks(const struct tp_profile *profile)
{
    for (size_t i = 0; i < profile->events.count; i++) {
        const struct tp_profile_event *event = &profile->events.items[i];

        if (recorded_count(event) > 0 && event->about.type == TP_EVENT_SAMPLES &&
            (tp_is_cpu_time_event(event->about.name) || tp_is_scheduler_event(event->about.name)))
            return true;
    }
    return false;
}

/* Slices and thread states both cover the whole wall time, so only one of them may be shown. The
 * states are chosen if samples give them stacks, or if the chosen event lacks the weight. */
static void consider_states(const struct tp_profile *profile, const struct tp_view *view,
                            uint32_t *chosen)
{
    bool is_lacking = !tp_event_has_weight(&profile->events.items[*chosen].about, view->weight);
    bool is_sampled = view->event == NULL && has_sampled_stacks(profile);

    if ((view->weight == TP_WEIGHT_WALL || view->weight == TP_WEIGHT_WAITING) &&
        (is_lacking || is_sampled))
        find_states(profile, chosen);
}

static void mention_other_events(const struct tp_profile *profile, const struct tp_view *view,
                                 const struct tp_profile_event *shown, struct tp_losses *losses)
{
    struct tp_buffer others = {0};
    bool is_filtered_out = tp_is_nothing(&shown->sum) && shown->filtered > 0;

    for (size_t i = 0; i < profile->events.count; i++) {
        const struct tp_profile_event *event = &profile->events.items[i];

        if (event != shown && !tp_is_nothing(&event->sum) && !tp_is_states_event(&event->about))
            tp_append_format(&others, "%s%s", others.size > 0 ? ", " : "", event->about.name);
    }
    if (others.size > 0 && (is_filtered_out || !view->shows_every_event))
        tp_lose_because(losses, is_filtered_out ? &event_filtered_out : &other_events, 1,
                        "%s. Use --event to see %s", shown->about.name, tp_buffer_string(&others));
    tp_buffer_deinit(&others);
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

/* Inputs whose fractional weights were scaled differently make separate events of one name, and
 * showing just one of those would leave whole inputs out. */
static bool has_mixed_scales(const struct tp_profile *profile, const struct tp_event *shown)
{
    for (size_t i = 0; i < profile->events.count; i++) {
        const struct tp_event *other = &profile->events.items[i].about;

        if (other->name == shown->name &&
            tp_parts_in_one(other->unit) != tp_parts_in_one(shown->unit))
            return true;
    }
    return false;
}

static bool wants_states(const struct tp_view *view)
{
    return view->weight == TP_WEIGHT_WAITING ||
           (view->event != NULL && tp_equal(view->event, TP_STATES_EVENT));
}

bool tp_choose_measure(const struct tp_profile *profile, const struct tp_view *view,
                       struct tp_measure *measure, struct tp_losses *losses, struct tp_error *err)
{
    uint32_t chosen = 0;

    if (wants_states(view) && !find_states(profile, &chosen))
        return tp_fail(err, "the input has no context switches, so it shows no waits; "
                            "record with perf's --switch-events, simpleperf's --trace-offcpu or "
                            "Perfetto's sched_switch");
    if (profile->events.count == 0)
        return tp_fail(err, "the input has no samples or calls");
    if (!choose_event(profile, view, &chosen, err))
        return false;
    consider_states(profile, view, &chosen);

    const struct tp_profile_event *event = &profile->events.items[chosen];
    bool is_default = view->weight == TP_WEIGHT_DEFAULT;

    if (has_mixed_scales(profile, &event->about))
        return tp_fail(err, "only some inputs have weights with fractions, or some have far finer "
                            "ones; read all with one --scale, such as 1000000");
    if (!tp_event_has_weight(&event->about, view->weight))
        return fail_on_weight(&event->about, view->weight, err);
    *measure = tp_measure_of(profile, chosen, view->weight);
    if (is_default && measure->weight == TP_WEIGHT_CALLS && event->about.has_weight &&
        event->about.has_cpu)
        return tp_fail(err, "some inputs have only wall time and others only CPU time, which "
                            "cannot be added; choose with --weight wall, cpu or calls");

    tp_lose(losses, &missing_weight, tp_inputs_without(event, measure->weight));
    if (is_default && event->about.has_weight && measure->weight != TP_WEIGHT_INSTRUCTIONS &&
        !tp_is_states_event(&event->about))
        tp_lose_because(losses, &common_weight, event->inputs_without_weight, "%s", measure->name);
    if (view->event == NULL && !tp_is_states_event(&event->about))
        mention_other_events(profile, view, event, losses);
    return true;
}

const char *tp_root_name(const struct tp_profile_thread *thread, enum tp_root root)
{
    if (root == TP_ROOT_NONE)
        return "";
    return root == TP_ROOT_PROCESS ? thread->process : thread->name;
}
