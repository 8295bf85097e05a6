/* A kernel module is an object file. Its loader puts the sections of code one after another, and
 * only then fills in the branches that leave a section; in the file each leads to itself. */
#include "binary/module.h"
#include "base/text.h"
#include "binary/elf_symbols.h"
#include "sources/etm/patches.h"

enum { A64_OFFSET_MASK = (1 << 26) - 1, A64_REACH = 1 << 27 };

struct loader {
    struct tp_etm_layout *layout;
    Elf *elf;
    struct tp_map regions; /* by section */

    struct tp_interner kernel_names;
    TP_VEC(uint64_t) kernel_addresses; /* by the id of the name */
};

static void place_sections(struct loader *loader, const struct tp_mapping *mapping,
                           const struct tp_binary *module)
{
    struct tp_etm_layout *layout = loader->layout;
    struct tp_module_section placed = {0};
    uint64_t room = mapping->end - mapping->start;
    uint64_t unread = module->image.left; /* so that sections which overlap cannot multiply it */

    while (tp_next_module_section(module, &placed) && placed.end <= room) {
        const GElf_Shdr *header = &placed.header;
        struct tp_cursor bytes = tp_binary_bytes_from(module, header->sh_offset);

        if (header->sh_type != SHT_PROGBITS || header->sh_size > TP_MIN(bytes.left, unread))
            continue;

        uint8_t *copy = tp_alloc(header->sh_size + 1, 1);

        memcpy(copy, bytes.next, header->sh_size);
        unread -= header->sh_size;
        TP_PUSH(&layout->owned_bytes, copy);
        tp_map_set(&loader->regions, elf_ndxscn(placed.section), layout->regions.count);
        TP_PUSH(&layout->regions, (struct tp_etm_region){
                                      .start = mapping->start + placed.start,
                                      .end = mapping->start + placed.end,
                                      .bytes = copy,
                                      .file_offset = header->sh_offset,
                                  });
    }
}

static void index_kernel_symbols(struct loader *loader, struct tp_kernel_image kernel)
{
    struct tp_symbol_table table = {0};

    if (kernel.vmlinux != NULL)
        tp_add_elf_symbols(&table, NULL, kernel.vmlinux, ".symtab");
    for (size_t i = 0; i < table.symbols.count; i++) {
        const struct tp_table_symbol *symbol = &table.symbols.items[i];

        if (symbol->binding != TP_BINDING_LOCAL) {
            uint32_t id = tp_intern(&loader->kernel_names, symbol->name, strlen(symbol->name));

            TP_EXTEND(&loader->kernel_addresses, (size_t)id + 1);
            loader->kernel_addresses.items[id] = symbol->start + kernel.shift;
        }
    }
    tp_symbol_table_deinit(&table);
}

/* Returns the run-time address of a symbol, or 0 if it is unknown. */
static uint64_t address_of(const void *context, size_t table_section, size_t index)
{
    const struct loader *loader = context;
    Elf_Scn *table = elf_getscn(loader->elf, table_section);
    GElf_Shdr header;
    GElf_Sym symbol;

    if (gelf_getshdr(table, &header) == NULL ||
        gelf_getsym(elf_getdata(table, NULL), (int)index, &symbol) == NULL)
        return 0;
    if (symbol.st_shndx != SHN_UNDEF) {
        uint64_t region = tp_map_get(&loader->regions, symbol.st_shndx);

        return region != 0 ? loader->layout->regions.items[region].start + symbol.st_value : 0;
    }

    const char *name = elf_strptr(loader->elf, header.sh_link, symbol.st_name);
    uint32_t id = name != NULL ? tp_intern_find(&loader->kernel_names, name, strlen(name)) : 0;

    return id != 0 ? loader->kernel_addresses.items[id] : 0;
}

/* A target out of reach went through a veneer that the loader made, and that no file has. */
static bool patch_a64_branch(const struct tp_etm_region *region, uint64_t offset, uint64_t target)
{
    uint64_t distance = target - (region->start + offset);
    uint8_t *place = (uint8_t *)region->bytes + offset; /* our own copy */
    uint32_t opcode;

    if (distance + A64_REACH >= UINT64_C(2) * A64_REACH ||
        region->end - region->start - offset < sizeof opcode)
        return false;
    memcpy(&opcode, place, sizeof opcode);
    opcode = (opcode & ~A64_OFFSET_MASK) | (distance / sizeof opcode & A64_OFFSET_MASK);
    memcpy(place, &opcode, sizeof opcode);
    return true;
}

static bool is_a64_branch(uint64_t type)
{
    return type == R_AARCH64_CALL26 || type == R_AARCH64_JUMP26;
}

static void relocate_section(struct loader *loader, Elf_Data *data, const GElf_Shdr *header)
{
    uint32_t index = (uint32_t)tp_map_get(&loader->regions, header->sh_info);
    const struct tp_etm_region *region = &loader->layout->regions.items[index];
    GElf_Rela entry;

    for (int i = 0; index != 0 && tp_get_relocation(data, i, &entry); i++) {
        if (entry.r_offset >= region->end - region->start)
            continue;
        if (is_a64_branch(GELF_R_TYPE(entry.r_info))) {
            uint64_t symbol = address_of(loader, header->sh_link, GELF_R_SYM(entry.r_info));

            if (symbol != 0 && patch_a64_branch(region, entry.r_offset, symbol + entry.r_addend))
                continue;
        }
        /* The mark matters only where the instruction turns out to be a direct branch. */
        tp_map_set(&loader->layout->unknown_targets, tp_pair(index, (uint32_t)entry.r_offset),
                   true);
    }
}

void tp_etm_lay_out_module(struct tp_etm_layout *layout, const struct tp_mapping *mapping,
                           const struct tp_binary *module, struct tp_kernel_image kernel)
{
    struct loader loader = {.layout = layout, .elf = module->elf};
    size_t first_region = layout->regions.count;
    GElf_Shdr header;

    place_sections(&loader, mapping, module);
    index_kernel_symbols(&loader, kernel);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(loader.elf, section)) != NULL;)
        if (gelf_getshdr(section, &header) != NULL &&
            (header.sh_type == SHT_RELA || header.sh_type == SHT_REL))
            relocate_section(&loader, elf_getdata(section, NULL), &header);
    tp_etm_mark_patches(layout, first_region,
                        (struct tp_etm_patched_file){module, 0, address_of, &loader});
    tp_map_deinit(&loader.regions);
    tp_interner_deinit(&loader.kernel_names);
    free(loader.kernel_addresses.items);
}
