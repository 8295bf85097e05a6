#include "filters/jit/backlog.h"

#include "base/memory.h"

static void *own_array(struct tp_waiting_batch *waiting, size_t count, size_t item_size)
{
    waiting->size += count * item_size;
    return waiting->copies[waiting->copy_count++] = tp_alloc(count + 1, item_size);
}

static void *own_copy(struct tp_waiting_batch *waiting, const void *items, size_t first, size_t end,
                      size_t item_size)
{
    void *copy = own_array(waiting, end - first, item_size);

    if (end > first)
        memcpy(copy, (const char *)items + first * item_size, (end - first) * item_size);
    return copy;
}

static struct tp_column copy_texts(struct tp_waiting_batch *waiting, struct tp_column column)
{
    size_t rows = waiting->batch.count;
    uint64_t *cells = own_array(waiting, rows, sizeof *cells);
    const char **texts = own_array(waiting, rows, sizeof *texts);

    for (size_t row = 0; row < rows; row++) {
        cells[row] = row;
        texts[row] = column.texts[column.cells[row]];
    }
    return (struct tp_column){.cells = cells, .texts = texts};
}

static struct tp_column copy_lists(struct tp_waiting_batch *waiting, struct tp_column column,
                                   enum tp_shape shape)
{
    size_t rows = waiting->batch.count;
    size_t first = column.cells[0];
    size_t end = column.cells[rows];
    uint64_t *cells = own_array(waiting, rows + 1, sizeof *cells);
    struct tp_column copy = {.cells = cells};

    for (size_t row = 0; row <= rows; row++)
        cells[row] = column.cells[row] - first;
    if (shape == TP_SHAPE_NUMBERS)
        copy.numbers = own_copy(waiting, column.numbers, first, end, sizeof *column.numbers);
    else if (shape == TP_SHAPE_TEXTS)
        copy.texts = own_copy(waiting, column.texts, first, end, sizeof *column.texts);
    else
        copy.bytes = own_copy(waiting, column.bytes, first, end, 1);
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
    for (size_t i = 0; i < batch->schema->column_count; i++) {
        enum tp_shape shape = batch->schema->columns[i].shape;
        struct tp_column column = batch->columns[i];

        column.cells += first_row;
        if (shape == TP_SHAPE_NUMBER)
            copy->columns[i].cells =
                own_copy(waiting, column.cells, 0, copy->count, sizeof *column.cells);
        else if (shape == TP_SHAPE_TEXT)
            copy->columns[i] = copy_texts(waiting, column);
        else
            copy->columns[i] = copy_lists(waiting, column, shape);
    }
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
    for (size_t i = 0; i < waiting->copy_count; i++)
        free(waiting->copies[i]);
    free(waiting);
}

void tp_backlog_deinit(struct tp_backlog *backlog)
{
    while (backlog->oldest != NULL)
        tp_backlog_drop_oldest(backlog);
}
