#include "filters/r8/signatures.h"

static const struct {
    const char *name;
    char code;
} primitives[] = {
    {"void", 'V'}, {"boolean", 'Z'}, {"byte", 'B'},  {"char", 'C'},   {"short", 'S'},
    {"int", 'I'},  {"long", 'J'},    {"float", 'F'}, {"double", 'D'},
};

static void append_replacing(struct tp_buffer *text, struct tp_r8_text name, char from, char to)
{
    for (size_t i = 0; i < name.size; i++)
        tp_append_byte(text, (uint8_t)(name.start[i] == from ? to : name.start[i]));
}

static void append_class_type(struct tp_buffer *text, struct tp_r8_text name)
{
    tp_append_byte(text, 'L');
    append_replacing(text, name, '.', '/');
    tp_append_byte(text, ';');
}

/* Takes each `[]` from the end of *type, and returns how many there were. */
static size_t take_dimensions(struct tp_r8_text *type)
{
    size_t dimensions = 0;

    for (; type->size >= 2 && memcmp(type->start + type->size - 2, "[]", 2) == 0; type->size -= 2)
        dimensions++;
    return dimensions;
}

static void append_type(struct tp_buffer *text, struct tp_r8_text type, const struct tp_r8_map *map)
{
    for (size_t dimensions = take_dimensions(&type); dimensions > 0; dimensions--)
        tp_append_byte(text, '[');
    for (size_t i = 0; i < TP_COUNT_OF(primitives); i++) {
        if (tp_r8_texts_equal(type, tp_r8_text_of(primitives[i].name))) {
            tp_append_byte(text, (uint8_t)primitives[i].code);
            return;
        }
    }

    const struct tp_r8_class *listed = map == NULL ? NULL : tp_r8_class_by_original(map, type);

    append_class_type(text, listed == NULL ? type : listed->obfuscated);
}

void tp_r8_append_descriptor(struct tp_buffer *text, const struct tp_r8_declaration *declaration,
                             const struct tp_r8_map *map)
{
    struct tp_r8_text parameters = declaration->parameters;

    tp_append_byte(text, '(');
    while (parameters.size > 0)
        append_type(text, tp_r8_next_type(&parameters), map);
    tp_append_byte(text, ')');
    append_type(text, declaration->return_type, map);
}

void tp_r8_append_restored_descriptor(struct tp_buffer *text, const char *descriptor,
                                      const struct tp_r8_map *map)
{
    struct tp_buffer dotted = {0};
    const char *start;
    const char *end;

    while ((start = strchr(descriptor, 'L')) != NULL && (end = strchr(start, ';')) != NULL) {
        struct tp_r8_text name = {start + 1, (size_t)(end - start) - 1};
        const struct tp_r8_class *listed;

        dotted.size = 0;
        append_replacing(&dotted, name, '/', '.');
        listed = tp_r8_class_by_obfuscated(map, tp_r8_text_of(tp_buffer_string(&dotted)));
        tp_append(text, descriptor, (size_t)(start - descriptor));
        append_class_type(text, listed == NULL ? name : listed->original);
        descriptor = end + 1;
    }
    tp_append_string(text, descriptor);
    tp_buffer_deinit(&dotted);
}

void tp_r8_append_full_name(struct tp_buffer *text, const struct tp_r8_declaration *declaration)
{
    tp_append(text, declaration->class_name.start, declaration->class_name.size);
    tp_append_byte(text, '.');
    tp_append(text, declaration->name.start, declaration->name.size);
}

static void append_source_type(struct tp_buffer *text, struct tp_r8_text type,
                               const struct tp_r8_map *map)
{
    size_t dimensions = take_dimensions(&type);
    const struct tp_r8_class *listed = map == NULL ? NULL : tp_r8_class_by_obfuscated(map, type);

    if (listed != NULL)
        type = listed->original;
    tp_append(text, type.start, type.size);
    for (; dimensions > 0; dimensions--)
        tp_append_string(text, "[]");
}

void tp_r8_append_declaration(struct tp_buffer *text, const struct tp_r8_declaration *declaration,
                              const struct tp_r8_map *map)
{
    struct tp_r8_text parameters = declaration->parameters;

    append_source_type(text, declaration->return_type, map);
    tp_append_byte(text, ' ');
    tp_r8_append_full_name(text, declaration);
    tp_append_byte(text, '(');
    while (parameters.size > 0) {
        append_source_type(text, tp_r8_next_type(&parameters), map);
        if (parameters.size > 0)
            tp_append_string(text, ", ");
    }
    tp_append_byte(text, ')');
}
