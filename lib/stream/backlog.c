#include "stream/backlog.h"

#include "base/memory.h"

static void *copy_items(struct tp_waiting_batch *waiting, const void *items, size_t first,
                        size_t end, size_t item_size)
{
    size_t size = (end - first) * item_size;

    waiting->size += size;
    return tp_arena_copy(&waiting->arena, (const char *)items + first * item_size, size);
}

static struct tp_column copy_column(struct tp_waiting_batch *waiting, struct tp_column column,
                                    const struct tp_column_type *type, size_t first_row)
{
    size_t rows = waiting->batch.count;
    size_t cell_count = rows + tp_is_list(type);
    uint64_t *cells =
        copy_items(waiting, column.cells, first_row, first_row + cell_count, sizeof *cells);
    struct tp_column copy = {.cells = cells};

    if (type->shape == TP_SHAPE_NUMBER)
        return copy;

    /* The cells of any other column are rising indexes into its items. */
    size_t first = cells[0];
    size_t end = tp_is_list(type) ? cells[rows] : cells[rows - 1] + 1;

    for (size_t i = 0; i < cell_count; i++)
        cells[i] -= first;
    if (type->shape == TP_SHAPE_NUMBERS)
        copy.numbers = copy_items(waiting, column.numbers, first, end, sizeof *column.numbers);
    else if (type->shape == TP_SHAPE_BYTES)
        copy.bytes = copy_items(waiting, column.bytes, first, end, 1);
    else
        copy.texts = copy_items(waiting, column.texts, first, end, sizeof *column.texts);
    return copy;
}

void tp_backlog_add(struct tp_backlog *backlog, const struct tp_batch *batch, size_t first_row)
{
    struct tp_waiting_batch *waiting = TP_NEW(struct tp_waiting_batch);
    struct tp_batch *copy = &waiting->batch;

    waiting->size = sizeof *waiting;
    waiting->schema = *batch->schema;
    copy->stream = batch->stream;
    copy->schema = &waiting->schema;
    copy->count = batch->count - first_row;
    for (size_t i = 0; i < batch->schema->column_count; i++)
        copy->columns[i] =
            copy_column(waiting, batch->columns[i], &batch->schema->columns[i], first_row);
    if (backlog->oldest == NULL)
        backlog->oldest = waiting;
    else
        backlog->newest->newer = waiting;
    backlog->newest = waiting;
    backlog->size += waiting->size;
}

void tp_backlog_drop_oldest(struct tp_backlog *backlog)
{
    struct tp_waiting_batch *waiting = backlog->oldest;

    backlog->oldest = waiting->newer;
    backlog->size -= waiting->size;
    tp_arena_deinit(&waiting->arena);
    free(waiting);
}

void tp_backlog_deinit(struct tp_backlog *backlog)
{
    while (backlog->oldest != NULL)
        tp_backlog_drop_oldest(backlog);
}
