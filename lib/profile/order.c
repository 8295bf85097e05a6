#include "profile/order.h"

#include "base/sorter.h"

static int compare_texts(const char *a, const char *b)
{
    return a == b ? 0 : strcmp(a, b);
}

/* Returns the first of the results that is not a tie. */
static int first_difference(const int *results, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (results[i] != 0)
            return results[i];
    }
    return 0;
}

/* These three compare pointers to items, for sort_and_rank(). */

static int compare_events(const void *left, const void *right)
{
    const struct tp_event *a = &(*(const struct tp_profile_event *const *)left)->about;
    const struct tp_event *b = &(*(const struct tp_profile_event *const *)right)->about;
    const int results[] = {compare_texts(a->name, b->name), compare_texts(a->unit, b->unit),
                           TP_COMPARE(a->type, b->type)};

    return first_difference(results, TP_COUNT_OF(results));
}

static int compare_threads(const void *left, const void *right)
{
    const struct tp_profile_thread *a = *(const struct tp_profile_thread *const *)left;
    const struct tp_profile_thread *b = *(const struct tp_profile_thread *const *)right;
    const int results[] = {
        compare_texts(a->name, b->name),    compare_texts(a->process, b->process),
        compare_texts(a->input, b->input),  compare_texts(a->labels, b->labels),
        TP_COMPARE(a->pid, b->pid),         TP_COMPARE(a->tid, b->tid),
        TP_COMPARE(a->is_main, b->is_main),
    };

    return first_difference(results, TP_COUNT_OF(results));
}

static int compare_functions(const void *left, const void *right)
{
    const struct tp_function *a = *(const struct tp_function *const *)left;
    const struct tp_function *b = *(const struct tp_function *const *)right;

    if (a->name != b->name)
        return strcmp(a->name, b->name);

    const int results[] = {compare_texts(a->binary, b->binary), compare_texts(a->file, b->file),
                           TP_COMPARE(a->line, b->line), TP_COMPARE(a->type, b->type)};
    return first_difference(results, TP_COUNT_OF(results));
}

static int compare_inputs(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* Sorts the items, and returns each one's new index by its old one. The caller frees that. */
static uint32_t *sort_and_rank(void *items, size_t count, size_t item_size,
                               int (*compare)(const void *, const void *))
{
    char *unsorted = tp_alloc(count, item_size);
    const char **order = tp_alloc(count, sizeof *order);
    uint32_t *ranks = tp_alloc(count, sizeof *ranks);

    for (size_t i = 0; i < count; i++)
        order[i] = memcpy(unsorted + i * item_size, (char *)items + i * item_size, item_size);
    tp_sort(order, count, sizeof *order, compare);
    for (size_t rank = 0; rank < count; rank++) {
        memcpy((char *)items + rank * item_size, order[rank], item_size);
        ranks[(size_t)(order[rank] - unsorted) / item_size] = (uint32_t)rank;
    }
    free(order);
    free(unsorted);
    return ranks;
}

#define SORT_AND_RANK(vec, compare)                                                                \
    sort_and_rank((vec)->items, (vec)->count, sizeof *(vec)->items, compare)

/* Returns the nodes other than the root in order of function, by counting. */
static uint32_t *nodes_by_function(const struct tp_profile *profile)
{
    const struct tp_node *nodes = profile->nodes.items;
    uint32_t *starts = tp_alloc(profile->functions.count + 1, sizeof *starts);
    uint32_t *order = tp_alloc(profile->nodes.count, sizeof *order);

    for (size_t node = 1; node < profile->nodes.count; node++)
        starts[nodes[node].function + 1]++;
    for (size_t function = 0; function < profile->functions.count; function++)
        starts[function + 1] += starts[function];
    for (uint32_t node = 1; node < profile->nodes.count; node++)
        order[starts[nodes[node].function]++] = node;
    free(starts);
    return order;
}

/* Returns each node's depth-first index. A parent is always older than its children. */
static uint32_t *rank_nodes(const struct tp_profile *profile)
{
    const struct tp_node *nodes = profile->nodes.items;
    size_t count = profile->nodes.count;
    uint32_t *descendants = tp_alloc(count, sizeof *descendants);
    uint32_t *placed_below = tp_alloc(count, sizeof *placed_below);
    uint32_t *ranks = tp_alloc(count, sizeof *ranks);
    uint32_t *order = nodes_by_function(profile);

    for (size_t node = count - 1; node > 0; node--)
        descendants[nodes[node].parent] += descendants[node] + 1;

    /* First each node's distance from its parent, past the subtrees of its earlier siblings. */
    for (size_t i = 0; i + 1 < count; i++) {
        uint32_t *placed = &placed_below[nodes[order[i]].parent];

        ranks[order[i]] = *placed + 1;
        *placed += descendants[order[i]] + 1;
    }
    for (size_t node = 1; node < count; node++)
        ranks[node] += ranks[nodes[node].parent];

    free(order);
    free(placed_below);
    free(descendants);
    return ranks;
}

static uint32_t *order_nodes(struct tp_profile *profile, const uint32_t *function_ranks)
{
    struct tp_node *nodes = profile->nodes.items;
    size_t count = profile->nodes.count;

    for (size_t node = 1; node < count; node++)
        nodes[node].function = function_ranks[nodes[node].function];

    uint32_t *ranks = rank_nodes(profile);
    struct tp_node *ordered = tp_alloc(count, sizeof *ordered);

    for (size_t node = 1; node < count; node++)
        ordered[ranks[node]] = (struct tp_node){ranks[nodes[node].parent], nodes[node].function};
    free(nodes);
    profile->nodes.items = ordered;
    profile->nodes.capacity = count;
    return ranks;
}

/* Two stable sorts, with the lesser key first. */
static void order_cells(struct tp_profile *profile)
{
    struct tp_cell *cells = profile->cells.items;
    size_t count = profile->cells.count;
    struct tp_keyed *order = tp_alloc(count, sizeof *order);

    for (size_t i = 0; i < count; i++)
        order[i] = (struct tp_keyed){cells[i].node, i};
    tp_sort_keyed(order, count);
    for (size_t i = 0; i < count; i++)
        order[i].key = tp_pair(cells[order[i].value].event, cells[order[i].value].thread);
    tp_sort_keyed(order, count);

    profile->cells.items = tp_alloc(count, sizeof *cells);
    profile->cells.capacity = count;
    for (size_t i = 0; i < count; i++)
        profile->cells.items[i] = cells[order[i].value];
    free(order);
    free(cells);
}

void tp_order_profile(struct tp_profile *profile)
{
    uint32_t *event_ranks = SORT_AND_RANK(&profile->events, compare_events);
    uint32_t *thread_ranks = SORT_AND_RANK(&profile->threads, compare_threads);
    uint32_t *function_ranks = SORT_AND_RANK(&profile->functions, compare_functions);
    uint32_t *node_ranks = order_nodes(profile, function_ranks);

    for (size_t i = 0; i < profile->cells.count; i++) {
        struct tp_cell *cell = &profile->cells.items[i];

        cell->event = event_ranks[cell->event];
        cell->thread = thread_ranks[cell->thread];
        cell->node = node_ranks[cell->node];
    }
    order_cells(profile);
    TP_SORT(&profile->inputs, compare_inputs);
    TP_SORT(&profile->recordings, compare_inputs);

    free(node_ranks);
    free(function_ranks);
    free(thread_ranks);
    free(event_ranks);
}
