#include "binary/module.h"

#include "base/text.h"

/* Upper bounds for what arm64's loader makes of the sections that it fills with veneers. */
enum { VENEER_SIZE = 20, VENEER_ALIGNMENT = 128, FTRACE_VENEERS = 2 };

/* The loader puts the code of .init sections elsewhere, and frees it. */
static bool is_lasting_code(const struct tp_binary *module, const GElf_Shdr *header)
{
    const uint64_t code_flags = SHF_ALLOC | SHF_EXECINSTR;

    return (header->sh_flags & code_flags) == code_flags &&
           !tp_starts_with(tp_section_name(module->elf, header), ".init");
}

/* Each symbol of another file may need a veneer, and the loader adds a spare one. */
static uint64_t most_plt_veneers(const struct tp_binary *module)
{
    GElf_Shdr header;
    Elf_Data *symbols = elf_getdata(tp_binary_section(module, ".symtab", &header), NULL);
    GElf_Sym symbol;
    uint64_t count = 1;

    for (int i = 1; symbols != NULL && gelf_getsym(symbols, i, &symbol) != NULL; i++)
        count += symbol.st_shndx == SHN_UNDEF;
    return count;
}

static uint64_t aligned(uint64_t offset, uint64_t alignment)
{
    return alignment > 1 ? offset + (alignment - offset % alignment) % alignment : offset;
}

static void add_veneers(struct tp_module_section *placed, uint64_t count)
{
    placed->latest_end = aligned(placed->latest_end, VENEER_ALIGNMENT) + VENEER_SIZE * count;
}

bool tp_next_module_section(const struct tp_binary *module, struct tp_module_section *placed)
{
    GElf_Shdr *header = &placed->header;

    while ((placed->section = elf_nextscn(module->elf, placed->section)) != NULL) {
        if (gelf_getshdr(placed->section, header) == NULL)
            continue;

        const char *name = tp_section_name(module->elf, header);
        bool is_plt = tp_equal(name, ".plt");
        bool has_veneers = is_plt || tp_equal(name, ".text.ftrace_trampoline");

        if (is_plt && placed->plt_veneers == 0)
            placed->plt_veneers = most_plt_veneers(module);
        if (has_veneers)
            add_veneers(placed, is_plt ? placed->plt_veneers : FTRACE_VENEERS);
        if (!is_lasting_code(module, header))
            continue;
        placed->start = aligned(placed->end, header->sh_addralign);
        if (placed->start < placed->end ||
            __builtin_add_overflow(placed->start, header->sh_size, &placed->end))
            return false;
        if (has_veneers)
            continue;

        uint64_t latest_start = aligned(placed->latest_end, header->sh_addralign);

        placed->latest_end = latest_start + header->sh_size;
        if (latest_start == placed->start)
            return true;
    }
    return false;
}
