/* Writes a JSON object of any kind as a row, by the kind's schema. */
#include <ctype.h>
#include <inttypes.h>
#include <strings.h>

#include "base/text.h"
#include "sources/jsonl/loader.h"
#include "stream/record.h"

static const struct tp_cause undeclared_kind = {
    .name = "undeclared_kind",
    .severity = TP_WARNING,
    .message = "{#kind} {is|are} neither built in nor declared, such as {detail}. The rows pass on "
               "unchanged. Check the spelling, or add a schema row.",
};

static bool parse_digits(const char *text, uint64_t *value)
{
    bool negative = text[0] == '-';
    const char *digits = text + negative;

    if (!tp_parse_u64(digits, strncasecmp(digits, "0x", 2) == 0 ? 16 : 10, value))
        return false;
    if (negative)
        *value = -*value;
    return true;
}

static bool to_number(const struct tp_json *json, uint64_t *value)
{
    if (tp_json_is(json, TP_JSON_STRING))
        return parse_digits(tp_json_string(json), value);
    if (tp_json_is(json, TP_JSON_REAL)) { /* jq writes large integers as 1e+17 */
        double real = json->real;
        bool in_range = real > -0x1p63 && real < 0x1p63;

        *value = in_range ? (uint64_t)(int64_t)real : 0;
        return in_range && (double)(int64_t)real == real;
    }
    *value = (uint64_t)tp_json_integer(json);
    return tp_json_is(json, TP_JSON_INTEGER) || tp_json_is(json, TP_JSON_BOOL);
}

static struct tp_json *member(const struct tp_json *object, const char *key)
{
    struct tp_json *json = tp_json_get(object, key);

    return tp_json_is(json, TP_JSON_NULL) ? NULL : json;
}

bool tp_json_number(const struct tp_json *object, const char *key, uint64_t *value,
                    struct tp_error *err)
{
    const struct tp_json *json = member(object, key);

    return json == NULL || to_number(json, value) || tp_fail(err, "%s is not a whole number", key);
}

const char *tp_json_text(const struct tp_json *object, const char *key)
{
    const char *text = tp_json_string(tp_json_get(object, key));

    return text != NULL ? text : "";
}

uint32_t tp_loaded_id(const struct tp_loader *loader, enum tp_kind kind,
                      const struct tp_json *object, const char *key)
{
    const struct tp_json *json = member(object, key);
    uint64_t id;

    return json != NULL && to_number(json, &id) ? (uint32_t)tp_map_get(&loader->ids[kind], id) : 0;
}

static bool to_enum(const struct tp_column_type *type, const struct tp_json *json, uint64_t *value,
                    struct tp_error *err)
{
    for (*value = 0; tp_json_is(json, TP_JSON_STRING) && *value < type->value_count; ++*value) {
        size_t size;
        const char *name = tp_enum_name(type, *value, &size);

        if (size == strlen(json->text) && strncasecmp(name, tp_json_string(json), size) == 0)
            return true;
    }
    return tp_fail(err, "%s must be one of %s", type->name, type->notation + strlen("enum"));
}

bool tp_json_cell(const struct tp_loader *loader, const struct tp_column_type *type,
                  const struct tp_json *json, uint64_t *value, struct tp_error *err)
{
    if (type->base == TP_TYPE_ENUM)
        return to_enum(type, json, value, err);
    if (!to_number(json, value))
        return tp_fail(err, "%s is not a whole number", type->name);
    if ((type->base == TP_TYPE_U32 && *value > UINT32_MAX) ||
        (type->base == TP_TYPE_I32 && (int64_t)*value != (int32_t)*value))
        return tp_fail(err, "%s does not fit its type, %s", type->name, type->notation);
    if (type->base != TP_TYPE_REF || *value == 0)
        return true;

    uint64_t id = *value;
    *value = tp_map_get(&loader->ids[type->target], id);
    return *value != 0 || tp_fail(err, "%s is %" PRIu64 ", but no earlier %s row has that id",
                                  type->name, id, tp_schemas[type->target].name);
}

static bool decode_hex(const char *digits, struct tp_buffer *bytes)
{
    for (; isxdigit((unsigned char)digits[0]) && isxdigit((unsigned char)digits[1]); digits += 2)
        tp_append_byte(bytes, (uint8_t)strtoul((char[]){digits[0], digits[1], '\0'}, NULL, 16));
    return digits[0] == '\0';
}

/* Gathers a list's items in loader->list. */
static bool to_list(struct tp_loader *loader, const struct tp_column_type *type,
                    const struct tp_json *json, struct tp_error *err)
{
    if (type->shape == TP_SHAPE_BYTES)
        return (tp_json_is(json, TP_JSON_STRING) &&
                decode_hex(tp_json_string(json), &loader->list)) ||
               tp_fail(err, "%s is not a string of hex bytes", type->name);
    if (!tp_json_is(json, TP_JSON_ARRAY))
        return tp_fail(err, "%s is not a list", type->name);

    for (size_t i = 0; i < tp_json_length(json); i++) {
        const struct tp_json *item = &json->items[i];
        const char *text = tp_json_string(item);
        uint64_t number;

        if (type->shape == TP_SHAPE_TEXTS && text == NULL)
            return tp_fail(err, "%s is not a list of strings", type->name);
        if (type->shape == TP_SHAPE_TEXTS)
            tp_append(&loader->list, &text, sizeof text);
        else if (tp_json_cell(loader, type, item, &number, err))
            tp_append(&loader->list, &number, sizeof number);
        else
            return false;
    }
    return true;
}

/* Sets the cell even when it fails, so that the row stays whole. */
static bool set_cell(struct tp_loader *loader, struct tp_new_row added, size_t column,
                     const struct tp_json *json, struct tp_error *err)
{
    const struct tp_column_type *type = &added.table->schema->columns[column];
    uint64_t number = 0;

    tp_set_number(added, column, 0);
    if (json == NULL)
        return true;
    if (type->shape == TP_SHAPE_TEXT) {
        tp_set_text(added, column, tp_json_string(json));
        return tp_json_is(json, TP_JSON_STRING) || tp_fail(err, "%s is not a string", type->name);
    }
    if (type->shape == TP_SHAPE_NUMBER) {
        if (!tp_json_cell(loader, type, json, &number, err))
            return false;
        tp_set_number(added, column, number);
        return true;
    }

    loader->list.size = 0;
    if (!to_list(loader, type, json, err))
        return false;

    const void *items = loader->list.bytes;
    if (type->shape == TP_SHAPE_BYTES)
        tp_set_bytes(added, column, (struct tp_bytes){items, loader->list.size});
    else if (type->shape == TP_SHAPE_TEXTS)
        tp_set_texts(added, column, (struct tp_texts){items, tp_json_length(json)});
    else
        tp_set_numbers(added, column, (struct tp_numbers){items, tp_json_length(json)});
    return true;
}

static struct tp_table *table_named(struct tp_loader *loader, const char *kind,
                                    struct tp_error *err)
{
    static const char *const reserved[] = {
        "", TP_RECORD_HEADER, TP_RECORD_STRINGS, TP_RECORD_SCHEMA, TP_RECORD_END, "header"};

    for (size_t i = 0; i < TP_COUNT_OF(reserved); i++) {
        if (tp_equal(kind, reserved[i])) {
            tp_error_set(err, "a row needs a kind, and \"%s\" cannot be one", kind);
            return NULL;
        }
    }
    if (tp_intern(&loader->kind_names, kind, strlen(kind)) > TP_MAX_KINDS) {
        tp_error_set(err, "there are more than the limit of %d kinds", TP_MAX_KINDS);
        return NULL;
    }
    return tp_writer_table(loader->out,
                           &(struct tp_schema){.name = kind, .kind = tp_kind_named(kind)}, err);
}

static bool declare(struct tp_loader *loader, struct tp_table *table, const char *name,
                    const char *notation, struct tp_error *err)
{
    const struct tp_column_type type = {.name = name, .notation = notation};

    return tp_writer_column(loader->out, table, &type, err) >= 0;
}

bool tp_load_schema(struct tp_loader *loader, struct tp_json *object, struct tp_error *err)
{
    struct tp_table *table = table_named(loader, tp_json_text(object, "name"), err);
    struct tp_json *columns = tp_json_get(object, "columns");

    if (table == NULL)
        return false;
    for (size_t i = 0; tp_json_is(columns, TP_JSON_OBJECT) && i < columns->count; i++) {
        const struct tp_json *column = &columns->items[i];

        if (!declare(loader, table, column->key,
                     tp_json_is(column, TP_JSON_STRING) ? column->text : "", err))
            return false;
    }
    return true;
}

/* Returns the type of a value that no schema row has declared, or NULL if it shows none yet. */
static const char *type_shown_by(const struct tp_json *json)
{
    if (tp_json_is(json, TP_JSON_NULL) ||
        (tp_json_is(json, TP_JSON_ARRAY) && tp_json_length(json) == 0))
        return NULL;
    if (tp_json_is(json, TP_JSON_ARRAY))
        return tp_json_is(&json->items[0], TP_JSON_STRING) ? "string[]" : "i64[]";
    if (tp_json_is(json, TP_JSON_STRING))
        return "string";
    return tp_json_is(json, TP_JSON_BOOL) ? "bool" : "i64";
}

static bool declare_new_keys(struct tp_loader *loader, struct tp_table *table,
                             struct tp_json *object, struct tp_error *err)
{
    for (size_t i = 0; i < object->count; i++) {
        const struct tp_json *json = &object->items[i];
        const char *key = json->key;
        bool is_column = !tp_equal(key, "kind") && !tp_equal(key, "stream");

        if (is_column && tp_column_named(table->schema, key) < 0 && type_shown_by(json) != NULL &&
            !declare(loader, table, key, type_shown_by(json), err))
            return false;
    }
    return true;
}

/* Keeps rows of different kinds in the order of their lines. */
static void turn_to(struct tp_loader *loader, const struct tp_table *table)
{
    const struct tp_table *latest = loader->latest_table;

    /* A writer sends the built-in kinds in a fixed order, and then the others. */
    if (latest != NULL && latest != table &&
        (table->schema == NULL || table->schema->kind <= latest->schema->kind))
        tp_writer_flush(loader->out);
    loader->latest_table = table;
}

static void number_definition(struct tp_loader *loader, struct tp_table *table)
{
    struct tp_map *ids = &loader->ids[table->schema->kind];
    uint64_t *cell = tp_last_cell(table, 0);
    uint64_t given = *cell != 0 ? *cell : ids->count + 1;
    uint64_t earlier = tp_map_get(ids, given);

    if (earlier != 0 && *cell == 0) /* it has no id, and another row has the one that is next */
        tp_table_define_last(table);
    else if (earlier != 0 && table->schema->revisable)
        *cell = earlier;
    else
        tp_map_set(ids, given, tp_table_define_last(table));
}

/* A row may refer only to earlier rows of its kind, which a revision can violate. This clears
 * such a reference, and fails. */
static bool check_own_references(struct tp_table *table, struct tp_error *err)
{
    const struct tp_schema *schema = table->schema;
    uint64_t *id = tp_last_cell(table, 0);
    bool ok = true;

    for (size_t column = 1; column < schema->column_count; column++) {
        const struct tp_column_type *type = &schema->columns[column];
        uint64_t *cell = tp_last_cell(table, column);

        if (type->base == TP_TYPE_REF && type->target == schema->kind && !tp_is_list(type) &&
            *cell >= *id) {
            *cell = 0;
            ok = tp_fail(err, "%s must be an earlier %s than this one", type->name, schema->name);
        }
    }
    return ok;
}

bool tp_load_row(struct tp_loader *loader, const char *kind, struct tp_json *object,
                 struct tp_error *err)
{
    struct tp_json_row row = {.object = object};

    if (!tp_apply_load_view(loader, &kind, &row, err))
        return false;
    if (row.done)
        return true;

    struct tp_table *table = table_named(loader, kind, err);
    if (table == NULL)
        return false;
    if (table->schema->column_count == 0) /* more likely mistyped than meant */
        tp_lose_because(loader->losses, &undeclared_kind, 1, "%s", kind);
    if (!declare_new_keys(loader, table, object, err))
        return false;
    turn_to(loader, table);

    const struct tp_schema *schema = table->schema;
    struct tp_new_row added = tp_add_row_to(loader->out, table);
    bool ok = true;

    for (size_t column = 0; column < schema->column_count; column++) {
        const struct tp_json *json = ok ? member(object, schema->columns[column].name) : NULL;

        if (row.is_preset[column] && tp_is_list(&schema->columns[column]))
            tp_set_numbers(added, column, (struct tp_numbers){&row.presets[column], 1});
        else if (row.is_preset[column])
            tp_set_number(added, column, row.presets[column]);
        else
            ok &= set_cell(loader, added, column, json, err);
    }
    if (schema->role != TP_ROLE_DEFINITION)
        return ok;
    number_definition(loader, table);
    return check_own_references(table, err) && ok;
}

void tp_loader_deinit(struct tp_loader *loader)
{
    for (size_t kind = 0; kind < TP_KIND_COUNT; kind++)
        tp_map_deinit(&loader->ids[kind]);
    tp_interner_deinit(&loader->kind_names);
    tp_buffer_deinit(&loader->list);
    tp_interner_deinit(&loader->names);
    free(loader->named_ids.items);
    tp_threads_deinit(&loader->threads);
    tp_map_deinit(&loader->incomplete_events);
    free(loader->loose_slices.items);
}
