#include "filters/jit/sweep.h"

#include "filters/jit/processes.h"

enum { FEWEST_CHANGES_FOR_A_SWEEP = 2048 };

struct sweep {
    struct tp_code_book *book;
    struct tp_forest_marks marks;
    bool *is_kept; /* by index in the book's entries */
};

/* `value` may have TP_CONTESTED added. */
static uint32_t keep_code(void *context, uint32_t value)
{
    struct sweep *sweep = context;
    const struct tp_code_entry *entry = tp_code_entry_of(sweep->book, value & ~TP_CONTESTED);

    sweep->is_kept[entry - sweep->book->entries.items] = true;
    return value;
}

static void keep_planned_code(struct sweep *sweep, const struct tp_feed *feed)
{
    const struct tp_code_step *step;

    for (size_t i = 0; (step = tp_feed_planned_step(feed, i)) != NULL; i++) {
        if (step->code != 0)
            keep_code(sweep, step->code);
    }
}

static void keep_process(struct sweep *sweep, const struct tp_jit_process *process)
{
    struct tp_forest *forest = &sweep->book->forest;
    const struct tp_code_space *space = &process->space;

    tp_forest_keep(forest, &sweep->marks, &space->code, keep_code, sweep);
    tp_forest_keep(forest, &sweep->marks, &space->untimed, keep_code, sweep);
    tp_forest_keep(forest, &sweep->marks, &space->doubts, NULL, NULL);
    tp_forest_keep(forest, &sweep->marks, &space->caches, NULL, NULL);
    tp_forest_keep(forest, &sweep->marks, &space->memory, NULL, NULL);
    tp_forest_keep(forest, &sweep->marks, &space->backings, NULL, NULL);
    for (size_t i = 0; i < process->feeds.count; i++)
        keep_planned_code(sweep, process->feeds.items[i]);
    for (size_t i = 0; i < process->maps.count; i++) {
        const struct tp_untimed *map = process->maps.items[i];

        tp_forest_keep(forest, &sweep->marks, &map->listed, NULL, NULL);
        for (size_t entry = 0; entry < map->codes.count; entry++)
            keep_code(sweep, map->codes.items[entry]);
    }
}

static void release_other_code(const struct sweep *sweep, int64_t ts)
{
    struct tp_code_book *book = sweep->book;
    size_t kept = 0;

    for (size_t i = 0; i < book->entries.count; i++) {
        struct tp_code_entry entry = book->entries.items[i];

        if (sweep->is_kept[i])
            book->entries.items[kept++] = entry;
        else if (!book->for_unwinding)
            tp_put_jit_release(book->stream->out,
                               &(struct tp_jit_release){.ts = ts, .code = entry.code});
    }
    book->entries.count = kept;
}

void tp_jit_sweep(struct tp_jit_processes *processes, int64_t ts)
{
    struct tp_code_book *book = &processes->book;
    uint64_t changes = processes->process_changes + book->newest_code;

    /* At equal times, readers take a release before a sample. So a sweep must be later than every
     * sample written so far. */
    if (ts <= book->now ||
        changes - processes->changes_at_sweep <
            TP_MAX(processes->kept_by_sweep / 2, (size_t)FEWEST_CHANGES_FOR_A_SWEEP))
        return;
    book->now = ts;
    tp_jit_drop_exited(processes);

    struct sweep sweep = {.book = book, .is_kept = tp_alloc(book->entries.count, sizeof(bool))};

    for (size_t i = 0; i < processes->all.count; i++)
        keep_process(&sweep, processes->all.items[i]);
    release_other_code(&sweep, ts);
    free(sweep.is_kept);
    processes->kept_by_sweep =
        tp_forest_sweep(&book->forest, &sweep.marks) + processes->all.count + book->entries.count;
    processes->changes_at_sweep = changes;
}
