/* Every stage keeps each `thread` row, and sinks keep sums for it. So that a recording of very many
 * short threads takes bounded memory, a new thread can take over the row of one that had the same
 * thread and process names and has exited. At the end, that row is marked `shared`.
 *
 * Later stages follow a thread's state by its first row, so no two live threads share that. The
 * rows of its later names come with it, since they point back to it. */
#ifndef TP_SOURCES_COMMON_THREAD_POOL_H
#define TP_SOURCES_COMMON_THREAD_POOL_H

#include "stream/records.h"

/* Zeroed is empty. A row's number is its index in `rows`, plus 1. */
struct tp_thread_pool {
    struct tp_interner lists;    /* numbers each list of rows that can stand in for each other */
    TP_VEC(uint32_t) first_free; /* by list: a row's number, or 0 */
    TP_VEC(struct tp_pooled_row) rows;
};

/* Returns the id of a row like `thread`, which it writes if it is new. Names are compared by
 * address. With `keeps_pid`, only threads of the same process share the row.
 *
 * A thread's first row is its own until it gives back the number that is put in *held. `held` is
 * NULL for the rows of later names, and for a thread that has ended and so has no state. */
uint32_t tp_take_pooled_row(struct tp_thread_pool *pool, struct tp_writer *out,
                            struct tp_thread thread, bool keeps_pid, uint32_t *held);
void tp_return_pooled_row(struct tp_thread_pool *pool, uint32_t held);

/* Call this at the stream's end. Returns whether any row was shared. */
bool tp_revise_shared_rows(const struct tp_thread_pool *pool, struct tp_writer *out);

void tp_thread_pool_deinit(struct tp_thread_pool *pool);

#endif
