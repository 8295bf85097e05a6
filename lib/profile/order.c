/* Finishes a profile, by sorting it by its content. */
#include "base/text.h"
#include "profile/states.h"

/* Returns the first of the results that is not a tie. */
static int first_difference(const int *results, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (results[i] != 0)
            return results[i];
    }
    return 0;
}

/* These compare pointers to items, for sort_and_rank(). */

static int compare_events(const void *left, const void *right)
{
    const struct tp_event *a = &(*(const struct tp_profile_event *const *)left)->about;
    const struct tp_event *b = &(*(const struct tp_profile_event *const *)right)->about;
    const int results[] = {tp_compare_texts(a->name, b->name),
                           tp_compare_texts(a->unit, b->unit),
                           TP_COMPARE(a->type, b->type),
                           TP_COMPARE(a->has_weight, b->has_weight),
                           TP_COMPARE(a->has_cpu, b->has_cpu),
                           TP_COMPARE(a->appearances, b->appearances),
                           TP_COMPARE(a->preferred, b->preferred),
                           TP_COMPARE(a->follower, b->follower),
                           memcmp(&a->period, &b->period, sizeof a->period)};

    return first_difference(results, TP_COUNT_OF(results));
}

static int compare_bytes(const void *left, const void *right)
{
    const struct tp_interned *a = *(const struct tp_interned *const *)left;
    const struct tp_interned *b = *(const struct tp_interned *const *)right;
    int order = memcmp(a->bytes, b->bytes, TP_MIN(a->size, b->size));

    return order != 0 ? order : TP_COMPARE(a->size, b->size);
}

static int compare_threads(const void *left, const void *right)
{
    const struct tp_profile_thread *a = *(const struct tp_profile_thread *const *)left;
    const struct tp_profile_thread *b = *(const struct tp_profile_thread *const *)right;
    const int results[] = {
        tp_compare_texts(a->name, b->name),   tp_compare_texts(a->process, b->process),
        tp_compare_texts(a->input, b->input), tp_compare_texts(a->labels, b->labels),
        TP_COMPARE(a->pid, b->pid),           TP_COMPARE(a->tid, b->tid),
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

    const int results[] = {
        tp_compare_texts(a->binary, b->binary), tp_compare_texts(a->file, b->file),
        TP_COMPARE(a->line, b->line),           TP_COMPARE(a->type, b->type),
        tp_compare_texts(a->scope, b->scope),   TP_COMPARE(a->is_copy, b->is_copy)};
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

static uint32_t *sort_keys(struct tp_keys *keys)
{
    return SORT_AND_RANK(&keys->table.keys, keys->compare != NULL ? keys->compare : compare_bytes);
}

/* Returns the size of each node's subtree. It counts only the nodes with a cell at or below them,
 * so the others have size 0. A parent always comes before its children. */
static uint32_t *subtree_sizes(const struct tp_profile *profile)
{
    uint32_t *sizes = tp_alloc(profile->nodes.count, sizeof *sizes);

    sizes[0] = 1;
    for (size_t i = 0; i < profile->cells.count; i++)
        sizes[profile->cells.items[i].node] = 1;
    for (size_t i = 0; i < profile->states.count; i++)
        sizes[profile->states.items[i].node] = 1;
    for (size_t node = profile->nodes.count - 1; node > 0; node--) {
        uint32_t *above = &sizes[profile->nodes.items[node].parent];

        if (sizes[node] > 0)
            *above = TP_MAX(*above, 1) + sizes[node];
    }
    return sizes;
}

static void renumber_functions(struct tp_profile *profile, const uint32_t *new_indexes)
{
    for (size_t node = 1; node < profile->nodes.count; node++)
        profile->nodes.items[node].function = new_indexes[profile->nodes.items[node].function];
}

/* Keeps the functions of the nodes that have a size. The other nodes get function 0. */
static void drop_functions(struct tp_profile *profile, const uint32_t *sizes)
{
    uint32_t *new_indexes = tp_alloc(profile->functions.count, sizeof *new_indexes);
    bool *is_used = tp_alloc(profile->functions.count, sizeof *is_used);
    uint32_t kept = 0;

    for (size_t node = 1; node < profile->nodes.count; node++)
        is_used[profile->nodes.items[node].function] |= sizes[node] > 0;
    for (size_t i = 0; i < profile->functions.count; i++) {
        if (is_used[i]) {
            new_indexes[i] = kept;
            profile->functions.items[kept++] = profile->functions.items[i];
        }
    }
    profile->functions.count = kept;
    renumber_functions(profile, new_indexes);
    free(is_used);
    free(new_indexes);
}

/* Only call sites with weight make locations, so none of those needs dropping. */
static void order_functions(struct tp_profile *profile, const uint32_t *sizes)
{
    uint32_t *ranks;

    if (profile->locations.make != NULL) {
        ranks = sort_keys(&profile->locations);
    } else {
        drop_functions(profile, sizes);
        if (profile->unsorted_functions)
            return;
        ranks = SORT_AND_RANK(&profile->functions, compare_functions);
    }
    renumber_functions(profile, ranks);
    free(ranks);
}

/* Turns the number of items with each key into the place of the first of them. Returns the sum. */
static uint32_t counts_to_starts(uint32_t *counts, size_t key_count)
{
    uint32_t sum = 0;

    for (size_t key = 0; key < key_count; key++) {
        uint32_t count = counts[key];

        counts[key] = sum;
        sum += count;
    }
    return sum;
}

static bool has_siblings(const struct tp_node *nodes, const uint32_t *sizes, size_t node)
{
    return sizes[node] > 0 && sizes[node] + 1 < sizes[nodes[node].parent];
}

/* Returns for each node how many lie in the subtrees of its earlier siblings. */
static uint32_t *sibling_offsets(const struct tp_profile *profile, const uint32_t *sizes)
{
    const struct tp_node *nodes = profile->nodes.items;
    size_t count = profile->nodes.count;
    size_t function_count = profile->functions.count + profile->locations.table.keys.count;
    uint32_t *starts = tp_alloc(function_count, sizeof *starts);

    for (size_t node = 1; node < count; node++) {
        if (has_siblings(nodes, sizes, node))
            starts[nodes[node].function]++;
    }

    size_t sibling_count = counts_to_starts(starts, function_count);
    uint32_t *by_function = tp_alloc(sibling_count, sizeof *by_function);
    uint32_t *placed_below = tp_alloc(count, sizeof *placed_below);
    uint32_t *offsets = tp_alloc(count, sizeof *offsets);

    for (uint32_t node = 1; node < count; node++) {
        if (has_siblings(nodes, sizes, node))
            by_function[starts[nodes[node].function]++] = node;
    }
    for (size_t i = 0; i < sibling_count; i++) {
        uint32_t node = by_function[i];

        offsets[node] = placed_below[nodes[node].parent];
        placed_below[nodes[node].parent] += sizes[node];
    }
    free(placed_below);
    free(by_function);
    free(starts);
    return offsets;
}

/* The same, for siblings in the order in which they came. */
static uint32_t *unsorted_sibling_offsets(const struct tp_profile *profile, const uint32_t *sizes)
{
    const struct tp_node *nodes = profile->nodes.items;
    uint32_t *placed_below = tp_alloc(profile->nodes.count, sizeof *placed_below);
    uint32_t *offsets = tp_alloc(profile->nodes.count, sizeof *offsets);

    for (size_t node = 1; node < profile->nodes.count; node++) {
        offsets[node] = placed_below[nodes[node].parent];
        placed_below[nodes[node].parent] += sizes[node];
    }
    free(placed_below);
    return offsets;
}

/* Keeps the nodes that have a size, depth first. Returns each one's new index by its old one. */
static uint32_t *order_nodes(struct tp_profile *profile, const uint32_t *sizes)
{
    struct tp_node *nodes = profile->nodes.items;
    struct tp_node *ordered = tp_alloc(sizes[0], sizeof *ordered);
    uint32_t *ranks = profile->unsorted_functions ? unsorted_sibling_offsets(profile, sizes)
                                                  : sibling_offsets(profile, sizes);

    for (size_t node = 1; node < profile->nodes.count; node++) {
        uint32_t parent = ranks[nodes[node].parent];

        ranks[node] += parent + 1;
        if (sizes[node] > 0)
            ordered[ranks[node]] =
                (struct tp_node){.parent = parent, .function = nodes[node].function};
    }
    free(nodes);
    profile->nodes.items = ordered;
    profile->nodes.count = profile->nodes.capacity = sizes[0];
    return ranks;
}

static uint32_t bucket_of(const struct tp_cell *cell)
{
    return cell->bucket;
}

static uint32_t node_of(const struct tp_cell *cell)
{
    return cell->node;
}

static uint32_t thread_of(const struct tp_cell *cell)
{
    return cell->thread;
}

static uint32_t event_of(const struct tp_cell *cell)
{
    return cell->event;
}

/* A stable sort, by counting, of `order`, which lists the cells' indexes. Returns the new list. */
static inline uint32_t *sort_indexes(const struct tp_profile *profile, uint32_t *order,
                                     uint32_t (*key_of)(const struct tp_cell *), size_t key_count)
{
    if (key_count < 2)
        return order;

    const struct tp_cell *cells = profile->cells.items;
    size_t count = profile->cells.count;
    uint32_t *sorted = tp_alloc(count, sizeof *sorted);
    uint32_t *starts = tp_alloc(key_count, sizeof *starts);

    for (size_t i = 0; i < count; i++)
        starts[key_of(&cells[i])]++;
    counts_to_starts(starts, key_count);
    for (size_t i = 0; i < count; i++)
        sorted[starts[key_of(&cells[order[i]])]++] = order[i];
    free(starts);
    free(order);
    return sorted;
}

/* Moves the cells in place, one cycle of the permutation at a time. */
static void arrange_cells(struct tp_cell *cells, uint32_t *order, size_t count)
{
    for (uint32_t start = 0; start < count; start++) {
        struct tp_cell first = cells[start];
        uint32_t at = start;

        while (order[at] != start) {
            uint32_t from = order[at];

            cells[at] = cells[from];
            order[at] = at;
            at = from;
        }
        cells[at] = first;
        order[at] = at;
    }
}

static void order_cells(struct tp_profile *profile)
{
    size_t thread_count = profile->threads.count + profile->thread_keys.table.keys.count;
    size_t event_count = profile->events.count;
    uint32_t *order = tp_alloc(profile->cells.count, sizeof *order);

    for (uint32_t i = 0; i < profile->cells.count; i++)
        order[i] = i;

    /* The sorts are stable, so the last one's key counts most. */
    order = sort_indexes(profile, order, bucket_of, profile->by_time ? TP_NO_BUCKET + 1 : 1);
    order = sort_indexes(profile, order, event_of, profile->cells_by_stack ? event_count : 1);
    order = sort_indexes(profile, order, node_of, profile->nodes.count);
    order = sort_indexes(profile, order, thread_of, thread_count);
    order = sort_indexes(profile, order, event_of, profile->cells_by_stack ? 1 : event_count);
    arrange_cells(profile->cells.items, order, profile->cells.count);
    free(order);
}

void tp_profile_finish(struct tp_profile *profile)
{
    tp_profile_prepare(profile);
    tp_profile_drop_lookups(profile);

    uint32_t *event_ranks = SORT_AND_RANK(&profile->events, compare_events);
    uint32_t *thread_ranks = profile->thread_keys.make != NULL
                                 ? sort_keys(&profile->thread_keys)
                                 : SORT_AND_RANK(&profile->threads, compare_threads);
    uint32_t *sizes = subtree_sizes(profile);

    order_functions(profile, sizes);

    uint32_t *node_ranks = order_nodes(profile, sizes);

    for (size_t i = 0; i < profile->cells.count; i++) {
        struct tp_cell *cell = &profile->cells.items[i];

        cell->event = event_ranks[cell->event];
        cell->thread = thread_ranks[cell->thread];
        cell->node = node_ranks[cell->node];
    }
    tp_order_states(profile, thread_ranks, node_ranks);
    free(node_ranks);
    free(sizes);
    free(thread_ranks);
    free(event_ranks);
    order_cells(profile);
    TP_SORT(&profile->inputs, compare_inputs);
    TP_SORT(&profile->recordings, compare_inputs);
}
