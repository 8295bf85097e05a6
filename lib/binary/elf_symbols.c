#include "binary/elf_symbols.h"

#include "base/platform.h"
#include "binary/module.h"

struct code_section {
    uint64_t shift; /* from a symbol's value to its address */
    uint64_t end;   /* the value after its last byte, or 0 if it holds no code */
};

struct symbol_reader {
    const struct tp_binary *binary;
    struct tp_cursor names;
    TP_VEC(struct code_section) sections; /* by index */
};

static void add_section(struct symbol_reader *reader, Elf_Scn *section, struct code_section code)
{
    TP_EXTEND(&reader->sections, elf_ndxscn(section) + 1);
    TP_LAST(&reader->sections) = code;
}

/* A module's addresses count from the start of its mapping. */
static void find_code_sections(struct symbol_reader *reader)
{
    struct tp_module_section placed = {0};
    Elf_Scn *section = NULL;
    GElf_Shdr header;

    if (reader->binary->type == ET_REL) {
        while (tp_next_module_section(reader->binary, &placed))
            add_section(reader, placed.section,
                        (struct code_section){placed.start, placed.header.sh_size});
        return;
    }
    while ((section = elf_nextscn(reader->binary->elf, section)) &&
           gelf_getshdr(section, &header)) {
        if (header.sh_flags & SHF_EXECINSTR)
            add_section(reader, section, (struct code_section){0, header.sh_addr + header.sh_size});
    }
}

/* This reads in place, because gelf_getsym() would cost more than all else that is done here. */
static Elf64_Sym symbol_from(const uint8_t *bytes, bool is_64_bit)
{
    Elf64_Sym wide;
    Elf32_Sym narrow;

    if (is_64_bit) {
        memcpy(&wide, bytes, sizeof wide);
        return wide;
    }
    memcpy(&narrow, bytes, sizeof narrow);
    return (Elf64_Sym){.st_name = narrow.st_name,
                       .st_info = narrow.st_info,
                       .st_other = narrow.st_other,
                       .st_shndx = narrow.st_shndx,
                       .st_value = narrow.st_value,
                       .st_size = narrow.st_size};
}

/* Arm and RISC-V mark code and data with $x, $d and the like, and .L starts a local label. */
static bool is_marker(const char *name)
{
    return name[0] == '$' || (name[0] == '.' && name[1] == 'L');
}

static bool names_code(const struct symbol_reader *reader, const Elf64_Sym *symbol)
{
    unsigned type = ELF64_ST_TYPE(symbol->st_info);

    if (symbol->st_shndx >= reader->sections.count ||
        symbol->st_value >= reader->sections.items[symbol->st_shndx].end || symbol->st_name == 0 ||
        symbol->st_name >= reader->names.left)
        return false;
    if (type == STT_NOTYPE)
        return !is_marker((const char *)reader->names.next + symbol->st_name);
    /* Android's ahead-of-time compiler and some assembly give code the type of data. */
    return type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_OBJECT;
}

static enum tp_binding binding_of(const Elf64_Sym *symbol)
{
    if (ELF64_ST_BIND(symbol->st_info) == STB_WEAK)
        return TP_BINDING_WEAK;
    return ELF64_ST_BIND(symbol->st_info) == STB_LOCAL ? TP_BINDING_LOCAL : TP_BINDING_GLOBAL;
}

static struct tp_table_symbol converted(const struct symbol_reader *reader, const Elf64_Sym *symbol)
{
    const struct code_section *section = &reader->sections.items[symbol->st_shndx];
    uint64_t thumb_bit = reader->binary->machine == EM_ARM;
    uint64_t start = symbol->st_value & ~thumb_bit;
    uint64_t size = symbol->st_size;
    bool is_static = binding_of(symbol) == TP_BINDING_LOCAL &&
                     ELF64_ST_VISIBILITY(symbol->st_other) == STV_DEFAULT;

    if (size == 0)
        size = section->end - start;
    return (struct tp_table_symbol){.start = start + section->shift,
                                    .name = (const char *)reader->names.next + symbol->st_name,
                                    .size = TP_MIN(size, UINT32_MAX),
                                    .binding = binding_of(symbol),
                                    .is_static = is_static,
                                    .open_ended = symbol->st_size == 0};
}

bool tp_add_elf_symbols(struct tp_symbol_table *table, struct tp_scopes *scopes,
                        const struct tp_binary *binary, const char *name)
{
    GElf_Shdr header;
    Elf_Scn *section = tp_binary_section(binary, name, &header);

    if (section == NULL)
        return false;

    struct symbol_reader reader = {.binary = binary};
    struct tp_cursor entries = tp_section_bytes(section);
    size_t entry_size = binary->is_64_bit ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
    size_t count_before = table->symbols.count;

    reader.names = tp_section_bytes(elf_getscn(binary->elf, header.sh_link));
    while (reader.names.left > 0 && reader.names.next[reader.names.left - 1] != '\0')
        reader.names.left--;
    find_code_sections(&reader);
    tp_prefer_huge_pages(3 * entries.left); /* the table, its indexes and the names in use */
    TP_RESERVE(&table->symbols, count_before + entries.left / entry_size);
    tp_scopes_enter(scopes, table, NULL);
    table->file = binary->mapped_file;
    table->strings = reader.names;
    for (size_t count = 1; entries.left >= entry_size; count++) {
        Elf64_Sym symbol = symbol_from(tp_take(&entries, entry_size), binary->is_64_bit);

        if (names_code(&reader, &symbol))
            TP_PUSH(&table->symbols, converted(&reader, &symbol));
        else if (ELF64_ST_TYPE(symbol.st_info) == STT_FILE && symbol.st_name < reader.names.left)
            tp_scopes_enter(scopes, table, (const char *)reader.names.next + symbol.st_name);
        if (count % TP_SYMBOLS_PER_RELEASE == 0 || entries.left < entry_size) {
            tp_release_mapped(&table->file, tp_section_bytes(section));
            tp_release_mapped(&table->file, table->strings);
        }
    }
    free(reader.sections.items);
    return table->symbols.count > count_before;
}
