/* The text of deep stacks is far larger than their tree, so it is never held. The stacks go into a
 * tree of folded names, and a walk in the right order writes the lines already sorted. */
#include "sinks/folded/fold.h"

#include "base/sorter.h"
#include "base/text.h"
#include "catalog/excerpt.h"

enum { ROOT = 0, NONE = 0 }; /* the root is nobody's child */

struct branch {
    uint32_t name;
    union {
        uint32_t parent;        /* while the tree grows */
        uint32_t older_sibling; /* after link_branches() */
    };
    uint32_t cell; /* the index + 1 of its first cell with weight, or NONE */
};

struct tree {
    const struct tp_profile *profile;
    const struct tp_measure *measure;
    struct tp_interner names;
    struct tp_buffer text;
    TP_VEC(struct branch) branches;
    uint32_t *last_children;     /* by branch */
    struct tp_map later_weights; /* by branch: the sum of its cells after the first */

    /* Two stacks of the profile may fold to the same text. If not, no branch needs a lookup. */
    bool may_collide;
    struct tp_children children;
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

static uint32_t child_of(struct tree *tree, uint32_t parent, uint32_t name)
{
    uint32_t next = (uint32_t)tree->branches.count;
    uint32_t child = tree->may_collide ? tp_child(&tree->children, parent, name) : next;

    if (child == next)
        TP_PUSH(&tree->branches, (struct branch){.name = name, .parent = parent});
    return child;
}

static int64_t weight_of_cell(const struct tree *tree, size_t index)
{
    return tp_amount(&tree->profile->cells.items[index].self, tree->measure->weight);
}

static void add_weight(struct tree *tree, uint32_t branch, size_t cell)
{
    if (tree->branches.items[branch].cell == NONE) {
        tree->branches.items[branch].cell = (uint32_t)cell + 1;
        return;
    }

    int64_t later = (int64_t)tp_map_get(&tree->later_weights, branch);

    tp_map_set(&tree->later_weights, branch, (uint64_t)tp_sum(later, weight_of_cell(tree, cell)));
}

static int64_t weight_of(const struct tree *tree, uint32_t branch)
{
    uint32_t cell = tree->branches.items[branch].cell;

    if (cell == NONE)
        return 0;
    return tp_sum(weight_of_cell(tree, cell - 1),
                  (int64_t)tp_map_get(&tree->later_weights, branch));
}

static void link_branches(struct tree *tree)
{
    tree->last_children = tp_alloc(tree->branches.count, sizeof *tree->last_children);
    for (uint32_t id = 1; id < tree->branches.count; id++) {
        uint32_t *last_child = &tree->last_children[tree->branches.items[id].parent];

        tree->branches.items[id].older_sibling = *last_child;
        *last_child = id;
    }
}

struct builder {
    uint32_t *names; /* by function */

    /* By node: the branch that it last had. Those from `first_own` on are below the root in hand.
     */
    uint32_t *placements;
    uint32_t first_own;

    TP_VEC(uint32_t) unplaced;
    TP_VEC(struct tp_keyed) threads; /* the name of each one's root, or NONE, and its first cell */
};

/* Returns the branch for a node's stack below `root`, adding those on the way that are new. */
static uint32_t place(struct tree *tree, struct builder *builder, uint32_t root, uint32_t node)
{
    const struct tp_node *nodes = tree->profile->nodes.items;
    uint32_t *placements = builder->placements;

    placements[0] = root;
    for (; node != 0 && placements[node] < builder->first_own; node = nodes[node].parent)
        TP_PUSH(&builder->unplaced, node);

    uint32_t branch = placements[node];
    while (builder->unplaced.count > 0) {
        node = builder->unplaced.items[--builder->unplaced.count];
        branch = child_of(tree, branch, builder->names[nodes[node].function]);
        placements[node] = branch;
    }
    return branch;
}

/* Threads that share a root end up side by side. */
static void list_threads(struct tree *tree, struct builder *builder, enum tp_root root_choice)
{
    const struct tp_profile *profile = tree->profile;
    const struct tp_profile_thread *last = NULL;

    for (size_t i = 0; i < profile->cells.count; i++) {
        const struct tp_cell *cell = &profile->cells.items[i];
        const struct tp_profile_thread *thread = &profile->threads.items[cell->thread];

        if (cell->event != tree->measure->event || thread == last)
            continue;

        const char *root = tp_root_name(thread, root_choice);

        TP_PUSH(&builder->threads, (struct tp_keyed){*root ? fold_name(tree, root) : NONE, i});
        last = thread;
    }
    tp_sort_keyed(builder->threads.items, builder->threads.count);
}

/* If so, a stack with no root may start with a function that is named like a root. */
static bool only_some_have_roots(const struct builder *builder)
{
    return builder->threads.count > 0 && builder->threads.items[0].key == NONE &&
           TP_LAST(&builder->threads).key != NONE;
}

static void add_thread(struct tree *tree, struct builder *builder, uint32_t root, size_t first_cell)
{
    const struct tp_profile *profile = tree->profile;
    const struct tp_cell *first = &profile->cells.items[first_cell];
    const struct tp_cell *end = profile->cells.items + profile->cells.count;

    for (const struct tp_cell *cell = first;
         cell < end && cell->event == first->event && cell->thread == first->thread; cell++) {
        size_t index = (size_t)(cell - profile->cells.items);

        if (weight_of_cell(tree, index) != 0)
            add_weight(tree, place(tree, builder, root, cell->node), index);
    }
}

static void build_tree(struct tree *tree, enum tp_root root_choice)
{
    const struct tp_profile *profile = tree->profile;
    struct builder builder = {
        .names = tp_alloc(profile->functions.count, sizeof *builder.names),
        .placements = tp_alloc(profile->nodes.count, sizeof *builder.placements),
        .first_own = ROOT + 1,
    };
    uint32_t root_name = NONE;
    uint32_t root = ROOT;

    for (size_t i = 0; i < profile->functions.count; i++)
        builder.names[i] = fold_name(tree, profile->functions.items[i].name);
    tree->may_collide = tree->names.keys.count < profile->functions.count;
    list_threads(tree, &builder, root_choice);
    tree->may_collide |= only_some_have_roots(&builder);

    TP_RESERVE(&tree->branches, profile->nodes.count + builder.threads.count);
    TP_PUSH(&tree->branches, (struct branch){0});
    for (size_t i = 0; i < builder.threads.count; i++) {
        struct tp_keyed thread = builder.threads.items[i];

        if (thread.key != root_name) {
            root_name = (uint32_t)thread.key;
            root = child_of(tree, ROOT, root_name);
            builder.first_own = (uint32_t)tree->branches.count;
        }
        add_thread(tree, &builder, root, thread.value);
    }
    free(builder.threads.items);
    free(builder.unplaced.items);
    free(builder.placements);
    free(builder.names);
}

/* What can follow a stack's text: "NAME WEIGHT" ends a line, and "NAME;" starts a subtree. No name
 * holds a `;`, so sorting siblings' continuations sorts the lines. */
struct continuation {
    struct tp_interned name;
    size_t prefix_size; /* of the text that it follows */
    uint32_t branch;    /* the subtree that it starts, or NONE if it ends a line */
    char ending[sizeof " -9223372036854775808\n"];
};

static uint8_t byte_at(const struct continuation *continuation, size_t at)
{
    const uint8_t *name = continuation->name.bytes;
    size_t size = continuation->name.size;

    return at < size ? name[at] : (uint8_t)continuation->ending[at - size];
}

/* In reverse, since `pending` is taken from its end. */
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

/* As " %d\n" in printf(), which would take most of the time that a line needs. */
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
    const struct branch *branches = tree->branches.items;
    size_t first = walk->pending.count;

    for (uint32_t id = tree->last_children[parent]; id != NONE; id = branches[id].older_sibling) {
        struct tp_interned name = tree->names.keys.items[branches[id].name - 1];
        int64_t weight = weight_of(tree, id);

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
        if (next->branch != NONE) {
            enter(&walk, tree, next->branch);
            continue;
        }
        if (tp_is_folded_comment((const char *)walk.line.bytes, walk.line.size))
            putc(' ', file); /* so that it reads back as a stack */
        fwrite(walk.line.bytes, 1, walk.line.size, file);
    }
    tp_buffer_deinit(&walk.line);
    free(walk.pending.items);
}

void tp_write_folded(const struct tp_profile *profile, const struct tp_measure *measure,
                     enum tp_root root, FILE *file)
{
    struct tree tree = {.profile = profile, .measure = measure};

    build_tree(&tree, root);
    tp_children_deinit(&tree.children);
    link_branches(&tree);
    write_lines(&tree, file);

    free(tree.last_children);
    tp_map_deinit(&tree.later_weights);
    free(tree.branches.items);
    tp_interner_deinit(&tree.names);
    tp_buffer_deinit(&tree.text);
}
