/* A treap: a search tree by address and a heap by a hash of each node's index, which keeps it
 * balanced without any random state. */
#include "base/ranges.h"

#include "base/map.h"

enum { NONE = 0 };

struct tp_ranges_node {
    struct tp_interval span;
    uint32_t lower; /* also links the free list */
    uint32_t higher;
};

static bool outranks(uint32_t node, uint32_t other)
{
    return tp_hash_u64(node) > tp_hash_u64(other);
}

static uint32_t new_node(struct tp_ranges *ranges, struct tp_interval span)
{
    uint32_t node = ranges->free_list;

    if (node != NONE) {
        ranges->free_list = ranges->nodes.items[node].lower;
    } else {
        node = (uint32_t)TP_MAX(ranges->nodes.count, 1);
        TP_EXTEND(&ranges->nodes, (size_t)node + 1);
    }
    ranges->nodes.items[node] = (struct tp_ranges_node){.span = span};
    return node;
}

/* Adds a span that overlaps nothing. */
static void add(struct tp_ranges *ranges, struct tp_interval span)
{
    uint32_t added = new_node(ranges, span);
    struct tp_ranges_node *nodes = ranges->nodes.items;
    uint32_t *link = &ranges->root;

    while (*link != NONE && outranks(*link, added))
        link = span.start < nodes[*link].span.start ? &nodes[*link].lower : &nodes[*link].higher;

    /* The new node takes this place, and the subtree that was here splits around it. */
    uint32_t rest = *link;
    uint32_t *lower = &nodes[added].lower;
    uint32_t *higher = &nodes[added].higher;

    *link = added;
    while (rest != NONE) {
        if (nodes[rest].span.start < span.start) {
            *lower = rest;
            lower = &nodes[rest].higher;
            rest = *lower;
        } else {
            *higher = rest;
            higher = &nodes[rest].lower;
            rest = *higher;
        }
    }
    *lower = NONE;
    *higher = NONE;
}

/* Removes the range that holds `address`, if one does. */
static void remove_at(struct tp_ranges *ranges, uint64_t address)
{
    struct tp_ranges_node *nodes = ranges->nodes.items;
    uint32_t *link = &ranges->root;

    while (*link != NONE) {
        if (address < nodes[*link].span.start)
            link = &nodes[*link].lower;
        else if (address >= nodes[*link].span.end)
            link = &nodes[*link].higher;
        else
            break;
    }
    if (*link == NONE)
        return;

    /* The node's two subtrees merge into its place. */
    uint32_t removed = *link;
    uint32_t lower = nodes[removed].lower;
    uint32_t higher = nodes[removed].higher;

    while (lower != NONE && higher != NONE) {
        if (outranks(lower, higher)) {
            *link = lower;
            link = &nodes[lower].higher;
            lower = *link;
        } else {
            *link = higher;
            link = &nodes[higher].lower;
            higher = *link;
        }
    }
    *link = lower != NONE ? lower : higher;
    nodes[removed].lower = ranges->free_list;
    ranges->free_list = removed;
}

const struct tp_interval *tp_ranges_next(const struct tp_ranges *ranges, uint64_t address)
{
    const struct tp_interval *lowest = NULL;

    for (uint32_t index = ranges->root; index != NONE;) {
        const struct tp_ranges_node *node = &ranges->nodes.items[index];

        if (node->span.end <= address) {
            index = node->higher;
            continue;
        }
        lowest = &node->span;
        if (node->span.start <= address)
            break;
        index = node->lower;
    }
    return lowest;
}

const struct tp_interval *tp_ranges_find(const struct tp_ranges *ranges, uint64_t address)
{
    const struct tp_interval *span = tp_ranges_next(ranges, address);

    return span != NULL && span->start <= address ? span : NULL;
}

/* Removes the lowest range that overlaps `span` into *taken. Returns false if there is none. */
static bool take_overlap(struct tp_ranges *ranges, struct tp_interval span,
                         struct tp_interval *taken)
{
    const struct tp_interval *next = tp_ranges_next(ranges, span.start);

    if (next == NULL || next->start >= span.end)
        return false;
    *taken = *next;
    remove_at(ranges, taken->start);
    return true;
}

void tp_ranges_insert_trimming(struct tp_ranges *ranges, struct tp_interval span)
{
    struct tp_interval old;

    if (span.start >= span.end)
        return;
    while (take_overlap(ranges, span, &old)) {
        if (old.start < span.start)
            add(ranges, (struct tp_interval){old.start, span.start, old.value});
        if (old.end > span.end)
            add(ranges, (struct tp_interval){span.end, old.end, old.value});
    }
    add(ranges, span);
}

void tp_ranges_deinit(struct tp_ranges *ranges)
{
    free(ranges->nodes.items);
    *ranges = (struct tp_ranges){0};
}
