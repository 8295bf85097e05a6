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

static int compare_counters(const struct tp_loss_counter *a, const struct tp_loss_counter *b)
{
    int by_stage = strcmp(a->stage, b->stage);

    return by_stage != 0 ? by_stage : strcmp(a->cause.name, b->cause.name);
}

/* Returns the index of the first counter that does not sort before `counter`. */
static size_t position_of(const struct tp_loss_counters *counters,
                          const struct tp_loss_counter *counter)
{
    size_t low = 0;
    size_t high = counters->list.count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (compare_counters(&counters->list.items[middle], counter) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void tp_loss_counters_add(struct tp_loss_counters *counters, const struct tp_loss_counter *counter)
{
    struct tp_arena *arena = &counters->arena;
    size_t index = position_of(counters, counter);
    size_t later = counters->list.count - index;

    if (later > 0 && compare_counters(&counters->list.items[index], counter) == 0) {
        struct tp_loss_counter *known = &counters->list.items[index];

        known->count += counter->count;
        known->total = known->total > 0 && counter->total > 0 ? known->total + counter->total : 0;

        /* Keeping the greatest detail makes the result the same in any order of inputs. */
        if (strcmp(counter->detail, known->detail) > 0)
            known->detail = tp_arena_strdup(arena, counter->detail);
        return;
    }

    struct tp_loss_counter copy = *counter;
    copy.stage = tp_arena_strdup(arena, counter->stage);
    copy.cause.name = tp_arena_strdup(arena, counter->cause.name);
    copy.cause.message = tp_arena_strdup(arena, counter->cause.message);
    copy.detail = tp_arena_strdup(arena, counter->detail);

    TP_PUSH(&counters->list, copy);
    memmove(&counters->list.items[index + 1], &counters->list.items[index], later * sizeof copy);
    counters->list.items[index] = copy;
}

void tp_loss_counters_add_all(struct tp_loss_counters *counters,
                              const struct tp_loss_counters *more)
{
    for (size_t i = 0; i < more->list.count; i++)
        tp_loss_counters_add(counters, &more->list.items[i]);
}

void tp_loss_counters_add_losses(struct tp_loss_counters *counters, const char *stage,
                                 const struct tp_losses *losses)
{
    for (size_t i = 0; i < losses->list.count; i++) {
        const struct tp_loss *loss = &losses->list.items[i];

        tp_loss_counters_add(counters,
                             &(struct tp_loss_counter){
                                 .stage = loss->cause->stage != NULL ? loss->cause->stage : stage,
                                 .cause = *loss->cause,
                                 .detail = loss->detail != NULL ? loss->detail : "",
                                 .count = loss->count,
                                 .total = loss->total,
                             });
    }
}

void tp_loss_counters_forget(struct tp_loss_counters *counters, const struct tp_cause *cause)
{
    size_t kept = 0;

    for (size_t i = 0; i < counters->list.count; i++) {
        if (strcmp(counters->list.items[i].cause.name, cause->name) != 0)
            counters->list.items[kept++] = counters->list.items[i];
    }
    counters->list.count = kept;
}

void tp_loss_counters_forget_totals(struct tp_loss_counters *counters)
{
    for (size_t i = 0; i < counters->list.count; i++)
        counters->list.items[i].total = 0;
}

void tp_loss_counters_deinit(struct tp_loss_counters *counters)
{
    free(counters->list.items);
    tp_arena_deinit(&counters->arena);
    *counters = (struct tp_loss_counters){0};
}
