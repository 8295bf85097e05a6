#include "symbols/module.h"

#include "base/text.h"

static bool is_lasting_code(const struct tp_binary *module, const GElf_Shdr *header)
{
    const uint64_t code_flags = SHF_ALLOC | SHF_EXECINSTR;
    size_t names;

    if ((header->sh_flags & code_flags) != code_flags ||
        elf_getshdrstrndx(module->elf, &names) != 0)
        return false;

    const char *name = elf_strptr(module->elf, names, header->sh_name);

    return name != NULL && !tp_starts_with(name, ".init"); /* that goes elsewhere, and is freed */
}

bool tp_next_module_section(const struct tp_binary *module, struct tp_module_section *placed)
{
    GElf_Shdr *header = &placed->header;

    while ((placed->section = elf_nextscn(module->elf, placed->section)) != NULL) {
        if (gelf_getshdr(placed->section, header) == NULL || !is_lasting_code(module, header))
            continue;

        uint64_t alignment = TP_MAX(header->sh_addralign, 1);
        uint64_t padding = (alignment - placed->end % alignment) % alignment;

        return !__builtin_add_overflow(placed->end, padding, &placed->start) &&
               !__builtin_add_overflow(placed->start, header->sh_size, &placed->end);
    }
    return false;
}
