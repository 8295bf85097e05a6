/* Copies of batches that cannot be handled yet, in the order that they came. */
#ifndef TP_STREAM_BACKLOG_H
#define TP_STREAM_BACKLOG_H

#include "base/arena.h"
#include "stream/batch.h"

struct tp_waiting_batch {
    struct tp_waiting_batch *newer;
    size_t next_row;
    size_t size;
    struct tp_schema schema; /* as it was: the stream may declare more columns meanwhile */
    struct tp_batch batch;
    struct tp_arena arena;
};

/* Zeroed is empty. */
struct tp_backlog {
    struct tp_waiting_batch *oldest;
    struct tp_waiting_batch *newest;
    size_t size; /* bytes */
};

/* Adds the rows from `first_row` on. */
void tp_backlog_add(struct tp_backlog *backlog, const struct tp_batch *batch, size_t first_row);
void tp_backlog_drop_oldest(struct tp_backlog *backlog);
void tp_backlog_deinit(struct tp_backlog *backlog);

#endif
