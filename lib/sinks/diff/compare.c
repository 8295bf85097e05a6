#include "sinks/diff/compare.h"

#include <math.h>

#include "base/text.h"
#include "model/fractions.h"
#include "sinks/common/groups.h"
#include "sinks/diff/stable.h"

struct tp_profile *tp_add_run(struct tp_comparison *comparison, enum tp_side side)
{
    struct tp_compared_run *run = TP_NEW(struct tp_compared_run);

    run->side = side;
    run->profile.plain_names = !comparison->exact_names;
    TP_PUSH(&comparison->runs, run);
    return &run->profile;
}

static uint32_t intern_name(struct tp_interner *names, const char *name,
                            void (*append)(struct tp_buffer *, const char *))
{
    struct tp_buffer text = {0};

    append(&text, name);

    uint32_t id = tp_intern(names, tp_buffer_string(&text), text.size);

    tp_buffer_deinit(&text);
    return id;
}

/* The runs have mostly the same names, so each is made stable only once. */
static uint32_t function_id(struct tp_comparison *comparison, const char *name)
{
    uint32_t seen = tp_intern(&comparison->seen_functions, name, strlen(name));

    if (seen > comparison->function_ids.count)
        TP_PUSH(
            &comparison->function_ids,
            intern_name(&comparison->function_names, name,
                        comparison->exact_names ? tp_append_string : tp_append_stable_function));
    return comparison->function_ids.items[seen - 1];
}

static uint32_t thread_id(struct tp_comparison *comparison, const char *name)
{
    return intern_name(&comparison->thread_names, name,
                       comparison->exact_names ? tp_append_string : tp_append_stable_thread);
}

const char *tp_compared_function(struct tp_comparison *comparison, const char *name)
{
    return tp_interned(&comparison->function_names, function_id(comparison, name));
}

const char *tp_compared_thread(struct tp_comparison *comparison, const char *name)
{
    return tp_interned(&comparison->thread_names, thread_id(comparison, name));
}

static int compare_runs(const void *left, const void *right)
{
    const struct tp_compared_run *a = *(struct tp_compared_run *const *)left;
    const struct tp_compared_run *b = *(struct tp_compared_run *const *)right;
    int order = strcmp(a->profile.inputs.items[0], b->profile.inputs.items[0]);

    if (a->side != b->side)
        return TP_COMPARE(a->side, b->side);
    return order != 0 ? order : TP_COMPARE(a->profile.duration, b->profile.duration);
}

static bool has_event(const struct tp_profile *profile, const char *name)
{
    for (size_t i = 0; i < profile->events.count; i++) {
        if (tp_equal(profile->events.items[i].about.name, name))
            return true;
    }
    return false;
}

static bool measure_runs(struct tp_comparison *comparison, struct tp_view view,
                         struct tp_losses *losses, struct tp_error *err)
{
    bool is_named = view.event != NULL; /* a plain name is looked up in each run */

    for (size_t i = 0; i < comparison->runs.count; i++) {
        struct tp_compared_run *run = comparison->runs.items[i];
        const char *input = run->profile.inputs.items[0];

        if (i > 0 && !is_named && !has_event(&run->profile, view.event))
            return tp_fail_in(err, input,
                              "it has no event %s, which the base measures; name one that both "
                              "have with --event, or convert both sides to one format",
                              view.event);
        if (!tp_choose_measure(&run->profile, &view, &run->measure, losses, err)) {
            tp_error_in(err, input);
            return false;
        }

        const struct tp_profile_event *event = &run->profile.events.items[run->measure.event];
        const char *unit = comparison->runs.items[0]->measure.unit;

        if (!tp_equal(run->measure.unit, unit))
            return tp_fail_in(err, input, "its unit is '%s', and the base's is '%s'",
                              run->measure.unit, unit);
        if (!is_named)
            view.event = event->about.name;
        view.weight = (int)run->measure.weight;
        run->total = (double)tp_amount(&event->sum, run->measure.weight);
    }
    return true;
}

static double parts_in_one(const struct tp_compared_run *run)
{
    return (double)tp_parts_in_one(run->profile.events.items[run->measure.event].about.unit);
}

/* Fractional weights arrive multiplied into integers, so this brings every run to one scale. */
static void add_totals(struct tp_comparison *comparison)
{
    double most_parts = 1;

    for (size_t i = 0; i < comparison->runs.count; i++)
        most_parts = fmax(most_parts, parts_in_one(comparison->runs.items[i]));
    for (size_t i = 0; i < comparison->runs.count; i++) {
        struct tp_compared_run *run = comparison->runs.items[i];

        run->scale = most_parts / parts_in_one(run);
        tp_spread_add(&comparison->total.sides[run->side], run->total * run->scale);
    }
}

/* Adds a change for each new name. In the runs so far, it weighed nothing. */
static void extend(struct tp_changes *changes, const struct tp_interner *names,
                   const size_t runs_so_far[TP_SIDE_COUNT])
{
    while (changes->count < names->keys.count) {
        struct tp_change change = {
            .name = tp_interned(names, (uint32_t)changes->count + 1),
            .sides = {{.runs = runs_so_far[TP_BASE]}, {.runs = runs_so_far[TP_NEW]}},
        };

        TP_PUSH(changes, change);
    }
}

static void add_functions(struct tp_comparison *comparison, const struct tp_compared_run *run,
                          const size_t runs_so_far[TP_SIDE_COUNT])
{
    const struct tp_profile *profile = &run->profile;
    uint32_t *by_function = tp_alloc(profile->functions.count, sizeof *by_function);
    uint32_t *by_node = tp_alloc(profile->nodes.count, sizeof *by_node);

    for (size_t i = 0; i < profile->functions.count; i++)
        by_function[i] = function_id(comparison, profile->functions.items[i].name);
    for (size_t node = 1; node < profile->nodes.count; node++)
        by_node[node] = by_function[profile->nodes.items[node].function];
    extend(&comparison->selves, &comparison->function_names, runs_so_far);
    extend(&comparison->totals, &comparison->function_names, runs_so_far);

    struct tp_grouping grouping = {.event = run->measure.event};
    struct tp_sums *sums = tp_sum_groups(profile, &grouping, by_node, comparison->selves.count + 1);

    for (size_t i = 0; i < comparison->selves.count; i++) {
        double self = (double)tp_amount(&sums[i + 1].self, run->measure.weight);
        double total = (double)tp_amount(&sums[i + 1].total, run->measure.weight);

        tp_spread_add(&comparison->selves.items[i].sides[run->side], self * run->scale);
        tp_spread_add(&comparison->totals.items[i].sides[run->side], total * run->scale);
    }
    free(sums);
    free(by_node);
    free(by_function);
}

static void add_threads(struct tp_comparison *comparison, const struct tp_compared_run *run,
                        const size_t runs_so_far[TP_SIDE_COUNT])
{
    struct tp_grouping grouping = {.event = run->measure.event, .key = TP_BY_THREAD};
    struct tp_groups threads = tp_groups_of(&run->profile, &grouping);
    double *sums = tp_alloc(comparison->threads.count + threads.list.count, sizeof *sums);

    for (size_t i = 0; i < threads.list.count; i++) {
        const struct tp_group *thread = &threads.list.items[i];

        sums[thread_id(comparison, thread->name) - 1] +=
            (double)tp_amount(&thread->sums.self, run->measure.weight);
    }
    extend(&comparison->threads, &comparison->thread_names, runs_so_far);
    for (size_t i = 0; i < comparison->threads.count; i++)
        tp_spread_add(&comparison->threads.items[i].sides[run->side], sums[i] * run->scale);
    free(sums);
    tp_groups_deinit(&threads);
}

enum { REAL, NOISE, UNCHANGED };

/* A change in one function shows equally in all its callers' totals. Ties go to the smallest
 * total, which is nearest to the cause. */
static int compare_changes(const void *left, const void *right)
{
    const double parts = 1000; /* finer differences between means come from rounding */
    const struct tp_change *a = left, *b = right;
    double a_size = round(fabs(tp_growth(a)) * parts), b_size = round(fabs(tp_growth(b)) * parts);
    double a_base = a->sides[TP_BASE].mean, b_base = b->sides[TP_BASE].mean;

    if (a->tier != b->tier)
        return TP_COMPARE(a->tier, b->tier);
    if (a_size != b_size)
        return TP_COMPARE(b_size, a_size);
    return a_base != b_base ? TP_COMPARE(a_base, b_base) : strcmp(a->name, b->name);
}

static void rank(struct tp_changes *changes)
{
    for (size_t i = 0; i < changes->count; i++) {
        struct tp_change *change = &changes->items[i];

        change->tier = tp_is_noise(change) ? NOISE : REAL;
        if (tp_growth(change) == 0)
            change->tier = UNCHANGED;
    }
    TP_SORT(changes, compare_changes);
}

/* Drops the runs whose stream failed, which are those with no input in their profile. */
static void finish_runs(struct tp_comparison *comparison)
{
    size_t kept = 0;

    for (size_t i = 0; i < comparison->runs.count; i++) {
        struct tp_compared_run *run = comparison->runs.items[i];

        if (run->profile.inputs.count > 0) {
            tp_profile_finish(&run->profile, TP_BY_EVENT);
            comparison->runs.items[kept++] = run;
        } else {
            tp_profile_deinit(&run->profile);
            free(run);
        }
    }
    comparison->runs.count = kept;
}

bool tp_compare(struct tp_comparison *comparison, const struct tp_view *view,
                struct tp_losses *losses, struct tp_error *err)
{
    const struct tp_spread *sides = comparison->total.sides;
    size_t runs_so_far[TP_SIDE_COUNT] = {0};

    finish_runs(comparison);
    TP_SORT(&comparison->runs, compare_runs);
    if (!measure_runs(comparison, *view, losses, err))
        return false;
    add_totals(comparison);

    /* A filter that matches nothing must not pass for a build that is no slower. */
    if (sides[TP_BASE].mean == 0 || sides[TP_NEW].mean == 0)
        return tp_fail(err,
                       "the %s side has no weight to compare; check its inputs and the filters",
                       sides[TP_BASE].mean == 0 ? "base" : "new");

    for (size_t i = 0; i < comparison->runs.count; i++) {
        struct tp_compared_run *run = comparison->runs.items[i];

        if (comparison->normalize && run->total != 0)
            run->scale = sides[TP_BASE].mean / run->total;
        add_functions(comparison, run, runs_so_far);
        add_threads(comparison, run, runs_so_far);
        runs_so_far[run->side]++;
    }
    rank(&comparison->selves);
    rank(&comparison->totals);
    rank(&comparison->threads);
    return true;
}

size_t tp_count_changed(const struct tp_changes *changes)
{
    size_t count = 0;

    while (count < changes->count && tp_growth(&changes->items[count]) != 0)
        count++;
    return count;
}

void tp_comparison_deinit(struct tp_comparison *comparison)
{
    for (size_t i = 0; i < comparison->runs.count; i++) {
        tp_profile_deinit(&comparison->runs.items[i]->profile);
        free(comparison->runs.items[i]);
    }
    free(comparison->runs.items);
    free(comparison->selves.items);
    free(comparison->totals.items);
    free(comparison->threads.items);
    tp_interner_deinit(&comparison->function_names);
    tp_interner_deinit(&comparison->thread_names);
    tp_interner_deinit(&comparison->seen_functions);
    free(comparison->function_ids.items);
}
