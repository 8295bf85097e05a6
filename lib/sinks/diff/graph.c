/* The comparison as a differential flame graph. */
#include "sinks/diff/show.h"

_Static_assert((int)TP_BASE == (int)TP_FLAME_BASE && (int)TP_NEW == (int)TP_FLAME_NEW,
               "a side is the index of its measure");

/* Functions and threads take the names under which they are compared, and differ by those alone. */
static void add_run(struct tp_flame *flame, struct tp_comparison *comparison,
                    struct tp_compared_run *run, enum tp_root root, struct tp_losses *losses)
{
    struct tp_profile *profile = &run->profile;
    struct tp_flame_source source = {
        .profile = profile,
        .root = root,
        .measure = &run->measure,
        .side = run->side,
        .factor = run->scale / (double)comparison->total.sides[run->side].runs,
    };

    for (size_t i = 0; i < profile->functions.count; i++) {
        const char *name = tp_compared_function(comparison, profile->functions.items[i].name);

        profile->functions.items[i] =
            (struct tp_function){.name = name, .binary = "", .file = "", .scope = ""};
    }
    for (size_t i = 0; i < profile->threads.count; i++) {
        struct tp_profile_thread *thread = &profile->threads.items[i];

        thread->name = tp_compared_thread(comparison, thread->name);
        thread->process = tp_compared_thread(comparison, thread->process);
    }
    tp_flame_add(flame, &source, losses);
}

void tp_flame_of_comparison(struct tp_flame *flame, struct tp_comparison *comparison,
                            enum tp_root root, struct tp_losses *losses)
{
    const struct tp_compared_run *first = comparison->runs.items[0];
    const struct tp_spread *sides = comparison->total.sides;
    const char *unit = first->measure.unit;
    struct tp_buffer growth = {0};

    flame->differential = true;
    for (int side = 0; side < TP_SIDE_COUNT; side++)
        tp_flame_add_measure(flame, &first->profile, &first->measure);

    tp_append_growth(&growth, &comparison->total, unit);
    tp_flame_add_fact(flame, "event", first->profile.events.items[first->measure.event].about.name);
    tp_flame_add_fact(flame, comparison->normalize ? "normalised weight" : "weight",
                      first->measure.name);
    tp_flame_add_amount(flame, "base", sides[TP_BASE].mean, unit);
    tp_flame_add_amount(flame, "new", sides[TP_NEW].mean, unit);
    tp_flame_add_fact(flame, "change", tp_buffer_string(&growth));
    tp_buffer_deinit(&growth);

    for (size_t i = 0; i < comparison->runs.count; i++)
        add_run(flame, comparison, comparison->runs.items[i], root, losses);
}
