/* Rows of one kind as a tool reads them. Most code uses tp_KIND_at() from stream/records.h. */
#ifndef TP_STREAM_BATCH_H
#define TP_STREAM_BATCH_H

#include "base/cursor.h"
#include "base/limits.h"
#include "stream/schema.h"

struct tp_numbers {
    const uint64_t *items;
    size_t count;
};

struct tp_texts {
    const char *const *items;
    size_t count;
};

struct tp_bytes {
    const uint8_t *items;
    size_t count;
};

/* Lists of numbers for consecutive rows, one after another in `items`. */
struct tp_lists {
    const uint64_t *lengths;
    size_t rows;
    struct tp_numbers items;
};

struct tp_column {
    /* For a number, each row's value; for a text, its index in `texts`, which never falls from
     * one row to the next. For a list, row r has the items from cells[r] up to cells[r + 1]. */
    const uint64_t *cells;
    const uint64_t *numbers;
    const char *const *texts;
    const uint8_t *bytes;

    /* By row, if the lists came with shared tails, and else NULL. See tp_tail_at(). */
    const uint64_t *shared_lengths;
    const uint64_t *distances;
};

/* A row's list ends with the same `length` items as that of `row`. */
struct tp_tail {
    size_t row;
    size_t length;
};

/* The reader has checked it: every reference is 0 or a defined id, every enum is in range, and no
 * text is NULL. Two lists of one row may still differ in length.
 *
 * Texts last as long as the stream. All else is good until the handler returns. */
struct tp_batch {
    struct tp_stream *stream;
    const struct tp_schema *schema;
    size_t count;
    struct tp_cursor encoded; /* the body as it came, if this is a whole record; else empty */
    const struct msgpack_object *body; /* the same unpacked, unless that is empty */
    struct tp_column columns[TP_MAX_COLUMNS];
};

static inline uint64_t tp_number_at(const struct tp_batch *batch, size_t column, size_t row)
{
    return batch->columns[column].cells[row];
}

static inline const char *tp_text_at(const struct tp_batch *batch, size_t column, size_t row)
{
    return batch->columns[column].texts[tp_number_at(batch, column, row)];
}

static inline size_t tp_list_size_at(const struct tp_batch *batch, size_t column, size_t row)
{
    return tp_number_at(batch, column, row + 1) - tp_number_at(batch, column, row);
}

/* Returns the tail that the writer found in an earlier row of the batch, or an empty one. */
static inline struct tp_tail tp_tail_at(const struct tp_batch *batch, size_t column, size_t row)
{
    const struct tp_column *lists = &batch->columns[column];

    if (lists->distances == NULL || lists->distances[row] > row)
        return (struct tp_tail){.row = row};
    return (struct tp_tail){row - lists->distances[row], lists->shared_lengths[row]};
}

static inline struct tp_numbers tp_numbers_at(const struct tp_batch *batch, size_t column,
                                              size_t row)
{
    return (struct tp_numbers){batch->columns[column].numbers + tp_number_at(batch, column, row),
                               tp_list_size_at(batch, column, row)};
}

static inline struct tp_texts tp_texts_at(const struct tp_batch *batch, size_t column, size_t row)
{
    return (struct tp_texts){batch->columns[column].texts + tp_number_at(batch, column, row),
                             tp_list_size_at(batch, column, row)};
}

static inline struct tp_bytes tp_bytes_at(const struct tp_batch *batch, size_t column, size_t row)
{
    return (struct tp_bytes){batch->columns[column].bytes + tp_number_at(batch, column, row),
                             tp_list_size_at(batch, column, row)};
}

#endif
