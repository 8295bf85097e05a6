#include "sources/common/thread_pool.h"

struct tp_pooled_row {
    struct tp_thread thread; /* as it will be revised at the end */
    uint32_t list;
    uint32_t next_free;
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
                            struct tp_thread thread, uint32_t *held)
{
    const uintptr_t key[] = {(uintptr_t)thread.name, (uintptr_t)thread.process, thread.is_main,
                             thread.previous, held != NULL};
    uint32_t list = tp_intern(&pool->lists, key, sizeof key) - 1;

    TP_EXTEND(&pool->first_free, (size_t)list + 1);

    uint32_t *first_free = &pool->first_free.items[list];

    if (*first_free == 0) {
        thread.id = tp_define_thread(out, &thread);
        TP_PUSH(&pool->rows, (struct tp_pooled_row){.thread = thread, .list = list});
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
    bool has_shared = false;

    for (size_t i = 0; i < pool->rows.count; i++) {
        if (pool->rows.items[i].thread.shared) {
            tp_put_thread(out, &pool->rows.items[i].thread);
            has_shared = true;
        }
    }
    return has_shared;
}

void tp_thread_pool_deinit(struct tp_thread_pool *pool)
{
    tp_interner_deinit(&pool->lists);
    free(pool->first_free.items);
    free(pool->rows.items);
}
