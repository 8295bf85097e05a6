#include "filters/r8/map.h"

#include <stdio.h>

#include "base/lines.h"

struct reader {
    struct tp_r8_map *map;
    struct tp_lines lines;
    struct tp_buffer members; /* of the latest class */
    bool keeps_comments;      /* they describe a class or a method */
    bool in_class;            /* members belong to the latest class */
};

static struct tp_r8_text text_of_key(const struct tp_interner *names, uint32_t id)
{
    return (struct tp_r8_text){tp_interned(names, id), names->keys.items[id - 1].size};
}

static void finish_class(struct reader *reader)
{
    struct tp_buffer *members = &reader->members;

    if (members->size > 0)
        TP_LAST(&reader->map->classes).members = (struct tp_r8_text){
            tp_arena_copy(&reader->map->arena, members->bytes, members->size), members->size};
    members->size = 0;
}

static bool add_class(struct reader *reader, const struct tp_r8_line *line, struct tp_error *err)
{
    struct tp_r8_map *map = reader->map;
    uint32_t id = tp_intern(&map->obfuscated_names, line->obfuscated.start, line->obfuscated.size);
    uint32_t original = tp_intern(&map->original_names, line->original.start, line->original.size);

    if (id <= map->classes.count)
        return tp_fail_on_line(&reader->lines, err,
                               "a second class is renamed to %s; give the map of one build",
                               map->classes.items[id - 1].obfuscated.start);
    finish_class(reader);
    TP_PUSH(&map->classes,
            (struct tp_r8_class){.original = text_of_key(&map->original_names, original),
                                 .obfuscated = text_of_key(&map->obfuscated_names, id)});
    if (original > map->classes_by_original.count)
        TP_PUSH(&map->classes_by_original, id);
    reader->in_class = reader->keeps_comments = true;
    return true;
}

static void keep_line(struct reader *reader, const char *text)
{
    text += strspn(text, " \t");
    tp_append(&reader->members, text, strlen(text) + 1);
}

static void skip_malformed(struct reader *reader, const char *text)
{
    if (reader->map->malformed_lines++ == 0)
        reader->map->first_malformed_line = reader->lines.number;
    reader->keeps_comments = false;

    /* If the line was meant to start a class, the members after it are not the last class's. */
    if (text[0] != ' ' && text[0] != '\t')
        reader->in_class = false;
}

static void look_for_id(struct tp_r8_map *map, const char *comment)
{
    char id[128];

    if (sscanf(comment, " # pg_map_id: %127s", id) == 1)
        map->id = tp_arena_strdup(&map->arena, id);
}

static bool read_line(struct reader *reader, const char *text, struct tp_error *err)
{
    struct tp_r8_line line = tp_r8_parse_line(text);

    if (line.kind == TP_R8_CLASS)
        return add_class(reader, &line, err);
    if (line.kind == TP_R8_COMMENT) {
        if (reader->map->classes.count == 0)
            look_for_id(reader->map, text);
        if (reader->keeps_comments && line.original.size > 0 && line.original.start[0] == '{')
            keep_line(reader, text);
        return true;
    }
    if (reader->map->classes.count == 0)
        return tp_fail_on_line(&reader->lines, err,
                               "not an R8 or ProGuard mapping file: expected `CLASS -> NAME:`");
    if (line.kind == TP_R8_MALFORMED || !reader->in_class) {
        skip_malformed(reader, text);
        return true;
    }
    reader->keeps_comments = line.kind == TP_R8_METHOD;
    if (line.kind == TP_R8_METHOD)
        keep_line(reader, text);
    return true;
}

bool tp_r8_map_read(struct tp_r8_map *map, struct tp_source *source, struct tp_error *err)
{
    struct reader reader = {.map = map, .lines.source = source};
    const char *text;
    bool good = true;

    while (good && (text = tp_next_line(&reader.lines, err)) != NULL)
        good = read_line(&reader, text, err);
    good = good && !reader.lines.failed;
    finish_class(&reader);
    tp_buffer_deinit(&reader.members);
    tp_lines_deinit(&reader.lines);
    return good;
}

void tp_r8_map_deinit(struct tp_r8_map *map)
{
    free(map->classes.items);
    tp_interner_deinit(&map->obfuscated_names);
    tp_interner_deinit(&map->original_names);
    free(map->classes_by_original.items);
    tp_interner_deinit(&map->method_names);
    free(map->overloads.items);
    tp_arena_deinit(&map->arena);
}

struct tp_r8_class *tp_r8_class_by_obfuscated(const struct tp_r8_map *map, struct tp_r8_text name)
{
    uint32_t id = tp_intern_find(&map->obfuscated_names, name.start, name.size);

    return id == 0 ? NULL : &map->classes.items[id - 1];
}

struct tp_r8_class *tp_r8_class_by_original(const struct tp_r8_map *map, struct tp_r8_text name)
{
    uint32_t id = tp_intern_find(&map->original_names, name.start, name.size);

    return id == 0 ? NULL : &map->classes.items[map->classes_by_original.items[id - 1] - 1];
}
