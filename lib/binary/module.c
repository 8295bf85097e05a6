#include "binary/module.h"

#include "base/text.h"

/* The loader puts the code of .init sections elsewhere, and frees it. */
static bool is_lasting_code(const struct tp_binary *module, const GElf_Shdr *header)
{
    const uint64_t code_flags = SHF_ALLOC | SHF_EXECINSTR;

    return (header->sh_flags & code_flags) == code_flags &&
           !tp_starts_with(tp_section_name(module->elf, header), ".init");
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
