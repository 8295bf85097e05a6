#include "base/ranges.h"

/* Returns the number of the lowest range that ends above `address`, or 0. */
static uint32_t next_number(const struct tp_ranges *ranges, uint64_t address)
{
    struct tp_interval run = tp_forest_span(&ranges->forest, &ranges->tree, address);

    return run.value != 0 ? run.value : tp_forest_at(&ranges->forest, &ranges->tree, run.end);
}

const struct tp_interval *tp_ranges_next(const struct tp_ranges *ranges, uint64_t address)
{
    uint32_t number = next_number(ranges, address);

    return number != 0 ? &ranges->spans.items[number - 1] : NULL;
}

const struct tp_interval *tp_ranges_find(const struct tp_ranges *ranges, uint64_t address)
{
    uint32_t number = tp_forest_at(&ranges->forest, &ranges->tree, address);

    return number != 0 ? &ranges->spans.items[number - 1] : NULL;
}

static void paint(struct tp_ranges *ranges, struct tp_interval span)
{
    uint32_t number = ranges->free_numbers.count > 0
                          ? ranges->free_numbers.items[--ranges->free_numbers.count]
                          : ranges->spans.count + 1;

    TP_EXTEND(&ranges->spans, number);
    ranges->spans.items[number - 1] = span;
    tp_forest_paint(&ranges->forest, &ranges->tree, span.start, span.end, number);
}

void tp_ranges_insert_trimming(struct tp_ranges *ranges, struct tp_interval span)
{
    if (span.start >= span.end)
        return;
    for (uint64_t address = span.start; address < span.end;) {
        uint32_t number = next_number(ranges, address);

        if (number == 0 || ranges->spans.items[number - 1].start >= span.end)
            break;

        struct tp_interval old = ranges->spans.items[number - 1];

        if (old.end > span.end)
            paint(ranges, (struct tp_interval){span.end, old.end, old.value});
        if (old.start < span.start)
            ranges->spans.items[number - 1].end = span.start;
        else
            TP_PUSH(&ranges->free_numbers, number);
        address = old.end;
    }
    paint(ranges, span);
}

void tp_ranges_deinit(struct tp_ranges *ranges)
{
    tp_forest_deinit(&ranges->forest);
    free(ranges->spans.items);
    free(ranges->free_numbers.items);
    *ranges = (struct tp_ranges){0};
}
