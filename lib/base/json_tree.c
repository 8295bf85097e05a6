#include "base/json_tree.h"

#include <errno.h>

#include "base/json_parser.h"
#include "base/limits.h"
#include "base/text.h"

struct builder {
    struct tp_arena *arena;
    struct tp_error *err;
    const char *key;                  /* of the value that comes next */
    TP_VEC(struct tp_json) values;    /* each open container, followed by its items so far */
    size_t open[TP_MAX_JSON_NESTING]; /* their places in `values` */
    size_t depth;
    size_t containers;
};

static int add(struct builder *builder, struct tp_json value)
{
    value.key = builder->key;
    builder->key = NULL;
    TP_PUSH(&builder->values, value);
    return true;
}

static int on_null(void *builder)
{
    return add(builder, (struct tp_json){.type = TP_JSON_NULL});
}

static int on_bool(void *builder, int value)
{
    return add(builder, (struct tp_json){.type = TP_JSON_BOOL, .integer = value != 0});
}

static int on_number(void *context, const char *digits, size_t size)
{
    struct builder *builder = context;
    const char *text = tp_arena_copy(builder->arena, digits, size);
    char *end;

    errno = 0;
    int64_t integer = strtoll(text, &end, 10);
    if (errno == 0 && *end == '\0')
        return add(builder, (struct tp_json){.type = TP_JSON_INTEGER, .integer = integer});
    return add(builder, (struct tp_json){.type = TP_JSON_REAL, .real = strtod(text, NULL)});
}

static bool copy_text(struct builder *builder, const uint8_t *text, size_t size, const char **copy)
{
    *copy = tp_arena_copy(builder->arena, text, size);
    return strlen(*copy) == size || tp_fail(builder->err, "a string holds \\u0000");
}

static int on_string(void *builder, const uint8_t *text, size_t size)
{
    struct tp_json value = {.type = TP_JSON_STRING};

    return copy_text(builder, text, size, &value.text) && add(builder, value);
}

static int on_key(void *context, const uint8_t *text, size_t size)
{
    struct builder *builder = context;

    return copy_text(builder, text, size, &builder->key);
}

static int begin(struct builder *builder, enum tp_json_type type)
{
    if (builder->depth == TP_MAX_JSON_NESTING || builder->containers++ == TP_MAX_JSON_CONTAINERS)
        return tp_fail(builder->err, "past the limit of %d arrays and objects, nested %d deep",
                       TP_MAX_JSON_CONTAINERS, TP_MAX_JSON_NESTING);
    builder->open[builder->depth++] = builder->values.count;
    return add(builder, (struct tp_json){.type = type});
}

static int on_object(void *builder)
{
    return begin(builder, TP_JSON_OBJECT);
}

static int on_array(void *builder)
{
    return begin(builder, TP_JSON_ARRAY);
}

static int compare_keys(const void *left, const void *right)
{
    return strcmp(((const struct tp_json *)left)->key, ((const struct tp_json *)right)->key);
}

/* Reorders the members. */
static bool check_keys_differ(struct tp_json *members, size_t count, struct tp_error *err)
{
    tp_sort(members, count, sizeof *members, compare_keys);
    for (size_t i = 1; i < count; i++) {
        if (tp_equal(members[i - 1].key, members[i].key))
            return tp_fail(err, "duplicate object key \"%s\"", members[i].key);
    }
    return true;
}

static int on_end(void *context)
{
    struct builder *builder = context;
    size_t first = builder->open[--builder->depth] + 1;
    size_t count = builder->values.count - first;
    struct tp_json *items = builder->values.items + first;
    struct tp_json *container = items - 1;

    container->items = tp_arena_copy(builder->arena, items, count * sizeof *items);
    container->count = (uint32_t)count;
    builder->values.count = first;
    return container->type == TP_JSON_ARRAY || check_keys_differ(items, count, builder->err);
}

struct tp_json *tp_json_parse(const char *text, struct tp_arena *arena, struct tp_error *err)
{
    static const yajl_callbacks callbacks = {
        .yajl_null = on_null,
        .yajl_boolean = on_bool,
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_map_key = on_key,
        .yajl_start_map = on_object,
        .yajl_end_map = on_end,
        .yajl_start_array = on_array,
        .yajl_end_array = on_end,
    };
    struct builder builder = {.arena = arena, .err = err};
    yajl_handle parser = tp_json_parser(&callbacks, &builder);
    yajl_status status = yajl_parse(parser, (const uint8_t *)text, strlen(text));
    struct tp_json *root = NULL;

    if (status == yajl_status_ok)
        status = yajl_complete_parse(parser);
    if (status == yajl_status_ok)
        root = tp_arena_copy(arena, builder.values.items, sizeof *root);
    if (status == yajl_status_error)
        tp_json_parser_fault(parser, err);
    yajl_free(parser);
    free(builder.values.items);
    return root;
}

struct tp_json *tp_json_get(const struct tp_json *object, const char *key)
{
    for (size_t i = 0; tp_json_is(object, TP_JSON_OBJECT) && i < object->count; i++) {
        if (tp_equal(object->items[i].key, key))
            return &object->items[i];
    }
    return NULL;
}

void tp_json_remove(struct tp_json *object, const char *key)
{
    struct tp_json *member = tp_json_get(object, key);

    if (member != NULL) {
        object->count--;
        memmove(member, member + 1,
                (size_t)(object->items + object->count - member) * sizeof *member);
    }
}
