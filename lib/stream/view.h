/* A view flattens a row and the definitions that it refers to into one list of values. A kind
 * declares its views in schemas/, so JSON lines and SQLite need no code for that kind. */
#ifndef TP_STREAM_VIEW_H
#define TP_STREAM_VIEW_H

#include "stream/batch.h"

struct tp_view_key {
    const char *name;
    enum tp_kind kind; /* the row's own, or that of a definition which it leads to */
    size_t column;
    bool is_hidden;   /* record-load uses it, but record-dump does not print it */
    bool is_required; /* by record-load, unless an id makes it needless */
    int64_t addend;   /* record-load adds this to its value */
};

union tp_value {
    uint64_t number;
    const char *text;
};

struct tp_view {
    const char *name; /* the kind that JSON lines show, or an SQL statement that inserts one row */
    const struct tp_view_key *keys;
    size_t key_count;
    uint64_t keeps; /* the definitions that `read` looks up */
    int list;       /* the view has a row for each item in this column; or TP_ABSENT */

    /* These are indexes of keys, or TP_ABSENT. A marker row passes its nonzero `carried` value on
     * to the next item that has the same value of `carried_within`. */
    int carried, carried_within;

    /* Sets one value for each key. `item` is one of the row's list, or 0. */
    void (*read)(const struct tp_batch *batch, size_t row, uint32_t item, union tp_value *values);
};

/* Each may be NULL. */
struct tp_views {
    const struct tp_view *added; /* the keys that JSON lines add to a row */
    const struct tp_view *items; /* what they show in place of a row that is not a marker */
    const struct tp_view *sql;
};

extern const struct tp_views tp_views[TP_KIND_COUNT + 1];

static inline const struct tp_column_type *tp_type_of_key(const struct tp_view_key *key)
{
    return &tp_schemas[key->kind].columns[key->column];
}

static inline bool tp_is_marker(const struct tp_batch *batch, size_t row)
{
    int column = tp_traits[batch->schema->kind].marker;

    return column != TP_ABSENT && tp_number_at(batch, (size_t)column, row) != 0;
}

#endif
