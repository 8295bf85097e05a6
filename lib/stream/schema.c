#include "stream/schema.h"

#include "base/limits.h"
#include "base/text.h"

#define LIST_SUFFIX "[]"

static const char *const type_names[] = {
    [TP_TYPE_U32] = "u32",   [TP_TYPE_I32] = "i32",       [TP_TYPE_U64] = "u64",
    [TP_TYPE_I64] = "i64",   [TP_TYPE_TIME] = "time",     [TP_TYPE_ADDRESS] = "address",
    [TP_TYPE_BOOL] = "bool", [TP_TYPE_STRING] = "string", [TP_TYPE_BYTES] = "bytes",
    [TP_TYPE_ENUM] = "enum", [TP_TYPE_REF] = "ref",
};

enum tp_kind tp_kind_named(const char *name)
{
    for (enum tp_kind kind = 0; kind < TP_KIND_COUNT; kind++) {
        if (tp_equal(tp_schemas[kind].name, name))
            return kind;
    }
    return TP_KIND_UNKNOWN;
}

int tp_column_named(const struct tp_schema *schema, const char *name)
{
    for (size_t i = 0; i < schema->column_count; i++) {
        if (tp_equal(schema->columns[i].name, name))
            return (int)i;
    }
    return -1;
}

struct tp_schema *tp_schema_create(struct tp_arena *arena, const char *name)
{
    struct tp_schema *schema = tp_arena_alloc(arena, sizeof *schema);
    struct tp_column_type *columns = tp_arena_alloc(arena, TP_MAX_COLUMNS * sizeof *columns);
    enum tp_kind kind = tp_kind_named(name);

    if (kind != TP_KIND_UNKNOWN) {
        *schema = tp_schemas[kind];
        memcpy(columns, schema->columns, schema->column_count * sizeof *columns);
    } else {
        *schema = (struct tp_schema){
            .name = tp_arena_strdup(arena, name), .kind = kind, .role = TP_ROLE_NOTE};
    }
    schema->columns = columns;
    return schema;
}

/* `argument` is what stands between the brackets of enum(...) or ref(...), or NULL. */
static bool parse_argument(struct tp_column_type *type, const char *argument)
{
    if (type->base != TP_TYPE_ENUM && type->base != TP_TYPE_REF)
        return argument == NULL;
    if (argument == NULL)
        return false;

    if (type->base == TP_TYPE_ENUM) {
        type->value_count = 1;
        for (const char *at = argument; *at != '\0'; at++)
            type->value_count += *at == ',';
        return true;
    }
    type->target = tp_kind_named(argument);
    if (type->target == TP_KIND_UNKNOWN) {
        type->base = TP_TYPE_U32; /* nothing here can renumber that kind, so it is a plain number */
        return true;
    }
    return tp_schemas[type->target].role == TP_ROLE_DEFINITION;
}

/* Fills in *type from `notation`, which it cuts up. */
static bool parse_notation(struct tp_column_type *type, char *notation)
{
    bool is_list = tp_ends_with(notation, LIST_SUFFIX);

    if (is_list)
        notation[strlen(notation) - strlen(LIST_SUFFIX)] = '\0';

    char *argument = strchr(notation, '(');
    if (argument != NULL) {
        if (!tp_ends_with(argument, ")"))
            return false;
        argument[strlen(argument) - 1] = '\0';
        *argument++ = '\0';
    }

    size_t base = 0;
    while (base < TP_COUNT_OF(type_names) && !tp_equal(type_names[base], notation))
        base++;
    if (base == TP_COUNT_OF(type_names) || (base == TP_TYPE_BYTES && is_list))
        return false;

    type->base = (enum tp_type)base;
    if (base == TP_TYPE_BYTES)
        type->shape = TP_SHAPE_BYTES;
    else if (base == TP_TYPE_STRING)
        type->shape = is_list ? TP_SHAPE_TEXTS : TP_SHAPE_TEXT;
    else
        type->shape = is_list ? TP_SHAPE_NUMBERS : TP_SHAPE_NUMBER;
    return parse_argument(type, argument);
}

/* An enum gains values at its end, so one release's list starts with the other's. */
static bool is_same_type(const struct tp_column_type *known, const char *notation)
{
    if (known->base != TP_TYPE_ENUM || known->shape != TP_SHAPE_NUMBER)
        return tp_equal(known->notation, notation);

    size_t shared = TP_MIN(strcspn(known->notation, ")"), strcspn(notation, ")"));
    return tp_starts_with(notation, "enum(") && tp_ends_with(notation, ")") &&
           strncmp(known->notation, notation, shared) == 0;
}

bool tp_schema_declare(struct tp_schema *schema, struct tp_arena *arena, const char *name,
                       const char *notation, struct tp_error *err)
{
    int index = tp_column_named(schema, name);

    if (index >= 0) {
        if (is_same_type(&schema->columns[index], notation))
            return true;
        return tp_fail(err, "column %s.%s is declared as %s, but it is %s", schema->name, name,
                       notation, schema->columns[index].notation);
    }
    if (schema->column_count == TP_MAX_COLUMNS)
        return tp_fail(err, "kind %s has more than the limit of %d columns", schema->name,
                       TP_MAX_COLUMNS);
    if (tp_equal(name, "kind") || tp_equal(name, "stream"))
        return tp_fail(err, "kind %s has a column named %s, which is reserved", schema->name, name);

    struct tp_column_type type = {
        .name = tp_arena_strdup(arena, name),
        .notation = tp_arena_strdup(arena, notation),
        .target = TP_KIND_UNKNOWN,
    };
    if (!parse_notation(&type, tp_arena_strdup(arena, notation)))
        return tp_fail(err, "column %s.%s has the unknown type %s", schema->name, name, notation);

    ((struct tp_column_type *)schema->columns)[schema->column_count++] = type;
    if (schema->kind == TP_KIND_UNKNOWN && tp_time_column(schema) >= 0)
        schema->role = TP_ROLE_EVENT;
    return true;
}

int tp_time_column(const struct tp_schema *schema)
{
    int index = tp_column_named(schema, "ts");

    return index >= 0 && schema->columns[index].shape == TP_SHAPE_NUMBER ? index : -1;
}

const char *tp_enum_name(const struct tp_column_type *type, uint64_t value, size_t *size)
{
    const char *name = type->notation + strlen("enum(");

    for (; value > 0; value--)
        name += strcspn(name, ",") + 1;
    *size = strcspn(name, ",)");
    return name;
}
