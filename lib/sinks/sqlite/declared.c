/* The tables that a kind fills through the `sql` view of its schema. */
#include "sinks/sqlite/export.h"
#include "stream/view.h"

static struct tp_sql_value value_of(struct tp_sql_input *input, const struct tp_view_key *key,
                                    union tp_value value)
{
    const struct tp_column_type *type = tp_type_of_key(key);
    bool is_own_id = tp_schemas[key->kind].role == TP_ROLE_DEFINITION && key->column == 0;

    if (is_own_id || tp_traits[key->kind].set_id == (int)key->column)
        return tp_sql_reference(input, key->kind, (uint32_t)value.number);
    switch (type->base) {
    case TP_TYPE_REF:
        return type->target == TP_KIND_THREAD
                   ? tp_sql_utid(input, (uint32_t)value.number)
                   : tp_sql_reference(input, type->target, (uint32_t)value.number);
    case TP_TYPE_TIME:
        return tp_sql_time_if_known(input, (int64_t)value.number);
    case TP_TYPE_ENUM:
        return tp_sql_enum(key->kind, key->column, value.number);
    case TP_TYPE_STRING:
        return tp_sql_text(value.text);
    default:
        return tp_sql_integer(value.number);
    }
}

static void carry(struct tp_sql_input *input, const struct tp_view *view, bool is_marker,
                  union tp_value *values)
{
    uint64_t *carried = &values[view->carried].number;
    uint64_t group =
        tp_pair(view->keys[view->carried].kind, (uint32_t)values[view->carried_within].number);

    if (is_marker && *carried != 0)
        tp_map_set(&input->carried, group, *carried);
    else if (!is_marker && (*carried = tp_map_get(&input->carried, group)) != 0)
        tp_map_set(&input->carried, group, 0);
}

static void add_item(struct tp_sql_input *input, const struct tp_batch *batch, size_t row,
                     uint32_t item)
{
    const struct tp_view *view = tp_views[batch->schema->kind].sql;
    bool is_marker = view->list != TP_ABSENT && tp_is_marker(batch, row);
    union tp_value values[TP_MAX_COLUMNS];
    struct tp_sql_value parameters[1 + TP_MAX_COLUMNS];

    view->read(batch, row, item, values);
    if (view->carried != TP_ABSENT)
        carry(input, view, is_marker, values);
    if (is_marker)
        return;
    parameters[0] = input->id;
    for (size_t i = 0; i < view->key_count; i++)
        parameters[1 + i] = value_of(input, &view->keys[i], values[i]);
    tp_database_insert(input->database, view->name, parameters, 1 + view->key_count);
}

void tp_sql_add_declared(struct tp_sql_input *input, const struct tp_batch *batch, size_t row)
{
    int list = tp_views[batch->schema->kind].sql->list;

    if (list == TP_ABSENT || tp_is_marker(batch, row)) {
        add_item(input, batch, row, 0);
        return;
    }

    struct tp_numbers items = tp_numbers_at(batch, (size_t)list, row);

    for (size_t i = 0; i < items.count; i++)
        add_item(input, batch, row, (uint32_t)items.items[i]);
}
