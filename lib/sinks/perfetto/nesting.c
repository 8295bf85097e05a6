#include "sinks/perfetto/nesting.h"

/* A link is an index into `waiting` plus 1, and 0 ends a list. */
struct tp_waiting_edge {
    struct tp_edge edge;
    size_t next;
};

struct list {
    size_t first;
    size_t last;
};

struct tp_nesting_level {
    uint32_t depth;
    int64_t instant; /* when the first slice at this depth, under the awaited caller, began */
    struct list edges;
};

static struct list list_of(struct tp_nesting *nesting, struct tp_edge edge)
{
    size_t link = nesting->first_unused;

    if (link == 0) {
        link = nesting->waiting.count + 1;
        TP_EXTEND(&nesting->waiting, link);
    }
    nesting->first_unused = nesting->waiting.items[link - 1].next;
    nesting->waiting.items[link - 1] = (struct tp_waiting_edge){.edge = edge};
    return (struct list){link, link};
}

static struct list join(struct tp_nesting *nesting, struct list earlier, struct list later)
{
    if (earlier.first == 0)
        return later;
    if (later.first == 0)
        return earlier;
    nesting->waiting.items[earlier.last - 1].next = later.first;
    return (struct list){earlier.first, later.last};
}

static void release_list(struct tp_nesting *nesting, struct list list, struct tp_edges *ready)
{
    if (list.first == 0)
        return;
    for (size_t link = list.first; link != 0; link = nesting->waiting.items[link - 1].next)
        TP_PUSH(ready, nesting->waiting.items[link - 1].edge);
    nesting->waiting.items[list.last - 1].next = nesting->first_unused;
    nesting->first_unused = list.first;
}

/* Ends the levels from `depth` down. Returns their edges at `instant`, and releases the others. */
static struct list end_levels(struct tp_nesting *nesting, uint64_t depth, int64_t instant,
                              struct tp_edges *ready)
{
    struct list tied = {0};
    struct list others = {0};

    while (nesting->levels.count > 0 && TP_LAST(&nesting->levels).depth >= depth) {
        struct tp_nesting_level level = nesting->levels.items[--nesting->levels.count];

        if (level.instant == instant)
            tied = join(nesting, level.edges, tied);
        else
            others = join(nesting, level.edges, others);
    }
    release_list(nesting, others, ready);
    return tied;
}

void tp_nesting_add(struct tp_nesting *nesting, uint32_t depth, struct tp_edge begin,
                    struct tp_edge end, struct tp_edges *ready)
{
    struct list callees = end_levels(nesting, (uint64_t)depth + 1, begin.ts, ready);

    if (depth > 0 && (nesting->levels.count == 0 || TP_LAST(&nesting->levels).depth < depth))
        TP_PUSH(&nesting->levels, (struct tp_nesting_level){.depth = depth, .instant = begin.ts});

    if (depth == 0 || TP_LAST(&nesting->levels).instant != begin.ts) {
        TP_PUSH(ready, begin);
        release_list(nesting, callees, ready);
        TP_PUSH(ready, end);
        return;
    }

    struct list *waiting = &TP_LAST(&nesting->levels).edges;

    *waiting = join(nesting, *waiting, list_of(nesting, begin));
    *waiting = join(nesting, *waiting, callees);
    if (end.ts == begin.ts)
        *waiting = join(nesting, *waiting, list_of(nesting, end));
    else
        TP_PUSH(ready, end);
}

void tp_nesting_release(struct tp_nesting *nesting, struct tp_edges *ready)
{
    for (size_t i = 0; i < nesting->levels.count; i++)
        release_list(nesting, nesting->levels.items[i].edges, ready);
    nesting->levels.count = 0;
}

void tp_nesting_deinit(struct tp_nesting *nesting)
{
    free(nesting->levels.items);
    free(nesting->waiting.items);
}
