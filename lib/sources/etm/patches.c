#include "sources/etm/patches.h"

#include "base/buffer.h"
#include "base/text.h"
#include "sources/etm/waypoints.h"

enum { INSTRUCTION_SIZE = 4, RELATIVE_KEY_SIZE = 16, ALTERNATIVE_SIZE = 12, WORDS_IN_A_KEY = 3 };

struct marker {
    const struct tp_etm_layout *layout;
    const struct tp_binary *binary;
    uint64_t shift;           /* to add to a pointer in a table */
    struct tp_ranges regions; /* their indexes, by address */
    struct tp_ranges sites;
};

/* A copy of a table, with its relocations applied. */
struct table {
    struct tp_buffer content;
    uint64_t address; /* at run time */
};

/* Reading the tables */

static size_t pointer_size(const struct marker *marker)
{
    return marker->binary->is_64_bit ? sizeof(uint64_t) : sizeof(uint32_t);
}

static struct tp_cursor table_from(const struct table *table, uint64_t offset)
{
    struct tp_cursor cursor = tp_cursor_over(table->content.bytes, table->content.size);

    tp_skip(&cursor, offset);
    return cursor;
}

static uint64_t pointer_at(const struct marker *marker, const struct table *table, size_t offset)
{
    struct tp_cursor field = table_from(table, offset);

    return tp_etm_address_of(tp_uint(&field, pointer_size(marker)) + marker->shift);
}

static uint64_t relative_at(const struct table *table, size_t offset)
{
    struct tp_cursor field = table_from(table, offset);

    return table->address + offset + (uint64_t)(int64_t)(int32_t)tp_u32(&field);
}

/* This is also true for code that cannot be read. */
static bool may_have_waypoint(const struct marker *marker, uint64_t start, size_t size)
{
    const struct tp_interval *found = tp_ranges_find(&marker->regions, start);

    if (found == NULL || found->end - start < size || marker->binary->machine != EM_AARCH64)
        return true;

    const uint8_t *code =
        marker->layout->regions.items[found->value].bytes + (start - found->start);

    for (size_t at = 0; at + INSTRUCTION_SIZE <= size; at += INSTRUCTION_SIZE)
        if (tp_etm_classify(TP_ETM_BLOCK_A64, start + at, code + at).type != TP_INSTRUCTION_OTHER)
            return true;
    return false;
}

static void mark(struct marker *marker, uint64_t start, size_t size)
{
    if (tp_ranges_find(&marker->regions, start) != NULL)
        tp_ranges_insert_trimming(&marker->sites,
                                  (struct tp_interval){start, tp_end_of(start, size), 0});
}

/* Nothing says which of two forms the table has, so both are tried. The wrong one finds no code. */
static void mark_static_keys(struct marker *marker, const struct table *table)
{
    size_t size = table->content.size;
    size_t absolute_size = WORDS_IN_A_KEY * pointer_size(marker);

    for (size_t at = 0; at + absolute_size <= size; at += absolute_size)
        mark(marker, pointer_at(marker, table, at), INSTRUCTION_SIZE);
    for (size_t at = 0; marker->binary->is_64_bit && at + RELATIVE_KEY_SIZE <= size;
         at += RELATIVE_KEY_SIZE)
        mark(marker, relative_at(table, at), INSTRUCTION_SIZE);
}

/* Where neither version has a waypoint, the trace and its ranges are the same for both. */
static void mark_alternatives(struct marker *marker, const struct table *table)
{
    for (size_t at = 0; at + ALTERNATIVE_SIZE <= table->content.size; at += ALTERNATIVE_SIZE) {
        uint64_t site = relative_at(table, at);
        uint64_t replacement = relative_at(table, at + sizeof(int32_t));
        struct tp_cursor sizes = table_from(table, at + 2 * sizeof(int32_t) + sizeof(uint16_t));
        uint8_t site_size = tp_u8(&sizes);
        uint8_t replacement_size = tp_u8(&sizes);

        if (replacement_size == 0 || may_have_waypoint(marker, site, site_size) ||
            may_have_waypoint(marker, replacement, replacement_size))
            mark(marker, site, site_size);
    }
}

static void mark_ftrace_calls(struct marker *marker, const struct table *table)
{
    size_t step = pointer_size(marker);

    for (size_t at = 0; at + step <= table->content.size; at += step) {
        uint64_t site = pointer_at(marker, table, at);

        if (may_have_waypoint(marker, site, INSTRUCTION_SIZE))
            mark(marker, site, INSTRUCTION_SIZE);
    }
}

/* A module has a section for each table. The kernel's linker merges most into larger ones. */
static const struct kind {
    const char *section;
    const char *start_symbol;
    const char *end_symbol;
    void (*mark)(struct marker *marker, const struct table *table);
} kinds[] = {
    {"__jump_table", "__start___jump_table", "__stop___jump_table", mark_static_keys},
    {".altinstructions", "__alt_instructions", "__alt_instructions_end", mark_alternatives},
    {"__mcount_loc", "__start_mcount_loc", "__stop_mcount_loc", mark_ftrace_calls},
};

/* Finding the tables */

static void store(struct table *table, uint64_t offset, uint64_t value, size_t size)
{
    if (offset <= table->content.size && table->content.size - offset >= size)
        memcpy(table->content.bytes + offset, &value, size);
}

/* Returns the link addresses of a kernel's table, which are equal if it has none. */
static struct tp_interval find_kernel_table(const struct tp_binary *vmlinux,
                                            const struct kind *kind)
{
    struct tp_interval table = {0};
    GElf_Shdr header;
    GElf_Sym symbol;

    if (tp_binary_section(vmlinux, kind->section, &header) != NULL)
        return (struct tp_interval){header.sh_addr, tp_end_of(header.sh_addr, header.sh_size), 0};

    Elf_Data *symbols = elf_getdata(tp_binary_section(vmlinux, ".symtab", &header), NULL);

    for (int i = 0; symbols != NULL && gelf_getsym(symbols, i, &symbol) != NULL; i++) {
        const char *name = elf_strptr(vmlinux->elf, header.sh_link, symbol.st_name);

        if (name != NULL && tp_equal(name, kind->start_symbol))
            table.start = symbol.st_value;
        else if (name != NULL && tp_equal(name, kind->end_symbol))
            table.end = symbol.st_value;
    }
    return table.start < table.end ? table : (struct tp_interval){0};
}

static void load_kernel_table(struct table *table, const struct tp_etm_patched_file *file,
                              const struct kind *kind)
{
    struct tp_interval place = find_kernel_table(file->binary, kind);
    struct tp_cursor bytes = tp_binary_bytes_at(file->binary, place.start);
    GElf_Shdr header;
    Elf_Data *data = elf_getdata(tp_binary_section(file->binary, ".rela.dyn", &header), NULL);
    GElf_Rela entry;

    table->address = place.start + file->shift;
    tp_append(&table->content, bytes.next, TP_MIN(bytes.left, place.end - place.start));

    /* A kernel that can be moved may have its pointers only in its relocations. */
    for (int i = 0; table->content.size > 0 && tp_get_relocation(data, i, &entry); i++)
        if (GELF_R_TYPE(entry.r_info) == R_AARCH64_RELATIVE)
            store(table, entry.r_offset - place.start, (uint64_t)entry.r_addend, sizeof(uint64_t));
}

static void relocate_module_entry(struct table *table, const GElf_Rela *entry, uint64_t symbol)
{
    uint64_t value = symbol + (uint64_t)entry->r_addend;
    struct tp_cursor field = table_from(table, entry->r_offset);

    switch (GELF_R_TYPE(entry->r_info)) {
    case R_AARCH64_ABS64:
        store(table, entry->r_offset, value, sizeof(uint64_t));
        break;
    case R_AARCH64_PREL32:
        store(table, entry->r_offset, value - (table->address + entry->r_offset), sizeof(uint32_t));
        break;
    case R_ARM_ABS32: /* its addend is in the field */
        store(table, entry->r_offset, value + tp_u32(&field), sizeof(uint32_t));
        break;
    default:
        break;
    }
}

static void load_module_table(struct table *table, const struct tp_etm_patched_file *file,
                              const struct kind *kind)
{
    GElf_Shdr header;
    GElf_Rela entry;
    Elf_Scn *target = tp_binary_section(file->binary, kind->section, &header);
    struct tp_cursor bytes = tp_binary_section_bytes(file->binary, kind->section);

    tp_append(&table->content, bytes.next, bytes.left);
    for (Elf_Scn *section = NULL;
         bytes.left > 0 && (section = elf_nextscn(file->binary->elf, section)) != NULL;) {
        if (gelf_getshdr(section, &header) == NULL || header.sh_info != elf_ndxscn(target) ||
            (header.sh_type != SHT_RELA && header.sh_type != SHT_REL))
            continue;
        for (int i = 0; tp_get_relocation(elf_getdata(section, NULL), i, &entry); i++)
            relocate_module_entry(
                table, &entry,
                file->find_symbol(file->context, header.sh_link, GELF_R_SYM(entry.r_info)));
    }
}

void tp_etm_mark_patches(struct tp_etm_layout *layout, size_t first_region,
                         struct tp_etm_patched_file file)
{
    struct marker marker = {.layout = layout, .binary = file.binary, .shift = file.shift};

    if (layout->trusts_files || first_region == layout->regions.count)
        return;
    for (size_t index = first_region; index < layout->regions.count; index++) {
        struct tp_etm_region *region = &layout->regions.items[index];

        tp_ranges_insert_trimming(&marker.regions,
                                  (struct tp_interval){region->start, region->end, index});
        region->patches = (uint32_t)layout->patches.count + 1;
    }
    for (size_t i = 0; i < TP_COUNT_OF(kinds); i++) {
        /* For a module, any address will do from which 32-bit offsets reach the code. */
        struct table table = {.address = TP_LAST(&layout->regions).end};

        if (file.find_symbol != NULL)
            load_module_table(&table, &file, &kinds[i]);
        else
            load_kernel_table(&table, &file, &kinds[i]);
        kinds[i].mark(&marker, &table);
        tp_buffer_deinit(&table.content);
    }
    TP_PUSH(&layout->patches, marker.sites);
    tp_ranges_deinit(&marker.regions);
}
