#include "base/json_tree.h"
#include "base/text.h"
#include "filters/r8/map.h"

#define SYNTHESIZED_ID "com.android.tools.r8.synthesized"
#define RESIDUAL_ID "com.android.tools.r8.residualsignature"
#define SOURCE_FILE_ID "sourceFile"

struct builder {
    struct tp_r8_map *map;
    struct tp_r8_class *owner;
    struct tp_buffer key;
    struct tp_arena comment;

    /* The class's methods so far, by obfuscated name and original declaration. */
    struct tp_interner identities;
    TP_VEC(struct tp_r8_method *) methods;

    /* The chain being read, and what comments have said of its latest line. */
    struct tp_r8_line first_line;
    TP_VEC(struct tp_r8_function) functions;
    const char *residual_descriptor;
    bool is_synthesized;
};

static void append_key_part(struct tp_buffer *key, struct tp_r8_text part)
{
    tp_append(key, part.start, part.size);
    tp_append_byte(key, '\0');
}

static void set_name_key(struct tp_buffer *key, const struct tp_r8_class *owner,
                         struct tp_r8_text name)
{
    key->size = 0;
    append_key_part(key, owner->obfuscated);
    append_key_part(key, name);
}

/* Returns the method that the chain being read belongs to, adding it if it is new. */
static struct tp_r8_method *method_of_chain(struct builder *builder)
{
    const struct tp_r8_declaration *outermost = &TP_LAST(&builder->functions).declaration;
    struct tp_r8_map *map = builder->map;
    struct tp_buffer *key = &builder->key;

    set_name_key(key, builder->owner, builder->first_line.obfuscated);

    uint32_t name = tp_intern(&map->method_names, key->bytes, key->size);
    append_key_part(key, outermost->return_type);
    append_key_part(key, outermost->class_name);
    append_key_part(key, outermost->name);
    append_key_part(key, outermost->parameters);

    uint32_t identity = tp_intern(&builder->identities, key->bytes, key->size);

    if (identity > builder->methods.count) {
        struct tp_r8_method *method = tp_arena_alloc(&map->arena, sizeof *method);

        TP_EXTEND(&map->overloads, name);
        *method = (struct tp_r8_method){.is_synthesized = builder->owner->is_synthesized,
                                        .next = map->overloads.items[name - 1]};
        map->overloads.items[name - 1] = method;
        TP_PUSH(&builder->methods, method);
    }
    return builder->methods.items[identity - 1];
}

static void finish_chain(struct builder *builder)
{
    struct tp_arena *arena = &builder->map->arena;
    size_t count = builder->functions.count;

    if (count == 0)
        return;

    struct tp_r8_method *method = method_of_chain(builder);
    struct tp_r8_chain *chain = tp_arena_alloc(arena, sizeof *chain);

    *chain = (struct tp_r8_chain){.obfuscated_lines = builder->first_line.obfuscated_lines,
                                  .functions = tp_arena_copy(arena, builder->functions.items,
                                                             count * sizeof *chain->functions),
                                  .count = count,
                                  .next = method->chains};
    method->chains = chain;
    method->is_synthesized |= builder->is_synthesized;
    if (builder->residual_descriptor != NULL)
        method->residual_descriptor = builder->residual_descriptor;
    builder->functions.count = 0;
    builder->residual_descriptor = NULL;
}

/* A caller in a chain always has the line of its call. Without one, this is another method that
 * happens to lie on the same lines, as ProGuard writes overloads that share a source line. */
static bool continues_chain(const struct builder *builder, const struct tp_r8_line *line)
{
    const struct tp_r8_line *first = &builder->first_line;

    return builder->functions.count > 0 && line->source_lines.present &&
           line->obfuscated_lines.present && first->obfuscated_lines.present &&
           line->obfuscated_lines.first == first->obfuscated_lines.first &&
           line->obfuscated_lines.last == first->obfuscated_lines.last &&
           tp_r8_texts_equal(line->obfuscated, first->obfuscated);
}

static void add_method_line(struct builder *builder, const struct tp_r8_line *line)
{
    struct tp_r8_function function = {line->method, line->source_lines};

    if (!continues_chain(builder, line)) {
        finish_chain(builder);
        builder->first_line = *line;
    }
    if (function.declaration.class_name.size == 0)
        function.declaration.class_name = builder->owner->original;
    TP_PUSH(&builder->functions, function);
    builder->is_synthesized = false;
}

/* Returns NULL unless the comment is JSON, which R8 also accepts in single quotes. */
static struct tp_json *parse_comment(struct tp_r8_text comment, struct tp_buffer *room,
                                     struct tp_arena *arena)
{
    struct tp_error ignored = {0};
    bool has_double_quotes = memchr(comment.start, '"', comment.size) != NULL;

    room->size = 0;
    tp_append(room, comment.start, comment.size);
    for (size_t i = 0; i < room->size && !has_double_quotes; i++) {
        if (room->bytes[i] == '\'')
            room->bytes[i] = '"';
    }
    return tp_json_parse(tp_buffer_string(room), arena, &ignored);
}

static const char *copy_of_member(struct builder *builder, const struct tp_json *object,
                                  const char *key)
{
    const char *value = tp_json_string(tp_json_get(object, key));

    return value == NULL ? NULL : tp_arena_strdup(&builder->map->arena, value);
}

static void apply_comment(struct builder *builder, struct tp_r8_text comment)
{
    struct tp_json *object = parse_comment(comment, &builder->key, &builder->comment);
    const char *id = tp_json_string(tp_json_get(object, "id"));
    bool describes_class = builder->functions.count == 0;

    if (id == NULL)
        return;
    if (tp_equal(id, SOURCE_FILE_ID))
        builder->owner->source_file = copy_of_member(builder, object, "fileName");
    else if (tp_equal(id, SYNTHESIZED_ID) && describes_class)
        builder->owner->is_synthesized = true;
    else if (tp_equal(id, SYNTHESIZED_ID))
        builder->is_synthesized = true;
    else if (tp_equal(id, RESIDUAL_ID) && !describes_class)
        builder->residual_descriptor = copy_of_member(builder, object, "signature");
}

static void build_class(struct tp_r8_map *map, struct tp_r8_class *owner)
{
    struct builder builder = {.map = map, .owner = owner};

    if (owner->is_built)
        return;
    owner->is_built = true;
    for (size_t offset = 0; offset < owner->members.size;) {
        const char *text = owner->members.start + offset;
        struct tp_r8_line line = tp_r8_parse_line(text);

        if (line.kind == TP_R8_METHOD)
            add_method_line(&builder, &line);
        else
            apply_comment(&builder, line.original);
        tp_arena_reset(&builder.comment);
        offset += strlen(text) + 1;
    }
    finish_chain(&builder);
    tp_buffer_deinit(&builder.key);
    tp_arena_deinit(&builder.comment);
    tp_interner_deinit(&builder.identities);
    free(builder.methods.items);
    free(builder.functions.items);
}

const struct tp_r8_method *tp_r8_methods_named(struct tp_r8_map *map, struct tp_r8_class *owner,
                                               struct tp_r8_text name)
{
    struct tp_buffer key = {0};
    uint32_t id;

    build_class(map, owner);
    set_name_key(&key, owner, name);
    id = tp_intern_find(&map->method_names, key.bytes, key.size);
    tp_buffer_deinit(&key);
    return id == 0 ? NULL : map->overloads.items[id - 1];
}

const char *tp_r8_source_file(struct tp_r8_map *map, struct tp_r8_text class_name)
{
    struct tp_r8_class *found = tp_r8_class_by_original(map, class_name);

    if (found == NULL)
        return NULL;
    build_class(map, found);
    return found->source_file;
}
