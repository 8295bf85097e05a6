/* A space is a treap of boundaries: each node says which row holds from its address up to the next
 * node's. Unlike base/ranges.h, trees share nodes. A fork gives parent and child new owner numbers,
 * so each copies the path to a node before changing it. */
#include "profile/spaces.h"

enum { NONE = 0, KERNEL_PID = -1 };

struct tp_space_node {
    uint64_t address;
    uint32_t row;   /* 0 where nothing is mapped */
    uint32_t lower; /* also links the free list */
    uint32_t higher;
    uint32_t owner;
};

struct halves {
    uint32_t lower;
    uint32_t higher;
};

static uint32_t add_node(struct tp_spaces *spaces, struct tp_space_node node)
{
    uint32_t index = spaces->free_list;

    if (index != NONE) {
        spaces->free_list = spaces->nodes.items[index].lower;
    } else {
        index = (uint32_t)TP_MAX(spaces->nodes.count, 1);
        TP_EXTEND(&spaces->nodes, (size_t)index + 1);
    }
    spaces->nodes.items[index] = node;
    return index;
}

/* Frees the part of a tree that no other space can reach. */
static void release(struct tp_spaces *spaces, uint32_t owner, uint32_t tree)
{
    while (tree != NONE && spaces->nodes.items[tree].owner == owner) {
        struct tp_space_node *node = &spaces->nodes.items[tree];

        release(spaces, owner, node->lower);
        node->lower = spaces->free_list;
        spaces->free_list = tree;
        tree = node->higher;
    }
}

/* Returns the node with these children: itself if it is the owner's, or else a copy. */
static uint32_t relink(struct tp_spaces *spaces, uint32_t owner, uint32_t index, uint32_t lower,
                       uint32_t higher)
{
    struct tp_space_node node = spaces->nodes.items[index];

    if (node.lower == lower && node.higher == higher)
        return index;
    node.lower = lower;
    node.higher = higher;
    if (node.owner == owner) {
        spaces->nodes.items[index] = node;
        return index;
    }
    node.owner = owner;
    return add_node(spaces, node);
}

/* Splits into the nodes up to `last`, and those above it. */
static struct halves split(struct tp_spaces *spaces, uint32_t owner, uint32_t tree, uint64_t last)
{
    if (tree == NONE)
        return (struct halves){NONE, NONE};

    struct tp_space_node node = spaces->nodes.items[tree];
    struct halves halves;

    if (node.address <= last) {
        halves = split(spaces, owner, node.higher, last);
        halves.lower = relink(spaces, owner, tree, node.lower, halves.lower);
    } else {
        halves = split(spaces, owner, node.lower, last);
        halves.higher = relink(spaces, owner, tree, halves.higher, node.higher);
    }
    return halves;
}

static uint32_t join(struct tp_spaces *spaces, uint32_t owner, uint32_t lower, uint32_t higher)
{
    if (lower == NONE || higher == NONE)
        return lower == NONE ? higher : lower;

    struct tp_space_node low = spaces->nodes.items[lower];
    struct tp_space_node high = spaces->nodes.items[higher];

    if (tp_hash_u64(low.address) > tp_hash_u64(high.address))
        return relink(spaces, owner, lower, low.lower, join(spaces, owner, low.higher, higher));
    return relink(spaces, owner, higher, join(spaces, owner, lower, high.lower), high.higher);
}

static uint32_t row_at(const struct tp_spaces *spaces, uint32_t tree, uint64_t address)
{
    uint32_t row = NONE;

    while (tree != NONE) {
        const struct tp_space_node *node = &spaces->nodes.items[tree];

        if (node->address <= address)
            row = node->row;
        tree = node->address <= address ? node->higher : node->lower;
    }
    return row;
}

static void insert(struct tp_spaces *spaces, struct tp_space *space, uint64_t start, uint64_t end,
                   uint32_t row)
{
    uint32_t owner = space->owner;
    struct tp_space_node first = {.address = start, .row = row, .owner = owner};
    struct tp_space_node after = {
        .address = end, .row = row_at(spaces, space->root, end), .owner = owner};
    struct halves at_end = split(spaces, owner, space->root, end);
    struct halves at_start = {NONE, at_end.lower};

    if (start > 0)
        at_start = split(spaces, owner, at_end.lower, start - 1);
    release(spaces, owner, at_start.higher);

    uint32_t tree = join(spaces, owner, at_start.lower, add_node(spaces, first));

    tree = join(spaces, owner, tree, add_node(spaces, after));
    space->root = join(spaces, owner, tree, at_end.higher);
    space->generation = ++spaces->generation;
}

static struct tp_space *known_process(const struct tp_spaces *spaces, int32_t pid)
{
    uint64_t number = tp_map_get(&spaces->pids, (uint32_t)pid);

    return number == 0 ? NULL : &spaces->processes.items[number - 1];
}

/* The pointer is good until the next call. */
static struct tp_space *process(struct tp_spaces *spaces, int32_t pid)
{
    struct tp_space *space = known_process(spaces, pid);

    if (space != NULL)
        return space;
    TP_PUSH(&spaces->processes, (struct tp_space){.owner = ++spaces->owners});
    tp_map_set(&spaces->pids, (uint32_t)pid, spaces->processes.count);
    return &TP_LAST(&spaces->processes);
}

static uint32_t intern_row(struct tp_spaces *spaces, const struct tp_mmap *mmap)
{
    struct tp_mmap key;

    memset(&key, 0, sizeof key); /* the padding is part of the key */
    key.pid = mmap->pid;
    key.name = tp_intern_string(&spaces->texts, mmap->name != NULL ? mmap->name : "");
    key.type = mmap->type;
    key.build_id = tp_intern_string(&spaces->texts, mmap->build_id != NULL ? mmap->build_id : "");
    key.start = mmap->start;
    key.end = mmap->end;
    key.exact_offset = mmap->exact_offset;
    key.start_offset = mmap->start_offset;
    key.load_bias = mmap->load_bias;
    key.executable = mmap->executable;
    return tp_intern(&spaces->rows, &key, sizeof key);
}

uint32_t tp_spaces_map(struct tp_spaces *spaces, const struct tp_mmap *mmap)
{
    uint32_t row = intern_row(spaces, mmap);
    struct tp_space *space;

    if (mmap->type == TP_MMAP_KERNEL)
        space = &spaces->kernel;
    else if (mmap->type == TP_MMAP_MODULE || mmap->pid == KERNEL_PID)
        space = &spaces->modules;
    else
        space = process(spaces, mmap->pid);
    if (mmap->start < mmap->end)
        insert(spaces, space, mmap->start, mmap->end, row);
    return row;
}

void tp_spaces_change(struct tp_spaces *spaces, const struct tp_process_change *change)
{
    struct tp_space inherited = {0};

    if (change->action == TP_PROCESS_CHANGE_FORK) {
        struct tp_space *parent = process(spaces, change->parent);

        parent->owner = ++spaces->owners;
        inherited = *parent;
    }

    struct tp_space *space = process(spaces, change->pid);

    release(spaces, space->owner, space->root);
    *space = inherited;
    space->owner = ++spaces->owners;
    spaces->generation++;
}

void tp_spaces_apply(struct tp_spaces *spaces, const struct tp_batch *batch)
{
    for (size_t row = 0; row < batch->count; row++) {
        if (batch->schema->kind == TP_KIND_MMAP) {
            struct tp_mmap mmap = tp_mmap_at(batch, row);

            tp_spaces_map(spaces, &mmap);
        } else {
            struct tp_process_change change = tp_process_change_at(batch, row);

            tp_spaces_change(spaces, &change);
        }
    }
}

uint32_t tp_spaces_find(const struct tp_spaces *spaces, int32_t pid, bool in_kernel,
                        uint64_t address)
{
    if (in_kernel) {
        uint32_t module = row_at(spaces, spaces->modules.root, address);

        return module != NONE ? module : row_at(spaces, spaces->kernel.root, address);
    }

    const struct tp_space *space = known_process(spaces, pid);

    return space == NULL ? NONE : row_at(spaces, space->root, address);
}

uint64_t tp_spaces_generation(const struct tp_spaces *spaces, int32_t pid, bool in_kernel)
{
    if (in_kernel)
        return TP_MAX(spaces->modules.generation, spaces->kernel.generation);

    const struct tp_space *space = known_process(spaces, pid);

    return space == NULL ? 0 : space->generation;
}

void tp_spaces_deinit(struct tp_spaces *spaces)
{
    tp_interner_deinit(&spaces->rows);
    tp_interner_deinit(&spaces->texts);
    tp_map_deinit(&spaces->pids);
    free(spaces->processes.items);
    free(spaces->nodes.items);
    *spaces = (struct tp_spaces){0};
}
