#include "sources/common/open_slices.h"

struct finder {
    struct tp_map positions; /* a stack's key, to its index in `open` plus 1 */
    struct tp_map depths;
    TP_VEC(struct tp_open_stack) open;
};

/* Cookies are odd. */
static uint64_t key_of(const struct tp_open_stack *stack)
{
    return stack->cookie != 0 ? stack->cookie : 2 * (uint64_t)stack->track;
}

static void remove_stack(struct finder *finder, uint64_t key)
{
    uint64_t position = tp_map_get(&finder->positions, key);
    struct tp_open_stack last = finder->open.items[--finder->open.count];

    finder->open.items[position - 1] = last;
    tp_map_set(&finder->positions, key_of(&last), position);
    tp_map_set(&finder->positions, key, 0);
}

static void follow(struct finder *finder, struct tp_open_stack stack, uint8_t action)
{
    uint64_t key = key_of(&stack);
    uint64_t depth = tp_map_get(&finder->depths, key);

    if (action == TP_SLICE_BEGIN) {
        tp_map_set(&finder->depths, key, depth + 1);
        if (depth == 0) {
            TP_PUSH(&finder->open, stack);
            tp_map_set(&finder->positions, key, finder->open.count);
        }
    } else if (action == TP_SLICE_END && depth > 0) {
        tp_map_set(&finder->depths, key, depth - 1);
        if (depth == 1)
            remove_stack(finder, key);
    }
}

bool tp_find_open_slices(struct tp_slices *slices, struct tp_error *err)
{
    struct tp_sorter *first_reading = slices->timeline->items;
    struct finder finder = {0};
    struct tp_sorted item;

    slices->timeline->items = tp_sorter_create(TP_SORTER_MEMORY);
    while (tp_sorter_next(first_reading, &item)) {
        struct tp_slice_event slice = {0};

        tp_sorter_add(slices->timeline->items, item.key, item.bytes, item.size);
        if (*(const uint8_t *)item.bytes != TP_ITEM_SLICE)
            continue;
        memcpy(&slice, item.bytes, item.size);

        struct tp_open_stack stack = {
            .track = tp_real_track(slices->threads, slice.track),
            .cookie = slice.cookie,
            .since = tp_time_of_key(item.key),
        };
        follow(&finder, stack, slice.action);
    }
    for (size_t i = 0; i < finder.open.count; i++)
        TP_PUSH(&slices->never_closed, finder.open.items[i]);

    bool ok = tp_sorter_check(first_reading, err);

    tp_sorter_destroy(first_reading);
    tp_map_deinit(&finder.positions);
    tp_map_deinit(&finder.depths);
    free(finder.open.items);
    return ok;
}
