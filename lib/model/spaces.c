#include "model/spaces.h"

#include "model/moved_text.h"

enum { KERNEL_PID = -1 };
enum { FEWEST_CHANGES_FOR_A_SWEEP = 4096 };

struct tp_process_space {
    int32_t pid;
    struct tp_tree tree;
    uint64_t code_generation; /* the tree's, when its executable memory last changed */
    struct tp_program_text program;
};

static struct tp_process_space *known_process(const struct tp_spaces *spaces, int32_t pid)
{
    uint64_t number = tp_map_get(&spaces->pids, (uint32_t)pid);

    return number == 0 ? NULL : &spaces->processes.items[number - 1];
}

/* The pointer is good until the next call. */
static struct tp_process_space *process(struct tp_spaces *spaces, int32_t pid)
{
    struct tp_process_space *space = known_process(spaces, pid);

    if (space != NULL)
        return space;
    TP_PUSH(&spaces->processes, (struct tp_process_space){.pid = pid});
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
    key.device = mmap->device;
    key.inode = mmap->inode;
    key.generation = mmap->generation;
    key.mapped_by = mmap->mapped_by;
    key.id_from_header = mmap->id_from_header;
    key.contested = mmap->contested;
    return tp_intern(&spaces->rows, &key, sizeof key);
}

/* Returns NULL if nothing is mapped there. */
static const struct tp_mmap *row_at(const struct tp_spaces *spaces, const struct tp_tree *tree,
                                    uint64_t address)
{
    uint32_t row = tp_forest_at(&spaces->forest, tree, address);

    return row != 0 ? tp_spaces_row(spaces, row) : NULL;
}

static bool changes_code(const struct tp_spaces *spaces, const struct tp_tree *tree,
                         const struct tp_mmap *mmap)
{
    bool has_code = mmap->executable;

    for (uint64_t address = mmap->start; !has_code && address < mmap->end;) {
        struct tp_interval old = tp_forest_span(&spaces->forest, tree, address);

        has_code = old.value != 0 && tp_spaces_row(spaces, (uint32_t)old.value)->executable;
        address = old.end;
    }
    return has_code;
}

static uint32_t map_in_process(struct tp_spaces *spaces, struct tp_mmap mmap)
{
    struct tp_process_space *space = process(spaces, mmap.pid);
    struct tp_tree *tree = &space->tree;
    const struct tp_mmap *previous = row_at(spaces, tree, mmap.start - 1);

    mmap.name = mmap.name != NULL ? mmap.name : "";
    if (previous != NULL)
        tp_rejoin_text(row_at(spaces, tree, previous->start - 1), previous, &mmap);

    uint32_t row = intern_row(spaces, &mmap);
    bool is_code_change = changes_code(spaces, tree, &mmap);
    const struct tp_mmap *below = row_at(spaces, tree, TP_MAX(mmap.start, space->program.start));
    struct tp_interval copied = tp_moved_program_text(&space->program, below, &mmap);

    if (copied.start == copied.end)
        copied = tp_moved_library_text(row_at(spaces, tree, mmap.start), &mmap);
    if (copied.start == copied.end) {
        tp_forest_paint(&spaces->forest, tree, mmap.start, mmap.end, row);
    } else {
        tp_forest_paint(&spaces->forest, tree, mmap.start, copied.start, row);
        tp_forest_paint(&spaces->forest, tree, copied.end, mmap.end, row);
    }
    if (is_code_change)
        space->code_generation = tree->generation;
    tp_track_program_text(&space->program, tp_spaces_row(spaces, row));
    return row;
}

uint32_t tp_spaces_map(struct tp_spaces *spaces, const struct tp_mmap *mmap)
{
    bool is_kernel = mmap->type == TP_MMAP_KERNEL;

    spaces->generation++;
    if (!is_kernel && mmap->type != TP_MMAP_MODULE && mmap->pid != KERNEL_PID)
        return map_in_process(spaces, *mmap);

    uint32_t row = intern_row(spaces, mmap);

    tp_forest_paint(&spaces->forest, is_kernel ? &spaces->kernel : &spaces->modules, mmap->start,
                    mmap->end, row);
    return row;
}

static void remove_process(struct tp_spaces *spaces, int32_t pid)
{
    struct tp_process_space *space = known_process(spaces, pid);

    if (space == NULL)
        return;
    tp_forest_clear(&spaces->forest, &space->tree);
    *space = TP_LAST(&spaces->processes);
    tp_map_set(&spaces->pids, (uint32_t)space->pid, (size_t)(space - spaces->processes.items) + 1);
    tp_map_set(&spaces->pids, (uint32_t)pid, 0);
    spaces->processes.count--;
}

void tp_spaces_change(struct tp_spaces *spaces, const struct tp_process_change *change)
{
    spaces->generation++;
    if (change->action == TP_PROCESS_CHANGE_EXIT) {
        remove_process(spaces, change->pid);
        return;
    }

    struct tp_process_space *space = process(spaces, change->pid);
    uint64_t parent_number = tp_map_get(&spaces->pids, (uint32_t)change->parent);

    if (change->action == TP_PROCESS_CHANGE_FORK && parent_number != 0) {
        struct tp_process_space *parent = &spaces->processes.items[parent_number - 1];

        tp_forest_copy(&spaces->forest, &space->tree, &parent->tree);
        space->code_generation = parent->code_generation;
        space->program = parent->program;
    } else {
        tp_forest_clear(&spaces->forest, &space->tree);
        *space = (struct tp_process_space){.pid = change->pid};
    }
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

struct sweep {
    const struct tp_interner *old_rows;
    struct tp_interner rows;
};

static uint32_t keep_row(void *context, uint32_t index)
{
    struct sweep *sweep = context;

    return tp_intern(&sweep->rows, tp_interned(sweep->old_rows, index), sizeof(struct tp_mmap));
}

bool tp_spaces_sweep(struct tp_spaces *spaces)
{
    /* The changes since the last sweep pay for visiting what it kept. */
    if (spaces->generation - spaces->swept_generation <
        TP_MAX(spaces->kept_by_sweep, (size_t)FEWEST_CHANGES_FOR_A_SWEEP))
        return false;

    struct sweep sweep = {.old_rows = &spaces->rows};
    struct tp_forest_marks marks = {0};

    tp_forest_keep(&spaces->forest, &marks, &spaces->kernel, keep_row, &sweep);
    tp_forest_keep(&spaces->forest, &marks, &spaces->modules, keep_row, &sweep);
    for (size_t i = 0; i < spaces->processes.count; i++) {
        struct tp_process_space *space = &spaces->processes.items[i];
        const struct tp_mmap *first = space->program.first;

        tp_forest_keep(&spaces->forest, &marks, &space->tree, keep_row, &sweep);
        if (first != NULL)
            space->program.first =
                tp_interned(&sweep.rows, tp_intern(&sweep.rows, first, sizeof *first));
    }
    spaces->kept_by_sweep = tp_forest_sweep(&spaces->forest, &marks) + spaces->processes.count;
    spaces->swept_generation = spaces->generation;
    tp_interner_deinit(&spaces->rows);
    spaces->rows = sweep.rows;
    return true;
}

uint32_t tp_spaces_find(const struct tp_spaces *spaces, int32_t pid, bool in_kernel,
                        uint64_t address)
{
    if (in_kernel) {
        uint32_t module = tp_forest_at(&spaces->forest, &spaces->modules, address);

        return module != 0 ? module : tp_forest_at(&spaces->forest, &spaces->kernel, address);
    }

    const struct tp_process_space *space = known_process(spaces, pid);

    return space == NULL ? 0 : tp_forest_at(&spaces->forest, &space->tree, address);
}

struct tp_interval tp_spaces_span(const struct tp_spaces *spaces, int32_t pid, uint64_t address)
{
    if (pid < 0)
        return tp_forest_span(&spaces->forest, &spaces->modules, address);

    const struct tp_process_space *space = known_process(spaces, pid);

    return space != NULL ? tp_forest_span(&spaces->forest, &space->tree, address)
                         : (struct tp_interval){.end = UINT64_MAX};
}

struct tp_generations tp_spaces_generations(const struct tp_spaces *spaces, int32_t pid,
                                            bool in_kernel)
{
    const struct tp_process_space *space = known_process(spaces, pid);
    uint64_t kernel = TP_MAX(spaces->modules.generation, spaces->kernel.generation);

    if (in_kernel)
        return (struct tp_generations){kernel, kernel};
    if (space == NULL)
        return (struct tp_generations){0};
    return (struct tp_generations){space->tree.generation, space->code_generation};
}

struct tp_mapping tp_mapping_of_mmap(const struct tp_mmap *mmap)
{
    static const enum tp_mapping_type types[] = {
        [TP_MMAP_USER] = TP_MAPPING_USER,
        [TP_MMAP_KERNEL] = TP_MAPPING_KERNEL,
        [TP_MMAP_MODULE] = TP_MAPPING_MODULE,
        [TP_MMAP_JIT] = TP_MAPPING_JIT,
    };

    return (struct tp_mapping){.name = mmap->name,
                               .type = types[mmap->type],
                               .pid = mmap->pid,
                               .build_id = mmap->build_id,
                               .start = mmap->start,
                               .end = mmap->end,
                               .exact_offset = mmap->exact_offset,
                               .start_offset = mmap->start_offset,
                               .load_bias = mmap->load_bias,
                               .device = mmap->device,
                               .inode = mmap->inode,
                               .generation = mmap->generation,
                               .mapped_by = mmap->mapped_by,
                               .id_from_header = mmap->id_from_header,
                               .contested = mmap->contested};
}

void tp_spaces_deinit(struct tp_spaces *spaces)
{
    tp_interner_deinit(&spaces->rows);
    tp_interner_deinit(&spaces->texts);
    tp_map_deinit(&spaces->pids);
    free(spaces->processes.items);
    tp_forest_deinit(&spaces->forest);
    *spaces = (struct tp_spaces){0};
}
