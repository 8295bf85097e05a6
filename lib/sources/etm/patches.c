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

/* Code that is not at hand may hold one too. */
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

/* Nothing says which form the table has. Read in the wrong one, it points at no code. */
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

static struct marker begin(const struct tp_etm_layout *layout, size_t first_region,
                           const struct tp_binary *binary)
{
    struct marker marker = {.layout = layout, .binary = binary};

    for (size_t index = first_region; index < layout->regions.count; index++) {
        const struct tp_etm_region *region = &layout->regions.items[index];

        tp_ranges_insert_trimming(&marker.regions,
                                  (struct tp_interval){region->start, region->end, index});
    }
    return marker;
}

static void finish(struct marker *marker, struct tp_etm_layout *layout, size_t first_region)
{
    TP_PUSH(&layout->patches, marker->sites);
    for (size_t index = first_region; index < layout->regions.count; index++)
        layout->regions.items[index].patches = (uint32_t)layout->patches.count;
    tp_ranges_deinit(&marker->regions);
}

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

/* A kernel that can be moved may have its pointers only in its relocations. */
static void relocate_kernel_table(struct table *table, const struct tp_binary *vmlinux,
                                  uint64_t link_address)
{
    GElf_Shdr header;
    Elf_Data *data = elf_getdata(tp_binary_section(vmlinux, ".rela.dyn", &header), NULL);
    GElf_Rela entry;

    for (int i = 0; tp_get_relocation(data, i, &entry); i++)
        if (GELF_R_TYPE(entry.r_info) == R_AARCH64_RELATIVE)
            store(table, entry.r_offset - link_address, (uint64_t)entry.r_addend, sizeof(uint64_t));
}

void tp_etm_mark_kernel_patches(struct tp_etm_layout *layout, size_t first_region,
                                struct tp_kernel_image kernel)
{
    struct marker marker = begin(layout, first_region, kernel.vmlinux);

    marker.shift = kernel.shift;
    for (size_t i = 0; i < TP_COUNT_OF(kinds); i++) {
        struct tp_interval place = find_kernel_table(kernel.vmlinux, &kinds[i]);
        struct tp_cursor bytes = tp_binary_bytes_at(kernel.vmlinux, place.start);
        struct table table = {.address = place.start + kernel.shift};

        if (place.start == place.end || bytes.left == 0)
            continue;
        tp_append(&table.content, bytes.next, TP_MIN(bytes.left, place.end - place.start));
        relocate_kernel_table(&table, kernel.vmlinux, place.start);
        kinds[i].mark(&marker, &table);
        tp_buffer_deinit(&table.content);
    }
    finish(&marker, layout, first_region);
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

static void relocate_module_table(struct table *table, Elf *elf, Elf_Scn *target,
                                  tp_etm_symbol_finder *find_symbol, const void *context)
{
    GElf_Shdr header;
    GElf_Rela entry;

    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) != NULL;) {
        if (gelf_getshdr(section, &header) == NULL || header.sh_info != elf_ndxscn(target) ||
            (header.sh_type != SHT_RELA && header.sh_type != SHT_REL))
            continue;
        for (int i = 0; tp_get_relocation(elf_getdata(section, NULL), i, &entry); i++)
            relocate_module_entry(table, &entry,
                                  find_symbol(context, header.sh_link, GELF_R_SYM(entry.r_info)));
    }
}

void tp_etm_mark_module_patches(struct tp_etm_layout *layout, size_t first_region,
                                const struct tp_binary *module, tp_etm_symbol_finder *find_symbol,
                                const void *context)
{
    struct marker marker = begin(layout, first_region, module);
    GElf_Shdr header;

    for (size_t i = 0; i < TP_COUNT_OF(kinds) && first_region < layout->regions.count; i++) {
        Elf_Scn *section = tp_binary_section(module, kinds[i].section, &header);
        struct tp_cursor bytes = tp_binary_section_bytes(module, kinds[i].section);

        /* Any address will do from which 32-bit offsets reach the code. */
        struct table table = {.address = TP_LAST(&layout->regions).end};

        if (bytes.left == 0)
            continue;
        tp_append(&table.content, bytes.next, bytes.left);
        relocate_module_table(&table, module->elf, section, find_symbol, context);
        kinds[i].mark(&marker, &table);
        tp_buffer_deinit(&table.content);
    }
    finish(&marker, layout, first_region);
}
