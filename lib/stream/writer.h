/* Writes one stream. Rows gather in a table for each kind; when any is full, all go out together:
 * strings, notes that refer to nothing, definitions, other notes, state, events. So a row may
 * refer to anything put before it.
 *
 * Putting a row cannot fail. The channel remembers a failed write, and the tool's loop sees it.
 * Under TP_ORDER_GLOBAL, put a state row before the events that have its time or a later one. */
#ifndef TP_STREAM_WRITER_H
#define TP_STREAM_WRITER_H

#include "stream/channel.h"
#include "stream/header.h"
#include "stream/table.h"
#include "stream/tails.h"

struct tp_writer {
    struct tp_table tables[TP_KIND_COUNT];
    TP_VEC(struct tp_table *) unknown_tables;
    struct tp_channel *channel;
    uint32_t id;
    struct tp_interner strings;
    size_t strings_written;
    struct tp_arena arena;
    tp_tails_room tails_room;
    struct tp_repeats repeats;
};

/* Takes a stream id and writes the header. */
struct tp_writer *tp_writer_open(struct tp_channel *channel, const struct tp_header *header);

/* Writes the end record and frees the writer. `failure` is NULL for a good end, or says why not. */
void tp_writer_close(struct tp_writer *out, const struct tp_loss_counters *counters,
                     const char *failure);

/* Fails if a string so far is one that readers refuse. Call it before a good end. */
TP_MUST_USE bool tp_writer_check_names(const struct tp_writer *out, struct tp_error *err);

/* Ends the current batches. Call it only at points that depend on the content, not on how reads
 * split the input, so that the output is reproducible. */
void tp_writer_flush(struct tp_writer *out);

/* Tells whether batches take too much memory. A kind's first row allocates a whole batch, which
 * adds up over very many streams or kinds. While this is true a flush frees the batches, so a
 * caller whose input decides how many streams or kinds there are must flush after each row. */
bool tp_writer_is_crowded(const struct tp_writer *out);

/* Returns the table for a kind of any name, with at least the columns of `schema`; or NULL with
 * *err set, if they clash with columns that it has. */
struct tp_table *tp_writer_table(struct tp_writer *out, const struct tp_schema *schema,
                                 struct tp_error *err);

/* Returns the index of a column in a table that is in use, adding it if need be; or -1. */
int tp_writer_column(struct tp_writer *out, struct tp_table *table,
                     const struct tp_column_type *type, struct tp_error *err);

/* Writes a batch whose body is already encoded, and uses no string ids. */
void tp_writer_put_encoded(struct tp_writer *out, struct tp_table *table, struct tp_cursor body);

/* The same for an unpacked body, with `lists` in place of one of its columns. */
void tp_writer_put_amended(struct tp_writer *out, struct tp_table *table,
                           const struct msgpack_object *body, size_t column,
                           const struct tp_tails *lists);

void tp_writer_make_room(struct tp_writer *out, struct tp_table *table);

static inline struct tp_new_row tp_add_row_to(struct tp_writer *out, struct tp_table *table)
{
    if (TP_UNLIKELY(table->rows >= table->room))
        tp_writer_make_room(out, table);
    return (struct tp_new_row){.table = table, .cells = table->cells + table->rows++};
}

static inline struct tp_new_row tp_add_row(struct tp_writer *out, enum tp_kind kind)
{
    return tp_add_row_to(out, &out->tables[kind]);
}

/* Gives the definition just added the next id, and returns it. */
static inline uint32_t tp_define_last_row(struct tp_writer *out, enum tp_kind kind)
{
    return tp_table_define_last(&out->tables[kind]);
}

/* The same, unless an equal row was interned before: then drops this one and returns that id. */
static inline uint32_t tp_intern_last_row(struct tp_writer *out, enum tp_kind kind)
{
    return tp_table_intern_last(&out->tables[kind]);
}

#endif
