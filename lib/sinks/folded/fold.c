/* The text of deep stacks is far larger than their tree, so it is never held. The stacks are
 * projected onto a tree of folded names, and a walk in the right order writes the lines sorted. */
#include "sinks/folded/fold.h"

#include "base/text.h"
#include "catalog/excerpt.h"

enum { ROOT = 0, NONE = 0 }; /* the root is nobody's child */
enum { CELLS_AHEAD = 16 };   /* projecting this many takes as long as a cache miss */

struct tree {
    const struct tp_profile *profile;
    struct tp_interner names;
    struct tp_buffer text;
    struct tp_nodes nodes; /* a label is the id of a name */
    int64_t *weights;      /* by node, as are the next two */
    uint32_t *last_children;
    uint32_t *older_siblings;
};

static uint32_t fold_name(struct tree *tree, const char *name)
{
    tree->text.size = 0;
    tp_append_string(&tree->text, name);

    char *folded = tp_buffer_string(&tree->text);
    for (char *at = strchr(folded, ';'); at != NULL; at = strchr(at, ';'))
        *at = ':';
    return tp_intern(&tree->names, folded, tree->text.size);
}

/* Returns the node of each thread's root. */
static uint32_t *add_roots(struct tree *tree, enum tp_root root_choice)
{
    uint32_t *roots = tp_alloc(tree->profile->threads.count, sizeof *roots);

    TP_EXTEND(&tree->nodes, 1);
    for (size_t i = 0; i < tree->profile->threads.count; i++) {
        const char *name = tp_root_name(&tree->profile->threads.items[i], root_choice);

        roots[i] = *name != '\0' ? tp_add_node(&tree->nodes, ROOT, fold_name(tree, name)) : ROOT;
    }
    return roots;
}

/* Moves each cell to its node in the tree. Those with no weight go to the root, which has no line.
 * Going through them by root and then depth first keeps the tree's memory in the order of the walk.
 */
static void project_cells(struct tree *tree, struct tp_profile *profile,
                          const struct tp_measure *measure, enum tp_root root_choice)
{
    struct tp_projection projection = {.from = &profile->nodes, .to = &tree->nodes};
    struct tp_cells *cells = &profile->cells;

    for (uint32_t i = 0; i < profile->functions.count; i++)
        TP_PUSH(&projection.labels, fold_name(tree, profile->functions.items[i].name));
    projection.is_one_to_one = tree->names.keys.count == profile->functions.count;

    uint32_t *roots = add_roots(tree, root_choice);

    /* A stack with no root may start with a function that is named like another thread's root. */
    for (size_t i = 0; i < profile->threads.count; i++)
        projection.is_one_to_one &= (roots[i] == ROOT) == (roots[0] == ROOT);
    TP_RESERVE(&tree->nodes, tree->nodes.count + profile->nodes.count);
    for (size_t i = 0; i < cells->count; i++) {
        struct tp_cell *cell = &cells->items[i];

        cell->thread = roots[cell->thread];
        if (cell->event != measure->event || tp_amount(&cell->self, measure->weight) == 0)
            cell->thread = cell->node = ROOT;
    }

    uint32_t *order = TP_ORDER_BY(TP_ORDER_BY(NULL, cells, node), cells, thread);

    for (size_t i = 0; i < cells->count; i++) {
        struct tp_cell *cell = &cells->items[order[i]];

        if (i + CELLS_AHEAD < cells->count)
            __builtin_prefetch(&cells->items[order[i + CELLS_AHEAD]]);
        cell->node = tp_project(&projection, cell->thread, cell->node);
    }
    free(order);
    free(roots);
    tp_projection_deinit(&projection);
    tp_child_index_deinit(&tree->nodes.index);
}

static void sum_weights(struct tree *tree, const struct tp_cells *cells, enum tp_weight weight)
{
    tree->weights = tp_alloc(tree->nodes.count, sizeof *tree->weights);
    for (size_t i = 0; i < cells->count; i++) {
        const struct tp_cell *cell = &cells->items[i];

        if (cell->node != ROOT)
            tree->weights[cell->node] =
                tp_sum(tree->weights[cell->node], tp_amount(&cell->self, weight));
    }
}

static void link_nodes(struct tree *tree)
{
    tree->last_children = tp_alloc(tree->nodes.count, sizeof *tree->last_children);
    tree->older_siblings = tp_alloc(tree->nodes.count, sizeof *tree->older_siblings);
    for (uint32_t node = 1; node < tree->nodes.count; node++) {
        uint32_t *last_child = &tree->last_children[tree->nodes.items[node].parent];

        tree->older_siblings[node] = *last_child;
        *last_child = node;
    }
}

/* What can follow a stack's text: "NAME WEIGHT" ends a line, and "NAME;" starts a subtree. No name
 * holds a `;`, so sorting siblings' continuations sorts the lines. */
struct continuation {
    struct tp_interned name;
    size_t prefix_size; /* of the text that it follows */
    uint32_t node;      /* the subtree that it starts, or NONE if it ends a line */
    char ending[sizeof " -9223372036854775808\n"];
};

static uint8_t byte_at(const struct continuation *continuation, size_t at)
{
    const uint8_t *name = continuation->name.bytes;
    size_t size = continuation->name.size;

    return at < size ? name[at] : (uint8_t)continuation->ending[at - size];
}

/* This sorts in reverse, since `pending` is taken from its end. */
static int compare_continuations(const void *left, const void *right)
{
    const struct continuation *a = right;
    const struct continuation *b = left;
    size_t at = TP_MIN(a->name.size, b->name.size);
    int order = memcmp(a->name.bytes, b->name.bytes, at);

    for (; order == 0 && byte_at(a, at) != '\0'; at++)
        order = byte_at(a, at) - byte_at(b, at);
    return order;
}

/* This spells " %d\n" by hand, since printf() would take most of the time that a line needs. */
static void spell_weight(struct continuation *continuation, int64_t weight)
{
    char digits[sizeof continuation->ending];
    size_t count = 0;
    char *next = continuation->ending;

    for (uint64_t rest = weight < 0 ? -(uint64_t)weight : (uint64_t)weight; rest > 0; rest /= 10)
        digits[count++] = (char)('0' + rest % 10);
    *next++ = ' ';
    if (weight < 0)
        *next++ = '-';
    while (count > 0)
        *next++ = digits[--count];
    *next = '\n';
}

struct walk {
    TP_VEC(struct continuation) pending; /* the next is last */
    struct tp_buffer line;
};

/* Queues what can follow the text of `parent`, which walk->line holds. */
static void enter(struct walk *walk, const struct tree *tree, uint32_t parent)
{
    size_t first = walk->pending.count;

    for (uint32_t id = tree->last_children[parent]; id != NONE; id = tree->older_siblings[id]) {
        struct tp_interned name = tree->names.keys.items[tree->nodes.items[id].label - 1];
        int64_t weight = tree->weights[id];

        if (tree->last_children[id] != NONE)
            TP_PUSH(&walk->pending, (struct continuation){name, walk->line.size, id, ";"});
        if (weight != 0) {
            TP_PUSH(&walk->pending, (struct continuation){name, walk->line.size, NONE, ""});
            spell_weight(&TP_LAST(&walk->pending), weight);
        }
    }
    if (walk->pending.count > first + 1)
        tp_sort(&walk->pending.items[first], walk->pending.count - first,
                sizeof *walk->pending.items, compare_continuations);
}

static void write_lines(const struct tree *tree, FILE *file)
{
    struct walk walk = {0};

    enter(&walk, tree, ROOT);
    while (walk.pending.count > 0) {
        const struct continuation *next = &walk.pending.items[--walk.pending.count];

        walk.line.size = next->prefix_size;
        tp_append(&walk.line, next->name.bytes, next->name.size);
        tp_append_string(&walk.line, next->ending);
        if (next->node != NONE) {
            enter(&walk, tree, next->node);
            continue;
        }
        if (tp_is_folded_comment((const char *)walk.line.bytes, walk.line.size))
            putc(' ', file); /* so that it reads back as a stack */
        fwrite(walk.line.bytes, 1, walk.line.size, file);
    }
    tp_buffer_deinit(&walk.line);
    free(walk.pending.items);
}

void tp_write_folded(struct tp_profile *profile, const struct tp_measure *measure,
                     enum tp_root root, FILE *file)
{
    struct tree tree = {.profile = profile};

    project_cells(&tree, profile, measure, root);
    tp_nodes_deinit(&profile->nodes);
    sum_weights(&tree, &profile->cells, measure->weight);
    tp_profile_deinit(profile);
    link_nodes(&tree);
    write_lines(&tree, file);

    free(tree.older_siblings);
    free(tree.last_children);
    free(tree.weights);
    tp_nodes_deinit(&tree.nodes);
    tp_interner_deinit(&tree.names);
    tp_buffer_deinit(&tree.text);
}
