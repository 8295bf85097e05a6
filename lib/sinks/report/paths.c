/* The hot paths: the call tree of all threads, pruned until it fits on a screen. */
#include <math.h>

#include "profile/amounts.h"
#include "sinks/report/report.h"

static const double least_share = 0.005; /* a lighter branch is never shown */
enum { ROWS_PER_TOP = 2 };               /* the tree may be this many times as long as a table */

/* The profile's nodes whose functions have the same names all the way from the root. */
struct branch {
    const char *name;
    uint32_t parent;
    uint32_t first_child; /* the heaviest, or 0; those below `least_share` are not linked */
    uint32_t next_sibling;
    double self;
    double total;
    double magnitude; /* like `total`, but of the absolute values of the weights */
};

struct tree {
    const struct tp_report *report;
    TP_VEC(struct branch) branches; /* the root, and then each after its parent */
    double threshold;               /* a branch needs this magnitude to get a row */
    size_t rows;
    struct tp_grid *grid;    /* NULL while the rows are only counted */
    struct tp_buffer indent; /* the lines that lead past the current row */
};

/* One of the profile's nodes, with the weights of all that lies below it. */
struct subtree {
    double self;
    double total;
    double magnitude;
    uint32_t descendants; /* they follow it, since nodes are in depth-first order */
    uint32_t branch;
};

static struct subtree *sum_subtrees(const struct tp_report *report, bool main_only)
{
    const struct tp_profile *profile = report->profile;
    struct subtree *subtrees = tp_alloc(profile->nodes.count, sizeof *subtrees);

    for (size_t i = 0; i < profile->cells.count; i++) {
        const struct tp_cell *cell = &profile->cells.items[i];
        double amount = (double)tp_amount(&cell->self, report->measure.weight);

        if (cell->event == report->measure.event &&
            (!main_only || profile->threads.items[cell->thread].is_main)) {
            subtrees[cell->node].self += amount;
            subtrees[cell->node].magnitude += fabs(amount);
        }
    }
    for (size_t i = profile->nodes.count - 1; i > 0; i--) {
        struct subtree *parent = &subtrees[profile->nodes.items[i].parent];

        subtrees[i].total += subtrees[i].self;
        parent->total += subtrees[i].total;
        parent->magnitude += subtrees[i].magnitude;
        parent->descendants += subtrees[i].descendants + 1;
    }
    return subtrees;
}

static void add_to_branch(struct branch *branch, const struct subtree *subtree)
{
    branch->self += subtree->self;
    branch->total += subtree->total;
    branch->magnitude += subtree->magnitude;
}

/* Nodes are visited level by level. A branch is then whole before its callees are looked at, so
 * everything below a branch that is too light to show can be skipped. */
static void sum_branches(struct tree *tree, bool main_only)
{
    const struct tp_profile *profile = tree->report->profile;
    struct subtree *subtrees = sum_subtrees(tree->report, main_only);
    double least_magnitude = least_share * subtrees[0].magnitude;
    struct tp_children children = {0};
    struct tp_map names = {0};
    TP_VEC(uint32_t) queue = {0};

    TP_PUSH(&tree->branches, (struct branch){.name = ""});
    add_to_branch(tree->branches.items, &subtrees[0]);
    TP_PUSH(&queue, 0);
    for (size_t next = 0; next < queue.count; next++) {
        uint32_t caller = queue.items[next];
        uint32_t parent = subtrees[caller].branch;
        uint32_t last = caller + subtrees[caller].descendants;

        if (tree->branches.items[parent].magnitude < least_magnitude)
            continue;
        for (uint32_t node = caller + 1; node <= last; node += subtrees[node].descendants + 1) {
            const char *name = profile->functions.items[profile->nodes.items[node].function].name;
            uint32_t branch = tp_child(&children, parent, tp_map_number(&names, (uintptr_t)name));

            if (branch == tree->branches.count)
                TP_PUSH(&tree->branches, (struct branch){.name = name, .parent = parent});
            add_to_branch(&tree->branches.items[branch], &subtrees[node]);
            subtrees[node].branch = branch;
            TP_PUSH(&queue, node);
        }
    }
    tp_map_deinit(&names);
    tp_children_deinit(&children);
    free(queue.items);
    free(subtrees);
}

/* Few siblings can reach `least_share`, so sorting them by insertion is quick. */
static void link_branches(struct tree *tree)
{
    struct branch *branches = tree->branches.items;

    for (uint32_t i = 1; i < tree->branches.count; i++) {
        uint32_t *link = &branches[branches[i].parent].first_child;

        if (branches[i].magnitude < tree->threshold)
            continue;
        while (*link != 0 && branches[*link].magnitude >= branches[i].magnitude)
            link = &branches[*link].next_sibling;
        branches[i].next_sibling = *link;
        *link = i;
    }
}

/* Returns NULL if there is no such branch, or if it is pruned. */
static const struct branch *shown(const struct tree *tree, uint32_t index)
{
    const struct branch *branch = &tree->branches.items[index];

    return index != 0 && branch->magnitude >= tree->threshold ? branch : NULL;
}

static const struct branch *only_child(const struct tree *tree, const struct branch *branch)
{
    const struct branch *child = shown(tree, branch->first_child);

    return child != NULL && shown(tree, child->next_sibling) == NULL ? child : NULL;
}

static void add_row(struct tree *tree, const struct branch *branch)
{
    const char *unit = tree->report->measure.unit;

    tree->rows++;
    if (tree->grid == NULL)
        return;
    tp_grid_amount(tree->grid, branch->total, unit);
    tp_grid_cell(tree->grid, "%.1f", tp_percent(branch->total, tree->branches.items[0].magnitude));
    if (branch->self != 0)
        tp_grid_amount(tree->grid, branch->self, unit);
    else
        tp_grid_skip(tree->grid, 1);
    tp_grid_function(tree->grid, tp_buffer_string(&tree->indent), branch->name);
}

static void add_gap(struct tree *tree, size_t frames)
{
    tree->rows++;
    if (tree->grid == NULL)
        return;
    tp_grid_skip(tree->grid, tree->grid->columns.count - 1);
    tp_grid_cell(tree->grid, "%s… %zu frames", tp_buffer_string(&tree->indent), frames);
}

/* Whether the frames from `first` to `last` hand their weight on to one callee. What they keep or
 * give to pruned callees must be too little for a row, or the tree would hide where it went. */
static bool pass_on(const struct tree *tree, const struct branch *first, const struct branch *last)
{
    const struct branch *callee = only_child(tree, last);

    return tree->report->top != SIZE_MAX && callee != NULL &&
           first->magnitude - callee->magnitude < tree->threshold;
}

/* Adds the line of only children under `branch`, and returns the last of them. */
static const struct branch *add_chain(struct tree *tree, const struct branch *branch)
{
    for (const struct branch *first; (first = only_child(tree, branch)) != NULL;) {
        size_t passed = 0;

        for (branch = first; pass_on(tree, first, branch); branch = only_child(tree, branch))
            passed++;
        if (passed == 1)
            add_row(tree, first);
        else if (passed > 1)
            add_gap(tree, passed);
        add_row(tree, branch);
    }
    return branch;
}

/* This recurses only at forks. Each has two branches of `least_share`, which bounds the depth. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static void add_children(struct tree *tree, const struct branch *parent)
{
    size_t indent_size = tree->indent.size;
    const struct branch *child = shown(tree, parent->first_child);
    bool forks = only_child(tree, parent) == NULL;

    for (const struct branch *next; child != NULL; child = next) {
        next = shown(tree, child->next_sibling);
        if (forks)
            tp_append_string(&tree->indent, next != NULL ? "├ " : "└ ");
        add_row(tree, child);
        tree->indent.size = indent_size;
        if (forks)
            tp_append_string(&tree->indent, next != NULL ? "│ " : "  ");
        add_children(tree, add_chain(tree, child));
        tree->indent.size = indent_size;
    }
}

static size_t count_rows(struct tree *tree)
{
    tree->rows = 0;
    add_children(tree, &tree->branches.items[0]);
    return tree->rows;
}

/* Raises the threshold, a round share at a time, until the tree is short enough. */
static void prune(struct tree *tree)
{
    static const double percents[] = {1, 1.5, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 25, 33, 50};
    const struct branch *root = &tree->branches.items[0];
    double heaviest = tree->branches.items[root->first_child].magnitude;

    for (size_t i = 0; i < TP_COUNT_OF(percents); i++) {
        double next = root->magnitude * percents[i] / 100;

        if (next > heaviest || (count_rows(tree) + 1) / ROWS_PER_TOP <= tree->report->top)
            break;
        tree->threshold = next;
    }
}

static bool has_calls(const struct tree *tree)
{
    const struct branch *branches = tree->branches.items;

    for (uint32_t i = branches[0].first_child; i != 0; i = branches[i].next_sibling) {
        if (branches[i].first_child != 0)
            return true;
    }
    return false;
}

void tp_print_hot_paths(const struct tp_report *report, bool main_only, const char *whose,
                        FILE *file)
{
    struct tree tree = {.report = report};

    sum_branches(&tree, main_only);

    double whole = tree.branches.items[0].magnitude;

    tree.threshold = whole * least_share;
    if (whole > 0)
        link_branches(&tree);
    if (has_calls(&tree)) {
        struct tp_grid grid = {.layout = report->layout};

        prune(&tree);
        fprintf(file, "\nHot paths%s by %s (%.3g%% or more)\n", whose, report->measure.name,
                tp_percent(tree.threshold, whole));
        tp_grid_column(&grid, TP_RIGHT, "total");
        tp_grid_column(&grid, TP_RIGHT, "%%");
        tp_grid_column(&grid, TP_RIGHT, "self");
        tp_grid_column(&grid, TP_LEFT, "function");
        tree.grid = &grid;
        add_children(&tree, &tree.branches.items[0]);
        tp_grid_finish(&grid, file);
    }
    free(tree.branches.items);
    tp_buffer_deinit(&tree.indent);
}
