/* The text of deep stacks is far larger than their tree, so it is never held. The stacks go into a
 * tree of folded names, and a walk in the right order writes the lines already sorted. */
#include "profile/fold.h"

#include <inttypes.h>

#include "base/text.h"

enum { ROOT = 0 };

struct branch {
    uint32_t parent;
    uint32_t name;
    int64_t weight;
    bool has_children;
};

struct tree {
    struct tp_interner names;
    struct tp_children children;
    TP_VEC(struct branch) branches;
    struct tp_buffer text;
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
    uint32_t child = tp_child(&tree->children, parent, name);

    if (child == tree->branches.count) {
        TP_PUSH(&tree->branches, (struct branch){.parent = parent, .name = name});
        tree->branches.items[parent].has_children = true;
    }
    return child;
}

/* Where a node of the profile lies in the tree, below the root that it was last seen under. */
struct placement {
    uint32_t root_plus_one;
    uint32_t branch;
};

struct planting {
    const struct tp_profile *profile;
    uint32_t *names; /* by function */
    struct placement *placements;
    TP_VEC(uint32_t) unplaced;
};

static uint32_t place(struct tree *tree, struct planting *planting, uint32_t root, uint32_t node)
{
    const struct tp_node *nodes = planting->profile->nodes.items;
    struct placement *placements = planting->placements;

    placements[0] = (struct placement){root + 1, root};
    for (; placements[node].root_plus_one != root + 1; node = nodes[node].parent)
        TP_PUSH(&planting->unplaced, node);

    uint32_t branch = placements[node].branch;
    while (planting->unplaced.count > 0) {
        node = planting->unplaced.items[--planting->unplaced.count];
        branch = child_of(tree, branch, planting->names[nodes[node].function]);
        placements[node] = (struct placement){root + 1, branch};
    }
    return branch;
}

static void plant(struct tree *tree, const struct tp_profile *profile,
                  const struct tp_measure *measure, enum tp_root root_choice)
{
    struct planting planting = {
        .profile = profile,
        .names = tp_alloc(profile->functions.count, sizeof *planting.names),
        .placements = tp_alloc(profile->nodes.count, sizeof *planting.placements),
    };
    const char *root_name = "";
    uint32_t root = ROOT;

    TP_PUSH(&tree->branches, (struct branch){0});
    for (size_t i = 0; i < profile->functions.count; i++)
        planting.names[i] = fold_name(tree, profile->functions.items[i].name);

    for (size_t i = 0; i < profile->cells.count; i++) {
        const struct tp_cell *cell = &profile->cells.items[i];
        const char *name = tp_root_name(&profile->threads.items[cell->thread], root_choice);
        int64_t weight = tp_amount(&cell->self, measure->weight);

        if (cell->event != measure->event || weight == 0)
            continue;
        if (name != root_name)
            root = name[0] != '\0' ? child_of(tree, ROOT, fold_name(tree, name)) : ROOT;
        root_name = name;

        uint32_t leaf = place(tree, &planting, root, cell->node);
        tree->branches.items[leaf].weight = tp_sum(tree->branches.items[leaf].weight, weight);
    }
    free(planting.unplaced.items);
    free(planting.placements);
    free(planting.names);
}

/* What can follow a stack's text: "NAME WEIGHT" ends a line, and "NAME;" starts a subtree. No name
 * holds a `;`, so sorting siblings' continuations sorts the lines. */
struct continuation {
    const char *text;
    uint32_t parent;
    uint32_t subtree; /* ROOT for the end of a line */
};

static int compare_continuations(const void *left, const void *right)
{
    const struct continuation *a = left;
    const struct continuation *b = right;

    return a->parent != b->parent ? TP_COMPARE(a->parent, b->parent) : strcmp(a->text, b->text);
}

struct listing {
    TP_VEC(struct continuation) continuations; /* by parent, then by text */
    size_t *first;                             /* by branch: its first continuation */
    struct tp_arena arena;
};

static void add_continuation(struct listing *listing, struct tp_buffer *text, uint32_t parent,
                             uint32_t subtree)
{
    struct continuation added = {tp_arena_copy(&listing->arena, text->bytes, text->size), parent,
                                 subtree};

    TP_PUSH(&listing->continuations, added);
}

static void list_continuations(struct tree *tree, struct listing *listing)
{
    struct tp_buffer *text = &tree->text;

    for (uint32_t id = 1; id < tree->branches.count; id++) {
        const struct branch *branch = &tree->branches.items[id];

        text->size = 0;
        tp_append_string(text, tp_interned(&tree->names, branch->name));

        size_t name_size = text->size;
        if (branch->has_children) {
            tp_append_byte(text, ';');
            add_continuation(listing, text, branch->parent, id);
        }
        if (branch->weight != 0) {
            text->size = name_size;
            tp_append_format(text, " %" PRId64, branch->weight);
            add_continuation(listing, text, branch->parent, ROOT);
        }
    }
    TP_SORT(&listing->continuations, compare_continuations);

    listing->first = tp_alloc(tree->branches.count, sizeof *listing->first);
    for (size_t i = listing->continuations.count; i > 0; i--)
        listing->first[listing->continuations.items[i - 1].parent] = i - 1;
}

static void write_lines(const struct listing *listing, FILE *file)
{
    struct level {
        uint32_t branch;
        size_t next;
        size_t prefix_size;
    };
    TP_VEC(struct level) path = {0};
    struct tp_buffer line = {0};

    TP_PUSH(&path, (struct level){.branch = ROOT});
    while (path.count > 0) {
        struct level *level = &TP_LAST(&path);
        size_t index = level->next++;

        if (index >= listing->continuations.count ||
            listing->continuations.items[index].parent != level->branch) {
            path.count--;
            continue;
        }

        const struct continuation *next = &listing->continuations.items[index];
        line.size = level->prefix_size;
        tp_append_string(&line, next->text);
        if (next->subtree != ROOT) {
            TP_PUSH(&path, (struct level){next->subtree, listing->first[next->subtree], line.size});
        } else {
            tp_append_byte(&line, '\n');
            fwrite(line.bytes, 1, line.size, file);
        }
    }
    tp_buffer_deinit(&line);
    free(path.items);
}

void tp_write_folded(const struct tp_profile *profile, const struct tp_measure *measure,
                     enum tp_root root, FILE *file)
{
    struct tree tree = {0};
    struct listing listing = {0};

    plant(&tree, profile, measure, root);
    tp_children_deinit(&tree.children);
    list_continuations(&tree, &listing);
    write_lines(&listing, file);

    free(listing.continuations.items);
    free(listing.first);
    tp_arena_deinit(&listing.arena);
    free(tree.branches.items);
    tp_interner_deinit(&tree.names);
    tp_buffer_deinit(&tree.text);
}
