#include "filters/unwind/cfi.h"

#include "base/buffer.h"
#include "binary/dwarf.h"
#include "binary/plt.h"
#include "filters/unwind/compile.h"

struct tp_cfi {
    struct tp_cfi_cache *cache;
    struct tp_binary *binary;
    const struct tp_machine *machine;
    Dwarf_CFI *eh_frame;
    struct tp_plt *plt;
    Dwarf *debug_frame; /* of the file that has that section, if one does */
    bool debug_frame_sought;
    struct tp_binary *mini_debug_info;
    struct tp_map rules; /* by address, to an index in `found` plus 1 */
    TP_VEC(const struct tp_rule *) found;
};

/* libdw overlooks the index in .eh_frame_hdr if that section comes after .eh_frame, as gold puts
 * it, and then reads every entry of the binary. Where it sees no .eh_frame, it finds both through
 * the program headers, so the section goes without its name for a moment. */
static Dwarf_CFI *open_eh_frame(const struct tp_binary *binary)
{
    GElf_Shdr header;
    GElf_Shdr index_header;
    Elf_Scn *section = tp_binary_section(binary, ".eh_frame", &header);
    Elf_Scn *index = tp_binary_section(binary, ".eh_frame_hdr", &index_header);
    Dwarf_CFI *found = NULL;

    if (section != NULL && index != NULL && elf_ndxscn(index) > elf_ndxscn(section)) {
        GElf_Shdr nameless = header;

        nameless.sh_name = 0;
        gelf_update_shdr(section, &nameless);
        found = dwarf_getcfi_elf(binary->elf);
        gelf_update_shdr(section, &header);
    }
    return found != NULL ? found : dwarf_getcfi_elf(binary->elf);
}

struct tp_cfi *tp_cfi_of(struct tp_cfi_cache *cache, struct tp_binary *binary,
                         const struct tp_machine *machine)
{
    uint32_t number = tp_map_number(&cache->table_numbers, (uintptr_t)binary);

    if (number > cache->tables.count) {
        TP_PUSH(&cache->tables, TP_NEW(struct tp_cfi));
        *TP_LAST(&cache->tables) = (struct tp_cfi){.cache = cache,
                                                   .binary = binary,
                                                   .machine = machine,
                                                   .eh_frame = open_eh_frame(binary),
                                                   .plt = tp_plt_create(binary)};
    }
    return cache->tables.items[number - 1];
}

void tp_cfi_cache_deinit(struct tp_cfi_cache *cache)
{
    for (size_t i = 0; i < cache->tables.count; i++) {
        struct tp_cfi *cfi = cache->tables.items[i];

        dwarf_cfi_end(cfi->eh_frame);
        tp_plt_destroy(cfi->plt);
        dwarf_end(cfi->debug_frame);
        tp_binary_close(cfi->mini_debug_info);
        tp_map_deinit(&cfi->rules);
        free(cfi->found.items);
        free(cfi);
    }
    free(cache->tables.items);
    tp_map_deinit(&cache->table_numbers);
    tp_interner_deinit(&cache->rules);
    tp_finder_deinit(&cache->finder);
}

/* libdw decompresses every debug section of a file that it opens, so it gets only those that have
 * the one we want. */
static Dwarf *open_debug_frame(struct tp_binary *file)
{
    if (file == NULL || !tp_binary_has_section(file, ".debug_frame"))
        return NULL;
    return tp_begin_dwarf(file);
}

/* Android's libraries and compiled apps keep the section in their MiniDebugInfo. */
static Dwarf *find_debug_frame(struct tp_cfi *cfi)
{
    Dwarf *found = open_debug_frame(cfi->binary);

    if (found == NULL)
        found = open_debug_frame(tp_find_debug_file(&cfi->cache->finder, cfi->binary));
    if (found != NULL)
        return found;
    cfi->mini_debug_info = tp_open_mini_debug_info(cfi->binary);
    return open_debug_frame(cfi->mini_debug_info);
}

static Dwarf_CFI *debug_frame_of(struct tp_cfi *cfi)
{
    if (!cfi->debug_frame_sought) {
        cfi->debug_frame_sought = true;
        cfi->debug_frame = find_debug_frame(cfi);
    }
    return cfi->debug_frame == NULL ? NULL : dwarf_getcfi(cfi->debug_frame);
}

static const struct tp_rule *rule_in(struct tp_cfi_cache *cache, Dwarf_CFI *section,
                                     const struct tp_machine *machine, uint64_t address)
{
    const struct tp_rule *rule;
    Dwarf_Frame *frame;

    if (section == NULL || dwarf_cfi_addrframe(section, address, &frame) != 0)
        return NULL;
    rule = tp_compile_rule(frame, machine, &cache->rules);
    free(frame);
    return rule;
}

/* libdw reads call frame information only from an ELF file, so a bare section gets this start. */
#define SECTION_NAMES "\0.eh_frame"

struct elf_wrapper {
    Elf64_Ehdr header;
    Elf64_Shdr sections[3];
    char names[16];
};

const struct tp_rule *tp_eh_frame_rule_at(struct tp_cfi_cache *cache, const void *bytes,
                                          size_t size, uint64_t section_address,
                                          const struct tp_machine *machine, uint64_t address)
{
    const struct elf_wrapper wrapper = {
        .header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
                               EV_CURRENT},
                   .e_type = ET_DYN,
                   .e_machine = machine->elf_machine,
                   .e_version = EV_CURRENT,
                   .e_shoff = offsetof(struct elf_wrapper, sections),
                   .e_ehsize = sizeof wrapper.header,
                   .e_shentsize = sizeof(Elf64_Shdr),
                   .e_shnum = TP_COUNT_OF(wrapper.sections),
                   .e_shstrndx = 1},
        .sections[1] = {.sh_type = SHT_STRTAB,
                        .sh_offset = offsetof(struct elf_wrapper, names),
                        .sh_size = sizeof SECTION_NAMES},
        .sections[2] = {.sh_name = 1,
                        .sh_type = SHT_PROGBITS,
                        .sh_addr = section_address,
                        .sh_offset = sizeof wrapper,
                        .sh_size = size},
        .names = SECTION_NAMES,
    };
    struct tp_buffer image = {0};

    tp_append(&image, &wrapper, sizeof wrapper);
    tp_append(&image, bytes, size);
    elf_version(EV_CURRENT);

    Elf *elf = elf_memory((char *)image.bytes, image.size);
    Dwarf_CFI *section = elf == NULL ? NULL : dwarf_getcfi_elf(elf);
    const struct tp_rule *rule = rule_in(cache, section, machine, address);

    dwarf_cfi_end(section);
    elf_end(elf);
    tp_buffer_deinit(&image);
    return rule;
}

static const struct tp_rule *find_rule(struct tp_cfi *cfi, uint64_t address)
{
    const struct tp_rule *rule = rule_in(cfi->cache, cfi->eh_frame, cfi->machine, address);

    /* lld describes no PLT, nor does any linker on arm64. */
    if (rule == NULL && tp_is_in_plt(cfi->plt, address))
        return tp_entry_rule(cfi->machine);
    return rule != NULL ? rule : rule_in(cfi->cache, debug_frame_of(cfi), cfi->machine, address);
}

const struct tp_rule *tp_cfi_rule_at(struct tp_cfi *cfi, uint64_t address)
{
    uint32_t number = tp_map_number(&cfi->rules, address);

    if (number > cfi->found.count)
        TP_PUSH(&cfi->found, find_rule(cfi, address));
    return cfi->found.items[number - 1];
}
