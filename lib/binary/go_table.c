#include "binary/go_table.h"

#include "base/limits.h"

#define MAGIC_1_16 0xfffffffa
#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

enum { INLINE_INDEX_VALUES = 2, INLINE_TREE_DATA = 3 }; /* places in a function's two lists */

/* Places of words in the runtime's `moduledata`. */
enum { MODULE_NAMES = 1, MODULE_TEXT = 22, MODULE_DATA_1_18 = 38, MODULE_DATA_1_20 = 40 };

struct tp_go_table {
    const struct tp_binary *binary;
    uint64_t address;
    uint64_t functions_address;
    uint32_t magic;
    size_t instruction_size;
    size_t word_size;
    size_t entry_size; /* of each number in the index */
    uint64_t function_count;
    uint64_t text;          /* what entries count from */
    uint64_t function_data; /* what the offsets of inline trees count from; 0 if unknown */
    struct tp_cursor names;
    struct tp_cursor unit_files;
    struct tp_cursor file_names;
    struct tp_cursor values;
    struct tp_cursor functions;
    uint8_t *relocated; /* a copy of `functions`, or NULL */
};

struct function {
    uint64_t entry;
    uint32_t name;
    uint32_t files; /* these three are offsets in `values`, or 0 */
    uint32_t lines;
    uint32_t inline_indexes;
    uint32_t unit;
    uint32_t start_line;
    uint64_t inline_tree; /* an address, or 0 */
};

static uint64_t item_at(struct tp_cursor list, uint64_t index, size_t item_size)
{
    tp_take_array(&list, index, item_size);
    return tp_uint(&list, item_size);
}

/* Opening */

static bool read_header(struct tp_go_table *table, struct tp_cursor bytes)
{
    struct tp_cursor header = bytes;
    struct tp_cursor *parts[] = {&table->names, &table->unit_files, &table->file_names,
                                 &table->values, &table->functions};

    table->magic = tp_u32(&header);
    if (table->magic != MAGIC_1_16 && table->magic != MAGIC_1_18 && table->magic != MAGIC_1_20)
        return false;
    if (tp_u16(&header) != 0)
        return false;
    table->instruction_size = tp_u8(&header);
    if (tp_u8(&header) != table->word_size)
        return false;
    table->entry_size = table->magic == MAGIC_1_16 ? table->word_size : sizeof(uint32_t);
    table->function_count = tp_uint(&header, table->word_size);
    tp_skip(&header, table->word_size);
    table->text = table->magic == MAGIC_1_16 ? 0 : tp_uint(&header, table->word_size);
    for (size_t i = 0; i < TP_COUNT_OF(parts); i++)
        *parts[i] = tp_cursor_from(bytes, tp_uint(&header, table->word_size));
    table->functions_address = table->address + (bytes.left - table->functions.left);
    return table->function_count > 0 && !table->functions.overrun &&
           table->function_count < table->functions.left / (2 * table->entry_size);
}

/* The table starts its own section, except that an external linker merges it into the last one. */
static bool find_header(struct tp_go_table *table)
{
    static const char *const sections[] = {".gopclntab", ".data.rel.ro.gopclntab", ".data.rel.ro"};

    for (size_t i = 0; i < TP_COUNT_OF(sections); i++) {
        GElf_Shdr header;
        struct tp_cursor bytes =
            tp_section_bytes(tp_binary_section(table->binary, sections[i], &header));

        for (size_t offset = 0; offset < bytes.left; offset += table->word_size) {
            table->address = header.sh_addr + offset;
            if (read_header(table, tp_cursor_from(bytes, offset)))
                return true;
        }
    }
    return false;
}

/* In position-independent code, some linkers store a pointer's value only in its relocation. */
static Elf_Data *relocations_of(const struct tp_binary *binary)
{
    return elf_getdata(tp_binary_section(binary, ".rela.dyn", &(GElf_Shdr){0}), NULL);
}

/* Finds the first one whose place or value, whichever is not 0 in *wanted, is as given. */
static bool find_relocation(const struct tp_binary *binary, GElf_Rela *wanted)
{
    Elf_Data *data = relocations_of(binary);
    GElf_Rela found;

    for (int i = 0; tp_get_relocation(data, i, &found); i++) {
        if (wanted->r_offset != 0 ? found.r_offset == wanted->r_offset
                                  : found.r_addend == wanted->r_addend) {
            *wanted = found;
            return true;
        }
    }
    return false;
}

static uint64_t pointer_at(const struct tp_go_table *table, uint64_t address, size_t index)
{
    GElf_Rela relocation = {.r_offset = address + index * table->word_size};
    uint64_t value = item_at(tp_binary_bytes_at(table->binary, address), index, table->word_size);

    return value == 0 && find_relocation(table->binary, &relocation) ? (uint64_t)relocation.r_addend
                                                                     : value;
}

/* The runtime's `moduledata` starts with pointers to the table and to its names. */
static bool is_module(const struct tp_go_table *table, uint64_t address)
{
    uint64_t names = pointer_at(table, address, MODULE_NAMES);

    return tp_binary_bytes_at(table->binary, names).next == table->names.next;
}

/* Returns its address, or 0. */
static uint64_t find_module(const struct tp_go_table *table)
{
    static const char *const sections[] = {".go.module", ".noptrdata"};
    GElf_Rela relocation = {.r_addend = (int64_t)table->address};

    for (size_t i = 0; i < TP_COUNT_OF(sections); i++) {
        GElf_Shdr header;
        struct tp_cursor words =
            tp_section_bytes(tp_binary_section(table->binary, sections[i], &header));

        for (uint64_t offset = 0; words.left >= table->word_size; offset += table->word_size) {
            if (tp_uint(&words, table->word_size) == table->address &&
                is_module(table, header.sh_addr + offset))
                return header.sh_addr + offset;
        }
    }
    if (find_relocation(table->binary, &relocation) && is_module(table, relocation.r_offset))
        return relocation.r_offset;
    return 0;
}

/* The header's address of the code may be unrelocated, and later versions leave it out. */
static bool read_module(struct tp_go_table *table)
{
    uint64_t module = find_module(table);

    if (module != 0) {
        table->text = pointer_at(table, module, MODULE_TEXT);
        table->function_data = pointer_at(
            table, module, table->magic == MAGIC_1_18 ? MODULE_DATA_1_18 : MODULE_DATA_1_20);
    }
    return table->text != 0;
}

/* Go 1.16's functions hold addresses, where later ones hold offsets. */
static void relocate_functions(struct tp_go_table *table)
{
    Elf_Data *data = relocations_of(table->binary);
    size_t size = table->functions.left;
    GElf_Rela relocation;

    table->relocated = memcpy(tp_alloc(size, 1), table->functions.next, size);
    table->functions.next = table->relocated;
    for (int i = 0; tp_get_relocation(data, i, &relocation); i++) {
        uint64_t offset = relocation.r_offset - table->functions_address;

        if (offset <= size - table->word_size)
            memcpy(table->relocated + offset, &relocation.r_addend, table->word_size);
    }
}

struct tp_go_table *tp_go_table_open(const struct tp_binary *binary)
{
    struct tp_go_table table = {
        .binary = binary, .word_size = binary->is_64_bit ? sizeof(uint64_t) : sizeof(uint32_t)};
    bool is_go = tp_binary_has_section(binary, ".go.buildinfo") ||
                 tp_binary_has_section(binary, ".gopclntab");

    if (!is_go || !find_header(&table) || (table.magic != MAGIC_1_16 && !read_module(&table)))
        return NULL;
    if (table.magic == MAGIC_1_16 && item_at(table.functions, 0, table.word_size) == 0)
        relocate_functions(&table);
    return memcpy(TP_NEW(struct tp_go_table), &table, sizeof table);
}

void tp_go_table_close(struct tp_go_table *table)
{
    if (table != NULL)
        free(table->relocated);
    free(table);
}

/* Functions */

static uint64_t entry_of(const struct tp_go_table *table, uint64_t index)
{
    return table->text + item_at(table->functions, 2 * index, table->entry_size);
}

/* `list` is the function's list of data: addresses in Go 1.16, and offsets later. */
static uint64_t inline_tree_in(const struct tp_go_table *table, struct tp_cursor list)
{
    if (table->magic == MAGIC_1_16) {
        tp_skip(&list, (list.next - table->functions.next) % table->word_size);
        return item_at(list, INLINE_TREE_DATA, table->word_size);
    }

    uint64_t offset = item_at(list, INLINE_TREE_DATA, sizeof(uint32_t));

    return offset != UINT32_MAX && table->function_data != 0 ? table->function_data + offset : 0;
}

static bool read_function(const struct tp_go_table *table, uint64_t index,
                          struct function *function)
{
    struct tp_cursor bytes = tp_cursor_from(
        table->functions, item_at(table->functions, 2 * index + 1, table->entry_size));

    *function = (struct function){.entry = table->text + tp_uint(&bytes, table->entry_size)};
    function->name = tp_u32(&bytes);
    tp_skip(&bytes, 3 * sizeof(uint32_t)); /* its arguments, deferred calls and stack sizes */
    function->files = tp_u32(&bytes);
    function->lines = tp_u32(&bytes);

    uint32_t value_count = tp_u32(&bytes);

    function->unit = tp_u32(&bytes);
    if (table->magic == MAGIC_1_20)
        function->start_line = tp_u32(&bytes);
    tp_skip(&bytes, 3); /* its kind and flags */

    uint8_t data_count = tp_u8(&bytes);
    struct tp_cursor values = tp_take_cursor(&bytes, (uint64_t)value_count * sizeof(uint32_t));

    if (bytes.overrun)
        return false;
    function->inline_indexes = item_at(values, INLINE_INDEX_VALUES, sizeof(uint32_t));
    if (data_count > INLINE_TREE_DATA)
        function->inline_tree = inline_tree_in(table, bytes);
    return true;
}

/* The index has one more entry than there are functions, which is the end of the last. */
static bool find_function(const struct tp_go_table *table, uint64_t address,
                          struct function *function)
{
    uint64_t low = 0;
    uint64_t high = table->function_count;

    if (address < entry_of(table, low) || address >= entry_of(table, high))
        return false;
    while (high - low > 1) {
        uint64_t middle = low + (high - low) / 2;

        if (entry_of(table, middle) <= address)
            low = middle;
        else
            high = middle;
    }
    return read_function(table, low, function);
}

const char *tp_go_function(const struct tp_go_table *table, uint64_t address)
{
    struct function function;
    const char *name =
        find_function(table, address, &function) ? tp_string_at(table->names, function.name) : "";

    return name[0] != '\0' ? name : NULL;
}

/* Source */

/* Values are pairs of a signed change and the length of code that it holds for. Returns -1 if there
 * is none at `offset` from the function's entry. */
static int32_t value_at(const struct tp_go_table *table, uint32_t values, uint64_t offset)
{
    struct tp_cursor pairs = tp_cursor_from(table->values, values);
    uint32_t value = UINT32_MAX;

    for (uint64_t end = 0; values != 0 && !pairs.overrun;) {
        uint32_t change = tp_uleb(&pairs);

        if (change == 0 && end > 0)
            break;
        value += change & 1 ? ~(change >> 1) : change >> 1;
        end += tp_uleb(&pairs) * table->instruction_size;
        if (offset < end)
            return (int32_t)value;
    }
    return -1;
}

static struct tp_source_place place_at(const struct tp_go_table *table,
                                       const struct function *function, uint64_t offset)
{
    struct tp_source_place place = {.function = tp_string_at(table->names, function->name),
                                    .file = "",
                                    .start_line = function->start_line};
    int32_t file = value_at(table, function->files, offset);
    int32_t line = value_at(table, function->lines, offset);

    if (file >= 0 && line > 0) {
        uint64_t index = (uint64_t)function->unit + file;

        place.file =
            tp_string_at(table->file_names, item_at(table->unit_files, index, sizeof(uint32_t)));
        place.line = line;
    }
    return place;
}

/* Names *place after an inlined call, and moves *offset to code that has the line of that call. */
static bool read_inlined_call(const struct tp_go_table *table, const struct function *function,
                              int32_t index, struct tp_source_place *place, uint64_t *offset)
{
    enum { SIZE_1_16 = 20, NAME_AT_1_16 = 12, SIZE_1_20 = 16, NAME_AT_1_20 = 4 };
    bool is_new = table->magic == MAGIC_1_20;
    struct tp_cursor call = tp_binary_bytes_at(table->binary, function->inline_tree);

    tp_take_array(&call, index, is_new ? SIZE_1_20 : SIZE_1_16);
    tp_skip(&call, is_new ? NAME_AT_1_20 : NAME_AT_1_16);

    uint32_t name = tp_u32(&call);
    bool starts_name = name == 0 || item_at(table->names, name - 1, 1) == '\0';

    place->function = tp_string_at(table->names, name);
    *offset = tp_u32(&call);
    place->start_line = is_new ? tp_u32(&call) : 0;
    return function->inline_tree != 0 && !call.overrun && starts_name && place->function[0] != '\0';
}

void tp_go_source(const struct tp_go_table *table, uint64_t address,
                  struct tp_source_places *places)
{
    struct function function;

    places->count = 0;
    if (!find_function(table, address, &function))
        return;

    uint64_t offset = address - function.entry;

    /* A caller comes before its callees in the tree. */
    for (int32_t callee = INT32_MAX; places->count <= TP_MAX_DWARF_NESTING;) {
        int32_t index = value_at(table, function.inline_indexes, offset);

        TP_PUSH(places, place_at(table, &function, offset));
        if (index < 0)
            return;
        if (index >= callee ||
            !read_inlined_call(table, &function, index, &TP_LAST(places), &offset))
            break;
        callee = index;
    }
    places->count = 0;
}
