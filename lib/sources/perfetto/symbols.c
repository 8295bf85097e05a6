#include "sources/perfetto/symbols.h"

#include <ctype.h>

#include "base/text.h"

enum {
    CHROME_BUILD_ID_SIZE = 33, /* such an id is already hex text */
    UIDS_PER_USER = 100000,
    ANY_PACKAGE = 0,
};

struct place {
    uint32_t path;
    uint32_t build_id;
    uint64_t address;
};

/* One entry of a map. Those that share an obfuscated name are linked, latest first. */
struct tp_perfetto_member {
    const Perfetto__ObfuscatedMember *message;
    const char *name; /* with its class */
    uint32_t next;    /* an index plus 1 */
};

/* One function of a frame, which has several if some are inlined. The outermost comes first. */
struct tp_perfetto_level {
    const char *name;
    const char *file;
    uint32_t line;
};

static const char *or_empty(const char *text)
{
    return text != NULL ? text : "";
}

static uint32_t string_id(struct tp_perfetto_symbols *names, const char *text)
{
    return tp_intern(&names->strings, or_empty(text), strlen(or_empty(text)));
}

static uint32_t find_string(const struct tp_perfetto_symbols *names, const char *text)
{
    return tp_intern_find(&names->strings, or_empty(text), strlen(or_empty(text)));
}

/* Returns an interned copy of `text`. */
static const char *keep_text(struct tp_perfetto_symbols *names)
{
    return tp_intern_string(&names->strings, tp_buffer_string(&names->text));
}

/* Reading */

void tp_perfetto_append_build_id(struct tp_buffer *text, ProtobufCBinaryData build_id)
{
    if (build_id.len != CHROME_BUILD_ID_SIZE) {
        tp_append_hex(text, build_id.data, build_id.len);
        return;
    }
    for (size_t i = 0; i < build_id.len; i++)
        tp_append_byte(text, (uint8_t)tolower(build_id.data[i]));
}

void tp_perfetto_add_symbols(struct tp_perfetto_symbols *names,
                             const Perfetto__ModuleSymbols *module)
{
    names->text.size = 0;
    tp_perfetto_append_build_id(&names->text, module->build_id);

    /* Perfetto's tools write /[vdso] for [vdso]. */
    const char *path = or_empty(module->path);
    struct place place = {.path = string_id(names, tp_starts_with(path, "/[") ? path + 1 : path)};
    place.build_id = string_id(names, tp_buffer_string(&names->text));

    for (size_t i = 0; i < module->n_address_symbols; i++) {
        if (module->address_symbols[i]->n_lines == 0)
            continue;
        place.address = module->address_symbols[i]->address;

        uint32_t id = tp_intern(&names->places, &place, sizeof place);
        TP_EXTEND(&names->symbols, (size_t)id + 1);
        names->symbols.items[id] = module->address_symbols[i];
    }
}

static const char *qualified(struct tp_perfetto_symbols *names, const char *class_name,
                             const char *method)
{
    names->text.size = 0;
    tp_append_format(&names->text, "%s.%s", or_empty(class_name), or_empty(method));
    return keep_text(names);
}

static void add_member(struct tp_perfetto_symbols *names, uint32_t package,
                       const Perfetto__ObfuscatedClass *class,
                       const Perfetto__ObfuscatedMember *message)
{
    uint32_t method =
        string_id(names, qualified(names, class->obfuscated_name, message->obfuscated_name));
    uint32_t earlier = (uint32_t)tp_map_get(&names->methods, tp_pair(package, method));
    const char *name = or_empty(message->deobfuscated_name);

    if (strchr(name, '.') == NULL)
        name = qualified(names, class->deobfuscated_name, name);
    TP_PUSH(&names->members, (struct tp_perfetto_member){message, name, earlier});
    tp_map_set(&names->methods, tp_pair(package, method), names->members.count);

    /* For a frame whose package is unknown, the first package that has the method is used. */
    if (tp_map_get(&names->methods, tp_pair(ANY_PACKAGE, method)) == earlier)
        tp_map_set(&names->methods, tp_pair(ANY_PACKAGE, method), names->members.count);
}

void tp_perfetto_add_deobfuscation(struct tp_perfetto_symbols *names,
                                   const Perfetto__DeobfuscationMapping *map)
{
    uint32_t package = string_id(names, map->package_name);

    for (size_t i = 0; i < map->n_obfuscated_classes; i++) {
        const Perfetto__ObfuscatedClass *class = map->obfuscated_classes[i];

        for (size_t j = 0; j < class->n_obfuscated_methods; j++)
            add_member(names, package, class, class->obfuscated_methods[j]);
    }
}

void tp_perfetto_add_packages(struct tp_perfetto_symbols *names, const Perfetto__PackagesList *list)
{
    for (size_t i = 0; i < list->n_packages; i++)
        if (list->packages[i]->uid != 0)
            tp_map_set(&names->packages, list->packages[i]->uid,
                       string_id(names, list->packages[i]->name));
}

/* Naming */

/* Returns the package in /data/app/[~~RANDOM/]PACKAGE-RANDOM/..., or NULL. */
static const char *package_in_path(const char *path)
{
    static const char apps[] = "/data/app/";

    if (!tp_starts_with(path, apps))
        return NULL;
    path += strlen(apps);
    if (path[0] != '~')
        return path;
    path = strchr(path, '/');
    return path != NULL ? path + 1 : NULL;
}

/* The packages whose maps may apply to a frame, best first. */
struct candidates {
    uint32_t packages[3];
    size_t count;
};

static void add_candidate(struct candidates *candidates, uint32_t package)
{
    if (package != 0)
        candidates->packages[candidates->count++] = package;
}

static struct candidates packages_of(const struct tp_perfetto_symbols *names, const char *path,
                                     const char *process, int32_t uid)
{
    const char *installed = package_in_path(path);
    struct candidates found = {0};

    if (installed != NULL) {
        add_candidate(&found, tp_intern_find(&names->strings, installed, strcspn(installed, "-/")));
        return found;
    }

    /* An app's processes are named PACKAGE or PACKAGE:PART, unless it chooses otherwise. */
    if (process != NULL)
        add_candidate(&found, tp_intern_find(&names->strings, process, strcspn(process, ":")));
    add_candidate(&found, (uint32_t)tp_map_get(&names->packages, (uint32_t)uid % UIDS_PER_USER));
    if (found.count == 0 && tp_starts_with(path, "/memfd:"))
        found.packages[found.count++] = ANY_PACKAGE;
    return found;
}

static uint32_t source_line(const Perfetto__ObfuscatedMember *member, uint32_t line)
{
    if (!member->has_source_line_start)
        return line;
    if (member->source_line_end > member->source_line_start)
        return member->source_line_start + (line - member->obfuscated_line_start);
    return member->source_line_start;
}

static bool holds_line(const Perfetto__ObfuscatedMember *member, uint32_t line)
{
    return line != 0 && member->obfuscated_line_start <= line &&
           line <= TP_MAX(member->obfuscated_line_start, member->obfuscated_line_end);
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Returns every name that the method may have, as "a | b". */
static const char *all_names(struct tp_perfetto_symbols *names, uint32_t first)
{
    names->texts.count = 0;
    for (uint32_t i = first; i != 0; i = names->members.items[i - 1].next)
        TP_PUSH(&names->texts, names->members.items[i - 1].name);
    TP_SORT(&names->texts, compare_texts);

    names->text.size = 0;
    for (size_t i = 0; i < names->texts.count; i++)
        if (i == 0 || !tp_equal(names->texts.items[i], names->texts.items[i - 1]))
            tp_append_format(&names->text, "%s%s", i > 0 ? " | " : "", names->texts.items[i]);
    return keep_text(names);
}

/* Adds the functions that one obfuscated function stands for. */
static void add_restored(struct tp_perfetto_symbols *names, const struct candidates *candidates,
                         struct tp_perfetto_level level)
{
    uint32_t method = find_string(names, level.name);
    size_t depth = names->levels.count;
    uint32_t first = 0;

    for (size_t i = 0; first == 0 && i < candidates->count; i++)
        first = (uint32_t)tp_map_get(&names->methods, tp_pair(candidates->packages[i], method));

    /* A map lists a line's functions from the innermost out, and the links run backwards. */
    for (uint32_t i = first; i != 0; i = names->members.items[i - 1].next) {
        const struct tp_perfetto_member *member = &names->members.items[i - 1];

        if (holds_line(member->message, level.line))
            TP_PUSH(&names->levels,
                    (struct tp_perfetto_level){member->name, level.file,
                                               source_line(member->message, level.line)});
    }
    if (names->levels.count > depth)
        return;
    if (first != 0)
        level.name = all_names(names, first);
    TP_PUSH(&names->levels, level);
}

/* Adds the functions at the frame's address, and returns the obfuscated name of the outermost. */
static const char *add_levels(struct tp_perfetto_symbols *names,
                              const struct candidates *candidates, const struct tp_frame *frame,
                              const struct tp_mapping *mapping)
{
    struct place place = {find_string(names, mapping->name), find_string(names, mapping->build_id),
                          frame->rel_pc};
    uint32_t id = tp_intern_find(&names->places, &place, sizeof place);

    if (id == 0) {
        add_restored(names, candidates,
                     (struct tp_perfetto_level){or_empty(frame->name), frame->file, frame->line});
        return or_empty(frame->name);
    }

    const Perfetto__AddressSymbols *symbols = names->symbols.items[id];

    for (size_t i = symbols->n_lines; i-- > 0;) {
        const Perfetto__Line *line = symbols->lines[i];

        add_restored(names, candidates,
                     (struct tp_perfetto_level){or_empty(line->function_name),
                                                line->source_file_name, line->line_number});
    }
    return or_empty(symbols->lines[symbols->n_lines - 1]->function_name);
}

static void set_levels(struct tp_perfetto_symbols *names, struct tp_frame *frame)
{
    const struct tp_perfetto_level *levels = names->levels.items;
    size_t inlined = names->levels.count - 1;

    if (levels[0].name[0] != '\0')
        frame->name = levels[0].name;
    frame->file = levels[0].file;
    frame->line = levels[0].line;

    TP_RESERVE(&names->texts, 2 * inlined);
    TP_RESERVE(&names->lines, inlined);
    for (size_t i = 0; i < inlined; i++) {
        names->texts.items[i] = levels[i + 1].name;
        names->texts.items[inlined + i] = or_empty(levels[i + 1].file);
        names->lines.items[i] = levels[i + 1].line;
    }
    frame->inline_names = (struct tp_texts){names->texts.items, inlined};
    frame->inline_files = (struct tp_texts){names->texts.items + inlined, inlined};
    frame->inline_lines = (struct tp_numbers){names->lines.items, inlined};
}

void tp_perfetto_name_frame(struct tp_perfetto_symbols *names, struct tp_frame *frame,
                            const struct tp_mapping *mapping, const char *process, int32_t uid)
{
    struct candidates candidates = packages_of(names, or_empty(mapping->name), process, uid);

    names->levels.count = 0;

    const char *obfuscated = add_levels(names, &candidates, frame, mapping);

    set_levels(names, frame);
    if (!tp_equal(names->levels.items[0].name, obfuscated))
        frame->original_name = obfuscated;
}

void tp_perfetto_symbols_deinit(struct tp_perfetto_symbols *names)
{
    tp_arena_deinit(&names->arena);
    tp_interner_deinit(&names->strings);
    tp_interner_deinit(&names->places);
    tp_map_deinit(&names->methods);
    tp_map_deinit(&names->packages);
    tp_buffer_deinit(&names->text);
    free(names->symbols.items);
    free(names->members.items);
    free(names->levels.items);
    free(names->texts.items);
    free(names->lines.items);
}
