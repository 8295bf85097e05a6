#include "stream/header.h"

#include "base/text.h"

const char *const tp_order_names[TP_ORDER_COUNT] = {
    [TP_ORDER_NONE] = "none",
    [TP_ORDER_THREAD] = "thread",
    [TP_ORDER_GLOBAL] = "global",
};

enum tp_order tp_order_named(const char *name)
{
    for (enum tp_order order = 0; order < TP_ORDER_COUNT; order++) {
        if (tp_equal(name, tp_order_names[order]))
            return order;
    }
    return TP_ORDER_NONE;
}

static int compare_tallies(const struct tp_tally *a, const struct tp_tally *b)
{
    int by_stage = strcmp(a->stage, b->stage);

    return by_stage != 0 ? by_stage : strcmp(a->cause.name, b->cause.name);
}

/* Returns the index of the first tally that does not sort before `tally`. */
static size_t position_of(const struct tp_tallies *tallies, const struct tp_tally *tally)
{
    size_t low = 0;
    size_t high = tallies->list.count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (compare_tallies(&tallies->list.items[middle], tally) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void tp_tallies_add(struct tp_tallies *tallies, const struct tp_tally *tally)
{
    struct tp_arena *arena = &tallies->arena;
    size_t index = position_of(tallies, tally);
    size_t later = tallies->list.count - index;

    if (later > 0 && compare_tallies(&tallies->list.items[index], tally) == 0) {
        struct tp_tally *known = &tallies->list.items[index];

        known->count += tally->count;
        known->total = known->total > 0 && tally->total > 0 ? known->total + tally->total : 0;
        if (strcmp(tally->detail, known->detail) > 0) /* a choice that arrival order cannot sway */
            known->detail = tp_arena_strdup(arena, tally->detail);
        return;
    }

    struct tp_tally copy = *tally;
    copy.stage = tp_arena_strdup(arena, tally->stage);
    copy.cause.name = tp_arena_strdup(arena, tally->cause.name);
    copy.cause.message = tp_arena_strdup(arena, tally->cause.message);
    copy.detail = tp_arena_strdup(arena, tally->detail);

    TP_PUSH(&tallies->list, copy);
    memmove(&tallies->list.items[index + 1], &tallies->list.items[index], later * sizeof copy);
    tallies->list.items[index] = copy;
}

void tp_tallies_add_all(struct tp_tallies *tallies, const struct tp_tallies *more)
{
    for (size_t i = 0; i < more->list.count; i++)
        tp_tallies_add(tallies, &more->list.items[i]);
}

void tp_tallies_add_losses(struct tp_tallies *tallies, const char *stage,
                           const struct tp_losses *losses)
{
    for (size_t i = 0; i < losses->list.count; i++) {
        const struct tp_loss *loss = &losses->list.items[i];

        tp_tallies_add(tallies,
                       &(struct tp_tally){
                           .stage = loss->cause->stage != NULL ? loss->cause->stage : stage,
                           .cause = *loss->cause,
                           .detail = loss->detail != NULL ? loss->detail : "",
                           .count = loss->count,
                           .total = loss->total,
                       });
    }
}

void tp_tallies_forget(struct tp_tallies *tallies, const struct tp_cause *cause)
{
    size_t kept = 0;

    for (size_t i = 0; i < tallies->list.count; i++) {
        if (strcmp(tallies->list.items[i].cause.name, cause->name) != 0)
            tallies->list.items[kept++] = tallies->list.items[i];
    }
    tallies->list.count = kept;
}

void tp_tallies_forget_totals(struct tp_tallies *tallies)
{
    for (size_t i = 0; i < tallies->list.count; i++)
        tallies->list.items[i].total = 0;
}

void tp_tallies_deinit(struct tp_tallies *tallies)
{
    free(tallies->list.items);
    tp_arena_deinit(&tallies->arena);
    *tallies = (struct tp_tallies){0};
}
