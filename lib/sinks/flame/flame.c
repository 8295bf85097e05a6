#include "sinks/flame/flame.h"

#include "base/text.h"
#include "profile/amounts.h"

static const char *printable(struct tp_flame *flame, const char *text)
{
    struct tp_buffer buffer = {0};

    tp_append_printable(&buffer, text);
    text = tp_intern_string(&flame->strings, tp_buffer_string(&buffer));
    tp_buffer_deinit(&buffer);
    return text;
}

const struct tp_flame_frame *tp_flame_frame(const struct tp_flame *flame, uint32_t id)
{
    static const struct tp_flame_frame all = {.name = "all", .place = "", .is_root = true};

    return id == 0 ? &all : tp_interned(&flame->frames, id);
}

void tp_flame_add_measure(struct tp_flame *flame, const struct tp_profile *profile,
                          const struct tp_measure *measure)
{
    const char *event_name = profile->events.items[measure->event].about.name;

    TP_PUSH(&flame->measures,
            (struct tp_flame_measure){.about = *measure, .event_name = event_name});
}

void tp_flame_add_fact(struct tp_flame *flame, const char *label, const char *value)
{
    struct tp_flame_fact fact = {printable(flame, label), printable(flame, value)};

    TP_PUSH(&flame->facts, fact);
}

void tp_flame_add_amount(struct tp_flame *flame, const char *label, double amount, const char *unit)
{
    struct tp_buffer text = {0};

    tp_append_amount(&text, amount, unit);
    tp_flame_add_fact(flame, label, tp_buffer_string(&text));
    tp_buffer_deinit(&text);
}

static void add_shown_event(struct tp_flame *flame, const struct tp_profile *profile,
                            const struct tp_measure *shown)
{
    const struct tp_profile_event *event = &profile->events.items[shown->event];
    struct tp_measures measures = tp_measures_of(profile, shown->event);

    tp_flame_add_fact(flame, "event", event->about.name);
    if (profile->duration > 0)
        tp_flame_add_amount(flame, "duration", (double)profile->duration, TP_NANOSECONDS);
    for (int m = 0; m < measures.count; m++) {
        const struct tp_measure *measure = &measures.items[m];

        if (measure->weight == shown->weight)
            flame->shown_measure = flame->measures.count;
        tp_flame_add_measure(flame, profile, measure);
        tp_flame_add_amount(flame, measure->name, (double)tp_amount(&event->sum, measure->weight),
                            measure->unit);
    }
}

/* Adds either the measures of thread states or those of the other events. The states go first,
 * since the page has buttons for only the first few measures. */
static void add_other_events(struct tp_flame *flame, const struct tp_profile *profile,
                             uint32_t shown, bool wants_states)
{
    for (uint32_t index = 0; index < profile->events.count; index++) {
        const struct tp_profile_event *event = &profile->events.items[index];
        struct tp_measures measures = tp_measures_of(profile, index);

        if (index == shown || tp_is_states_event(&event->about) != wants_states)
            continue;
        for (int m = 0; m < measures.count; m++) {
            if (tp_amount(&event->sum, measures.items[m].weight) != 0)
                tp_flame_add_measure(flame, profile, &measures.items[m]);
        }
    }
}

void tp_flame_of_profile(struct tp_flame *flame, const struct tp_profile *profile,
                         const struct tp_measure *shown, const struct tp_view *view,
                         struct tp_losses *losses)
{
    add_shown_event(flame, profile, shown);
    if (view->shows_every_event) {
        add_other_events(flame, profile, shown->event, true);
        add_other_events(flame, profile, shown->event, false);
    }
    tp_flame_add(flame, &(struct tp_flame_source){.profile = profile, .root = view->root}, losses);
}

/* In a differential graph, the mean leaves room for code that has gone as well as for new code. */
double tp_flame_cell_width(const struct tp_flame *flame, size_t cell)
{
    const struct tp_flame_measure *measures = flame->measures.items;

    if (!flame->differential)
        return measures[flame->shown_measure].selves.items[cell];

    double base = measures[TP_FLAME_BASE].selves.items[cell];

    return (base + measures[TP_FLAME_NEW].selves.items[cell]) / 2;
}

void tp_flame_deinit(struct tp_flame *flame)
{
    for (size_t m = 0; m < flame->measures.count; m++)
        free(flame->measures.items[m].selves.items);
    free(flame->measures.items);
    free(flame->facts.items);
    tp_nodes_deinit(&flame->nodes);
    tp_nodes_deinit(&flame->sites);
    free(flame->site_nodes.items);
    free(flame->site_labels.items);
    tp_cells_deinit(&flame->cells);
    free(flame->state_runs.items);
    free(flame->line_texts.items);
    tp_interner_deinit(&flame->frames);
    tp_interner_deinit(&flame->lines);
    tp_interner_deinit(&flame->threads);
    tp_interner_deinit(&flame->strings);
    tp_map_deinit(&flame->label_numbers);
}
