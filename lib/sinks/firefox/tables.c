#include "sinks/firefox/tables.h"

#include <math.h>

#include "base/text.h"
#include "model/mapping_name.h"
#include "profile/namesakes.h"

enum { LIBRARY_RESOURCE = 1, NO_RESOURCE = -1, NO_ADDRESS = -1 };

enum category { OTHER, NATIVE, KERNEL, JIT, JAVA, CATEGORY_COUNT };

/* As in a report, the functions of one name are one, unless a scope tells them apart. */
struct function {
    const char *name;
    const char *binary; /* the first that is known */
    const char *file;   /* likewise */
    bool is_managed;
};

/* A source line of a function. To the profile, each line is a function of its own. */
struct frame {
    const struct tp_function *place;
    uint32_t function;
};

struct writer {
    struct tp_firefox_tables *tables;
    struct tp_json_writer *json;
    TP_VEC(struct frame) frames;
    TP_VEC(struct function) functions;
    struct tp_interner binaries;
    struct tp_interner files;
};

static uint32_t index_in(struct tp_interner *table, const char *text)
{
    return tp_intern(table, text, strlen(text)) - 1;
}

uint32_t tp_firefox_string(struct tp_firefox_tables *tables, const char *text)
{
    return index_in(&tables->strings, text);
}

static uint32_t add_frame(void *context, uint32_t function)
{
    struct tp_firefox_tables *tables = context;

    TP_PUSH(&tables->frames, function);
    return (uint32_t)tables->frames.count;
}

void tp_firefox_tables_init(struct tp_firefox_tables *tables, const struct tp_profile *profile)
{
    *tables = (struct tp_firefox_tables){
        .profile = profile,
        .projection = {&profile->nodes, &tables->stacks, add_frame, .context = tables}};
    TP_EXTEND(&tables->stacks, 1);
}

uint32_t tp_firefox_stack(struct tp_firefox_tables *tables, uint32_t node)
{
    return tp_project(&tables->projection, 0, node) - 1;
}

void tp_firefox_fill_column(struct tp_json_writer *json, const char *key, size_t length,
                            double value)
{
    tp_json_begin_array(json, key);
    for (size_t i = 0; i < length; i++)
        tp_json_put_real(json, NULL, value);
    tp_json_end_array(json);
}

/* Writes a column whose value for each `i` below `length` is the expression's. NAN is null. */
#define PUT_COLUMN(json, key, length, put, ...)                                                    \
    do {                                                                                           \
        tp_json_begin_array(json, key);                                                            \
        for (size_t i = 0; i < (length); i++)                                                      \
            put(json, NULL, __VA_ARGS__);                                                          \
        tp_json_end_array(json);                                                                   \
    } while (0)

static void begin_table(struct tp_json_writer *json, const char *key, size_t length)
{
    tp_json_begin_object(json, key);
    tp_json_put_integer(json, "length", (int64_t)length);
}

void tp_firefox_write_categories(struct tp_json_writer *json)
{
    static const char *const names_and_colours[CATEGORY_COUNT][2] = {
        [OTHER] = {"Other", "grey"}, [NATIVE] = {"Native", "blue"}, [KERNEL] = {"Kernel", "orange"},
        [JIT] = {"JIT", "green"},    [JAVA] = {"Java", "yellow"},
    };

    tp_json_begin_array(json, "categories");
    for (size_t category = 0; category < CATEGORY_COUNT; category++) {
        tp_json_begin_object(json, NULL);
        tp_json_put_text(json, "name", names_and_colours[category][0]);
        tp_json_put_text(json, "color", names_and_colours[category][1]);
        PUT_COLUMN(json, "subcategories", 1, tp_json_put_text, "Other");
        tp_json_end_object(json);
    }
    tp_json_end_array(json);
}

static const enum category categories[] = {
    [TP_FRAME_NATIVE] = NATIVE, [TP_FRAME_KERNEL] = KERNEL, [TP_FRAME_JIT] = JIT,
    [TP_FRAME_MANAGED] = JAVA,  [TP_FRAME_OTHER] = OTHER,
};

static void add_to_function(struct writer *writer, const struct tp_function *place, uint32_t index)
{
    if (index >= writer->functions.count)
        TP_PUSH(&writer->functions,
                (struct function){.name = place->name, .binary = "", .file = ""});

    struct function *function = &writer->functions.items[index];

    if (*function->binary == '\0')
        function->binary = place->binary;
    if (*function->file == '\0')
        function->file = place->file;
    function->is_managed |= place->type == TP_FRAME_JIT || place->type == TP_FRAME_MANAGED;
    TP_PUSH(&writer->frames, (struct frame){place, index});
}

static void find_functions(struct writer *writer)
{
    const struct tp_firefox_tables *tables = writer->tables;
    const char **scopes = tp_telling_scopes(tables->profile);
    struct tp_interner functions = {0};

    for (size_t i = 0; i < tables->frames.count; i++) {
        const struct tp_function *place =
            &tables->profile->functions.items[tables->frames.items[i]];
        const char *scope = scopes[tables->frames.items[i]];
        const char *key[] = {place->name, *scope != '\0' ? scope : NULL};

        add_to_function(writer, place, tp_intern(&functions, key, sizeof key) - 1);
    }
    tp_interner_deinit(&functions);
    free(scopes);
}

static void write_stacks(struct writer *writer)
{
    const struct tp_node *stacks = writer->tables->stacks.items + 1;
    size_t length = writer->tables->stacks.count - 1;

    begin_table(writer->json, "stackTable", length);
    PUT_COLUMN(writer->json, "frame", length, tp_json_put_integer, stacks[i].label - 1);
    PUT_COLUMN(writer->json, "prefix", length, tp_json_put_real,
               stacks[i].parent != 0 ? (double)stacks[i].parent - 1 : NAN);
    tp_json_end_object(writer->json);
}

/* A function has one file in this format, so a line of any other file is left out. */
static double line_of(const struct writer *writer, const struct frame *frame)
{
    bool is_in_file = tp_equal(frame->place->file, writer->functions.items[frame->function].file);

    return is_in_file && frame->place->line != 0 ? (double)frame->place->line : NAN;
}

static void write_frames(struct writer *writer)
{
    struct tp_json_writer *json = writer->json;
    const struct frame *frames = writer->frames.items;
    size_t length = writer->frames.count;

    begin_table(json, "frameTable", length);
    PUT_COLUMN(json, "func", length, tp_json_put_integer, frames[i].function);
    PUT_COLUMN(json, "category", length, tp_json_put_integer, categories[frames[i].place->type]);
    PUT_COLUMN(json, "line", length, tp_json_put_real, line_of(writer, &frames[i]));
    tp_firefox_fill_column(json, "address", length, NO_ADDRESS);
    tp_firefox_fill_column(json, "inlineDepth", length, 0);
    tp_firefox_fill_column(json, "subcategory", length, 0);
    tp_firefox_fill_column(json, "nativeSymbol", length, NAN);
    tp_firefox_fill_column(json, "innerWindowID", length, NAN);
    tp_firefox_fill_column(json, "column", length, NAN);
    tp_json_end_object(json);
}

static double index_or(struct tp_interner *table, const char *text, double if_empty)
{
    return *text != '\0' ? index_in(table, text) : if_empty;
}

static void write_functions(struct writer *writer)
{
    struct tp_json_writer *json = writer->json;
    const struct function *functions = writer->functions.items;
    size_t length = writer->functions.count;

    begin_table(json, "funcTable", length);
    PUT_COLUMN(json, "name", length, tp_json_put_integer,
               tp_firefox_string(writer->tables, functions[i].name));
    PUT_COLUMN(json, "resource", length, tp_json_put_real,
               index_or(&writer->binaries, functions[i].binary, NO_RESOURCE));
    PUT_COLUMN(json, "source", length, tp_json_put_real,
               index_or(&writer->files, functions[i].file, NAN));

    /* The viewer can hide either the functions that are "JS" or all the others. */
    PUT_COLUMN(json, "isJS", length, tp_json_put_bool, functions[i].is_managed);
    PUT_COLUMN(json, "relevantForJS", length, tp_json_put_bool, false);
    tp_firefox_fill_column(json, "lineNumber", length, NAN);
    tp_firefox_fill_column(json, "columnNumber", length, NAN);
    tp_json_end_object(json);
}

static const char *text_at(const struct tp_interner *table, size_t index)
{
    return table->keys.items[index].bytes;
}

static const char *binary_name(const struct writer *writer, size_t index)
{
    return tp_base_name(tp_shown_binary(text_at(&writer->binaries, index)));
}

static void write_resources(struct writer *writer)
{
    struct tp_json_writer *json = writer->json;
    size_t length = writer->binaries.keys.count;

    begin_table(json, "resourceTable", length);
    PUT_COLUMN(json, "name", length, tp_json_put_integer,
               tp_firefox_string(writer->tables, binary_name(writer, i)));
    PUT_COLUMN(json, "lib", length, tp_json_put_integer, (int64_t)i);
    tp_firefox_fill_column(json, "type", length, LIBRARY_RESOURCE);
    tp_firefox_fill_column(json, "host", length, NAN);
    tp_json_end_object(json);
}

static void write_sources(struct writer *writer)
{
    struct tp_json_writer *json = writer->json;
    size_t length = writer->files.keys.count;

    begin_table(json, "sources", length);
    PUT_COLUMN(json, "filename", length, tp_json_put_integer,
               tp_firefox_string(writer->tables, text_at(&writer->files, i)));
    tp_firefox_fill_column(json, "id", length, NAN);
    tp_firefox_fill_column(json, "startLine", length, 1);
    tp_firefox_fill_column(json, "startColumn", length, 1);
    tp_firefox_fill_column(json, "sourceMapURL", length, NAN);
    tp_json_end_object(json);
}

static void write_no_symbols(struct tp_json_writer *json)
{
    static const char *const columns[] = {"libIndex", "address", "name", "functionSize"};

    begin_table(json, "nativeSymbols", 0);
    for (size_t i = 0; i < TP_COUNT_OF(columns); i++)
        tp_firefox_fill_column(json, columns[i], 0, 0);
    tp_json_end_object(json);
}

static void write_libraries(struct writer *writer)
{
    struct tp_json_writer *json = writer->json;

    tp_json_begin_array(json, "libs");
    for (size_t i = 0; i < writer->binaries.keys.count; i++) {
        tp_json_begin_object(json, NULL);
        tp_json_put_text(json, "name", binary_name(writer, i));
        tp_json_put_text(json, "debugName", binary_name(writer, i));
        tp_json_put_text(json, "path", text_at(&writer->binaries, i));
        tp_json_put_text(json, "debugPath", text_at(&writer->binaries, i));
        tp_json_put_text(json, "arch", "");
        tp_json_put_text(json, "breakpadId", "");
        tp_json_put_null(json, "codeId");
        tp_json_end_object(json);
    }
    tp_json_end_array(json);
}

/* Each table adds to those that are written after it. */
void tp_firefox_write_tables(struct tp_firefox_tables *tables, struct tp_json_writer *json)
{
    struct writer writer = {.tables = tables, .json = json};

    find_functions(&writer);
    tp_json_begin_object(json, "shared");
    write_stacks(&writer);
    write_frames(&writer);
    write_functions(&writer);
    write_resources(&writer);
    write_sources(&writer);
    write_no_symbols(json);
    PUT_COLUMN(json, "stringArray", tables->strings.keys.count, tp_json_put_text,
               text_at(&tables->strings, i));
    tp_json_end_object(json);
    write_libraries(&writer);

    free(writer.frames.items);
    free(writer.functions.items);
    tp_interner_deinit(&writer.binaries);
    tp_interner_deinit(&writer.files);
}

void tp_firefox_tables_deinit(struct tp_firefox_tables *tables)
{
    tp_interner_deinit(&tables->strings);
    free(tables->frames.items);
    tp_nodes_deinit(&tables->stacks);
    tp_projection_deinit(&tables->projection);
}
