#include "sinks/pprof/pprof_order.h"

#include "base/text.h"

struct entry {
    struct tp_interned key;
    uint32_t id;
};

struct branch {
    uint64_t position; /* the parent's id, then the location's rank */
    uint32_t node;
};

enum standing { PROGRAM, LIBRARY, NO_FILE };

/* pprof names a profile after its first mapping, and applies a binary that the user gives to it.
 * Perfetto has mappings called /ERROR, for where unwinding failed, and /kernel. */
static enum standing standing_of(const char *file)
{
    static const char *const no_files[] = {"[", "//", "/[", "/memfd:", "/dev/"};
    static const char *const libraries[] = {".apk", ".art",  ".jar", ".ko",
                                            ".oat", ".odex", ".vdex"};

    if (file[0] == '\0' || tp_equal(file, "/ERROR") || tp_equal(file, "/kernel"))
        return NO_FILE;
    for (size_t i = 0; i < TP_COUNT_OF(no_files); i++) {
        if (tp_starts_with(file, no_files[i]))
            return NO_FILE;
    }
    for (size_t i = 0; i < TP_COUNT_OF(libraries); i++) {
        if (tp_ends_with(file, libraries[i]))
            return LIBRARY;
    }
    return strstr(tp_base_name(file), ".so") != NULL ? LIBRARY : PROGRAM;
}

static int compare_mappings(const struct tp_pprof_mapping *a, const struct tp_pprof_mapping *b)
{
    if (a->file != b->file) {
        int order = TP_COMPARE(standing_of(a->file), standing_of(b->file));

        return order != 0 ? order : strcmp(a->file, b->file);
    }
    if (a->build_id != b->build_id)
        return strcmp(a->build_id, b->build_id);
    if (a->start != b->start)
        return TP_COMPARE(a->start, b->start);
    if (a->limit != b->limit)
        return TP_COMPARE(a->limit, b->limit);
    return TP_COMPARE(a->offset, b->offset);
}

static int compare_lines(const struct tp_pprof_line *a, const struct tp_pprof_line *b)
{
    int order = tp_compare_texts(a->function.name, b->function.name);

    if (order == 0)
        order = tp_compare_texts(a->function.system_name, b->function.system_name);
    if (order == 0)
        order = tp_compare_texts(a->function.file, b->function.file);
    if (order == 0)
        order = TP_COMPARE(a->function.start_line, b->function.start_line);
    return order != 0 ? order : TP_COMPARE(a->number, b->number);
}

static int compare_locations(const void *left, const void *right)
{
    const struct tp_pprof_location *a = ((const struct entry *)left)->key.bytes;
    const struct tp_pprof_location *b = ((const struct entry *)right)->key.bytes;
    int order = compare_mappings(&a->mapping, &b->mapping);

    if (order == 0)
        order = TP_COMPARE(a->address, b->address);
    if (order == 0)
        order = TP_COMPARE(a->line_count, b->line_count);
    for (size_t i = 0; order == 0 && i < a->line_count; i++)
        order = compare_lines(&a->lines[i], &b->lines[i]);
    return order;
}

static int compare_label_sets(const void *left, const void *right)
{
    struct tp_interned first = ((const struct entry *)left)->key;
    struct tp_interned second = ((const struct entry *)right)->key;
    const struct tp_pprof_label *a = first.bytes;
    const struct tp_pprof_label *b = second.bytes;
    int order = TP_COMPARE(first.size, second.size);

    for (size_t i = 0; order == 0 && i < first.size / sizeof *a; i++) {
        order = tp_compare_texts(a[i].key, b[i].key);
        if (order == 0)
            order = tp_compare_texts(a[i].text, b[i].text);
        if (order == 0)
            order = TP_COMPARE(a[i].number, b[i].number);
    }
    return order;
}

/* Returns each key's rank, from 1, by its id. */
static uint32_t *rank_keys(const struct tp_interner *interner,
                           int (*compare)(const void *, const void *))
{
    size_t count = interner->keys.count;
    struct entry *entries = tp_alloc(count, sizeof *entries);
    uint32_t *ranks = tp_alloc(count + 1, sizeof *ranks);

    for (uint32_t i = 0; i < count; i++)
        entries[i] = (struct entry){interner->keys.items[i], i + 1};
    tp_sort(entries, count, sizeof *entries, compare);
    for (uint32_t i = 0; i < count; i++)
        ranks[entries[i].id] = i + 1;
    free(entries);
    return ranks;
}

static int compare_places(const void *a, const void *b)
{
    return TP_COMPARE(((const struct tp_pprof_place *)a)->position,
                      ((const struct tp_pprof_place *)b)->position);
}

static int compare_branches(const void *a, const void *b)
{
    return TP_COMPARE(((const struct branch *)a)->position, ((const struct branch *)b)->position);
}

/* Returns each node's rank, depth first, by its id. Like stacks then lie together, which gzip
 * rewards. */
static uint32_t *rank_nodes(const struct tp_pprof_export *exporter, const uint32_t *location_ranks)
{
    const struct tp_pprof_node *nodes = exporter->nodes.items;
    uint32_t count = (uint32_t)exporter->nodes.count;
    struct branch *branches = tp_alloc(count, sizeof *branches);
    uint32_t *descendants = tp_alloc((size_t)count + 1, sizeof *descendants);
    uint32_t *ranks = tp_alloc((size_t)count + 1, sizeof *ranks);

    for (uint32_t id = count; id > 0; id--) {
        struct tp_pprof_node node = nodes[id - 1];

        descendants[node.parent] += descendants[id] + 1;
        branches[id - 1] = (struct branch){tp_pair(node.parent, location_ranks[node.location]), id};
    }
    tp_sort(branches, count, sizeof *branches, compare_branches);

    /* A parent's id is below its children's, so it has its rank by the time that they need it. */
    for (uint32_t i = 0; i < count; i++) {
        uint32_t id = branches[i].node;
        uint32_t parent = nodes[id - 1].parent;
        uint32_t sibling = i > 0 ? branches[i - 1].node : 0;

        if (sibling != 0 && nodes[sibling - 1].parent == parent)
            ranks[id] = ranks[sibling] + descendants[sibling] + 1;
        else
            ranks[id] = ranks[parent] + 1;
    }
    free(branches);
    free(descendants);
    return ranks;
}

void tp_pprof_order_init(struct tp_pprof_order *order, const struct tp_pprof_export *exporter)
{
    size_t cell_count = exporter->cells.keys.count;

    order->location_ranks = rank_keys(&exporter->locations, compare_locations);
    order->locations = tp_alloc(exporter->locations.keys.count, sizeof *order->locations);
    for (uint32_t id = 1; id <= exporter->locations.keys.count; id++)
        order->locations[order->location_ranks[id] - 1] = id;

    uint32_t *label_ranks = rank_keys(&exporter->label_sets, compare_label_sets);
    uint32_t *node_ranks = rank_nodes(exporter, order->location_ranks);

    order->cells = tp_alloc(cell_count, sizeof *order->cells);
    for (uint32_t id = 1; id <= cell_count; id++) {
        const struct tp_pprof_cell *cell = tp_interned(&exporter->cells, id);

        order->cells[id - 1] =
            (struct tp_pprof_place){tp_pair(label_ranks[cell->labels], node_ranks[cell->node]), id};
    }
    tp_sort(order->cells, cell_count, sizeof *order->cells, compare_places);
    free(label_ranks);
    free(node_ranks);
}

void tp_pprof_order_deinit(struct tp_pprof_order *order)
{
    free(order->locations);
    free(order->location_ranks);
    free(order->cells);
}
