#include "sources/common/thread_pool.h"

#include "base/map.h"

struct tp_pooled_row {
    struct tp_thread thread; /* as it will be revised at the end */
    uint32_t list;
    uint32_t next_free;
    bool keeps_pid;
};

static void reuse(struct tp_thread *row, const struct tp_thread *thread)
{
    if (row->pid == thread->pid && row->tid == thread->tid)
        return;
    row->shared = true;
    row->tid = thread->tid;
    if (row->pid != thread->pid)
        row->pid = 0;
}

uint32_t tp_take_pooled_row(struct tp_thread_pool *pool, struct tp_writer *out,
                            struct tp_thread thread, bool keeps_pid, uint32_t *held)
{
    uint32_t owner = keeps_pid ? (uint32_t)thread.pid : 0;
    const uintptr_t key[] = {(uintptr_t)thread.name,
                             (uintptr_t)thread.process,
                             thread.is_main,
                             thread.previous,
                             owner,
                             held != NULL};
    uint32_t list = tp_intern(&pool->lists, key, sizeof key) - 1;

    TP_EXTEND(&pool->first_free, (size_t)list + 1);

    uint32_t *first_free = &pool->first_free.items[list];

    if (*first_free == 0) {
        thread.id = tp_define_thread(out, &thread);
        TP_PUSH(&pool->rows,
                (struct tp_pooled_row){.thread = thread, .list = list, .keeps_pid = keeps_pid});
        *first_free = (uint32_t)pool->rows.count;
    }

    struct tp_pooled_row *row = &pool->rows.items[*first_free - 1];

    reuse(&row->thread, &thread);
    if (held != NULL) {
        *held = *first_free;
        *first_free = row->next_free;
    }
    return row->thread.id;
}

void tp_return_pooled_row(struct tp_thread_pool *pool, uint32_t held)
{
    struct tp_pooled_row *row = &pool->rows.items[held - 1];

    row->next_free = pool->first_free.items[row->list];
    pool->first_free.items[row->list] = held;
}

bool tp_revise_shared_rows(const struct tp_thread_pool *pool, struct tp_writer *out)
{
    struct tp_map mixed = {0}; /* the names of processes that have shared a row with another */
    bool has_shared = false;

    for (size_t i = 0; i < pool->rows.count; i++) {
        const struct tp_thread *thread = &pool->rows.items[i].thread;

        if (thread->shared && thread->pid == 0)
            tp_map_set(&mixed, (uintptr_t)thread->process, true);
    }
    for (size_t i = 0; i < pool->rows.count; i++) {
        struct tp_thread thread = pool->rows.items[i].thread;

        /* With its pid, such a row would pass for the whole of its process. */
        if (!pool->rows.items[i].keeps_pid && tp_map_get(&mixed, (uintptr_t)thread.process)) {
            thread.shared = true;
            thread.pid = 0;
        }
        if (thread.shared)
            tp_put_thread(out, &thread);
        has_shared |= thread.shared;
    }
    tp_map_deinit(&mixed);
    return has_shared;
}

void tp_thread_pool_deinit(struct tp_thread_pool *pool)
{
    tp_interner_deinit(&pool->lists);
    free(pool->first_free.items);
    free(pool->rows.items);
}
