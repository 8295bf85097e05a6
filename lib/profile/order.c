/* Finishes a profile, and sorts it by its content. */
#include "base/text.h"
#include "profile/profile.h"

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
        TP_COMPARE(a->is_main, b->is_main),   TP_COMPARE(a->is_shared, b->is_shared),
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

static void sort_functions(struct tp_profile *profile)
{
    uint32_t *ranks = profile->locations.make != NULL
                          ? sort_keys(&profile->locations)
                          : SORT_AND_RANK(&profile->functions, compare_functions);

    renumber_functions(profile, ranks);
    free(ranks);
}

static void order_nodes(struct tp_profile *profile, bool by_name)
{
    struct tp_nodes *nodes = &profile->nodes;
    struct tp_cells *tables[] = {&profile->cells, &profile->states};
    uint32_t *sizes = tp_alloc(nodes->count, sizeof *sizes);

    for (size_t table = 0; table < TP_COUNT_OF(tables); table++) {
        for (size_t i = 0; i < tables[table]->count; i++)
            sizes[tables[table]->items[i].node] = 1;
    }
    tp_measure_subtrees(nodes, sizes);
    if (profile->locations.make == NULL) /* only call sites with weight make locations */
        drop_functions(profile, sizes);
    if (by_name)
        sort_functions(profile);

    uint32_t *siblings = by_name ? TP_ORDER_BY(NULL, nodes, function) : NULL;
    uint32_t *ranks = tp_depth_first_ranks(nodes, sizes, siblings);

    free(siblings);

    struct tp_nodes ordered = {0};

    TP_EXTEND(&ordered, sizes[0]);
    for (size_t i = 1; i < nodes->count; i++) {
        struct tp_node node = nodes->items[i];

        node.parent = ranks[node.parent];
        if (sizes[i] > 0)
            ordered.items[ranks[i]] = node;
    }
    tp_nodes_deinit(nodes);
    *nodes = ordered;
    for (size_t table = 0; table < TP_COUNT_OF(tables); table++) {
        for (size_t i = 0; i < tables[table]->count; i++)
            tables[table]->items[i].node = ranks[tables[table]->items[i].node];
    }
    free(ranks);
    free(sizes);
}

static void order_events_and_threads(struct tp_profile *profile)
{
    uint32_t *events = SORT_AND_RANK(&profile->events, compare_events);
    uint32_t *threads = profile->thread_keys.make != NULL
                            ? sort_keys(&profile->thread_keys)
                            : SORT_AND_RANK(&profile->threads, compare_threads);

    for (size_t i = 0; i < profile->cells.count; i++) {
        struct tp_cell *cell = &profile->cells.items[i];

        cell->event = events[cell->event];
        cell->thread = threads[cell->thread];
    }
    for (size_t i = 0; i < profile->states.count; i++) {
        struct tp_cell *cell = &profile->states.items[i];

        if (tp_waker_of(cell) != 0)
            cell->event = tp_state_key(tp_state_of(cell), threads[tp_waker_of(cell) - 1] + 1);
        cell->thread = threads[cell->thread];
    }
    free(threads);
    free(events);
}

static void count_inputs_without_states(struct tp_profile *profile)
{
    for (size_t i = 0; i < profile->events.count; i++) {
        struct tp_profile_event *event = &profile->events.items[i];

        if (tp_is_states_event(&event->about)) {
            event->inputs_without_cpu = profile->inputs.count - profile->inputs_with_states;
            event->inputs_without_weight += event->inputs_without_cpu;
        }
    }
}

void tp_profile_finish(struct tp_profile *profile, enum tp_profile_order order)
{
    tp_profile_prepare(profile);
    tp_interner_deinit(&profile->thread_numbers);
    tp_interner_deinit(&profile->function_numbers);
    tp_child_index_deinit(&profile->nodes.index);
    tp_cells_finish(&profile->cells);
    tp_cells_finish(&profile->states);

    count_inputs_without_states(profile);
    TP_SORT(&profile->inputs, compare_inputs);
    TP_SORT(&profile->recordings, compare_inputs);
    order_events_and_threads(profile);
    if (order >= TP_DEPTH_FIRST)
        order_nodes(profile, order >= TP_BY_EVENT);
    if (order >= TP_BY_EVENT)
        tp_order_cells(&profile->cells, order == TP_BY_STACK);
}
