#include "binary/plt.h"

#include "base/buffer.h"
#include "base/intern.h"
#include "base/map.h"

static const char *const section_names[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};

struct relocation {
    Elf_Scn *symbols;
    int symbol; /* 0 if `resolver` picks the function */
    uint64_t resolver;
};

struct tp_plt {
    const struct tp_binary *binary;
    GElf_Shdr sections[TP_COUNT_OF(section_names)];

    bool lazy_ones_read;
    bool others_read;
    TP_VEC(struct relocation) relocations;
    size_t lazy_count;   /* the first ones, from .rela.plt or .rel.plt, in the order of the stubs */
    struct tp_map slots; /* a slot's address to its relocation's index + 1 */
    struct tp_interner names;
};

struct tp_plt *tp_plt_create(const struct tp_binary *binary)
{
    struct tp_plt *plt = TP_NEW(struct tp_plt);

    plt->binary = binary;
    for (size_t i = 0; i < TP_COUNT_OF(section_names); i++) {
        if (tp_binary_section(binary, section_names[i], &plt->sections[i]) == NULL)
            plt->sections[i].sh_size = 0;
    }
    return plt;
}

void tp_plt_destroy(struct tp_plt *plt)
{
    if (plt == NULL)
        return;
    free(plt->relocations.items);
    tp_map_deinit(&plt->slots);
    tp_interner_deinit(&plt->names);
    free(plt);
}

/* Relocations */

static void read_relocations(struct tp_plt *plt, const char *section_name, bool are_lazy)
{
    GElf_Shdr header;
    Elf_Data *entries = elf_getdata(tp_binary_section(plt->binary, section_name, &header), NULL);
    GElf_Rela entry;

    for (int i = 0; tp_get_relocation(entries, i, &entry); i++) {
        if (!are_lazy && GELF_R_TYPE(entry.r_info) != R_X86_64_GLOB_DAT &&
            GELF_R_TYPE(entry.r_info) != R_X86_64_IRELATIVE)
            continue;
        TP_PUSH(&plt->relocations, (struct relocation){elf_getscn(plt->binary->elf, header.sh_link),
                                                       GELF_R_SYM(entry.r_info), entry.r_addend});
        tp_map_set(&plt->slots, entry.r_offset, plt->relocations.count);
    }
}

static void read_lazy_relocations(struct tp_plt *plt)
{
    read_relocations(plt, ".rela.plt", true);
    read_relocations(plt, ".rel.plt", true);
    plt->lazy_count = plt->relocations.count;
    plt->lazy_ones_read = true;
}

/* A large library has very many other relocations, and few stubs use them. */
static uint64_t x86_64_relocation_of(struct tp_plt *plt, uint64_t slot)
{
    if (tp_map_get(&plt->slots, slot) == 0 && !plt->others_read) {
        read_relocations(plt, ".rela.dyn", false);
        plt->others_read = true;
    }
    return tp_map_get(&plt->slots, slot);
}

/* Stubs. Each function returns the index + 1 of the relocation for `address`, or 0. */

static bool skip_prefix(struct tp_cursor *code, const char *bytes)
{
    return tp_next_is(code, bytes) && tp_skip(code, strlen(bytes));
}

/* A stub is `jmp *slot(%rip)`, or with branch tracking may be only its lazy half, `push $index`. */
static uint64_t x86_64_stub(struct tp_plt *plt, const GElf_Shdr *section, uint64_t address)
{
    enum { SHORT_STUB = 8, STUB = 16 };
    uint64_t size = section->sh_entsize == SHORT_STUB ? SHORT_STUB : STUB;
    uint64_t start = address - (address - section->sh_addr) % size;
    struct tp_cursor whole = tp_binary_bytes_at(plt->binary, start);
    struct tp_cursor code = whole;

    skip_prefix(&code, "\xf3\x0f\x1e\xfa"); /* endbr64 */
    skip_prefix(&code, "\xf2");             /* bnd */
    if (skip_prefix(&code, "\x68"))         /* push */
        return (uint64_t)tp_u32(&code) + 1;
    if (!skip_prefix(&code, "\xff\x25")) /* jmp */
        return 0;

    int32_t displacement = (int32_t)tp_u32(&code);

    return x86_64_relocation_of(plt, start + (whole.left - code.left) + displacement);
}

static bool is_adrp_x16(uint32_t instruction)
{
    const uint32_t opcode_and_register = 0x9f00001f;

    return (instruction & opcode_and_register) == 0x90000010;
}

/* A signed count of pages, of 21 bits: the low two are at bit 29, and the others at bit 5. */
static int32_t adrp_pages(uint32_t instruction)
{
    const int32_t sign = 1 << 20;
    uint32_t high = instruction >> 5 & 0x7ffff;
    uint32_t low = instruction >> 29 & 3;

    return ((int32_t)(high << 2 | low) ^ sign) - sign;
}

static bool is_ldr_x17_from_x16(uint32_t instruction)
{
    const uint32_t opcode_and_registers = 0xffc003ff;

    return (instruction & opcode_and_registers) == 0xf9400211;
}

/* The instruction counts 64-bit slots, in 12 bits at bit 10. */
static uint64_t ldr_offset(uint32_t instruction)
{
    return (instruction >> 10 & 0xfff) * sizeof(uint64_t);
}

/* A stub is `adrp x16, page; ldr x17, [x16, offset]; add; br x17`. It may start with `bti c`, and
 * be padded to six instructions. */
static uint64_t arm64_stub(const struct tp_plt *plt, const GElf_Shdr *section, uint64_t address)
{
    enum { INSTRUCTION = 4, LONGEST_STUB = 24, PAGE_BITS = 12 };
    const uint32_t bti_c = 0xd503245f;
    uint64_t pc = address - address % INSTRUCTION;

    for (; address - pc < LONGEST_STUB && pc >= section->sh_addr; pc -= INSTRUCTION) {
        struct tp_cursor code = tp_binary_bytes_at(plt->binary, pc);
        uint32_t first = tp_u32(&code);
        uint32_t adrp = first == bti_c ? tp_u32(&code) : first;
        uint32_t ldr = tp_u32(&code);

        if (!is_adrp_x16(adrp) || !is_ldr_x17_from_x16(ldr))
            continue;

        uint64_t adrp_address = first == bti_c ? pc + INSTRUCTION : pc;
        uint64_t page = (adrp_address >> PAGE_BITS) + adrp_pages(adrp);

        return tp_map_get(&plt->slots, (page << PAGE_BITS) + ldr_offset(ldr));
    }
    return 0;
}

/* Elsewhere, stubs of one size follow a header, in the order of their relocations. */
static uint64_t counted_stub(const struct tp_plt *plt, const GElf_Shdr *section, uint64_t address)
{
    static const struct {
        uint64_t header;
        uint64_t stub;
    } layouts[] = {
        {16, 16}, /* i386 */
        {20, 12}, /* Arm, GNU ld */
        {32, 16}, /* Arm, lld; RISC-V */
    };
    uint64_t offset = address - section->sh_addr;

    for (size_t i = 0; i < TP_COUNT_OF(layouts); i++) {
        if (section->sh_size == layouts[i].header + plt->lazy_count * layouts[i].stub)
            return offset < layouts[i].header ? 0
                                              : (offset - layouts[i].header) / layouts[i].stub + 1;
    }
    return 0;
}

static const char *function_called(struct tp_plt *plt, struct tp_symbol_table *symbols,
                                   const GElf_Shdr *section, uint64_t address)
{
    uint64_t number;

    if (!plt->lazy_ones_read)
        read_lazy_relocations(plt);
    if (plt->binary->machine == EM_X86_64)
        number = x86_64_stub(plt, section, address);
    else if (plt->binary->machine == EM_AARCH64)
        number = arm64_stub(plt, section, address);
    else
        number = counted_stub(plt, section, address);
    if (number == 0 || number > plt->relocations.count)
        return NULL;

    const struct relocation *relocation = &plt->relocations.items[number - 1];
    GElf_Shdr header;
    GElf_Sym symbol;

    if (relocation->symbol != 0 && gelf_getshdr(relocation->symbols, &header) &&
        gelf_getsym(elf_getdata(relocation->symbols, NULL), relocation->symbol, &symbol))
        return elf_strptr(plt->binary->elf, header.sh_link, symbol.st_name);

    const struct tp_table_symbol *resolver = tp_symbol_covering(symbols, relocation->resolver);

    return resolver != NULL ? resolver->name : NULL;
}

/* Returns the index of the section that holds `address`, or the number of sections. */
static size_t section_at(const struct tp_plt *plt, uint64_t address)
{
    size_t i = 0;

    while (i < TP_COUNT_OF(section_names) &&
           address - plt->sections[i].sh_addr >= plt->sections[i].sh_size)
        i++;
    return i;
}

bool tp_is_in_plt(const struct tp_plt *plt, uint64_t address)
{
    return section_at(plt, address) < TP_COUNT_OF(section_names);
}

const char *tp_plt_name(struct tp_plt *plt, struct tp_symbol_table *symbols, uint64_t address)
{
    size_t section = section_at(plt, address);

    if (section == TP_COUNT_OF(section_names))
        return NULL;

    const char *function = function_called(plt, symbols, &plt->sections[section], address);

    if (function == NULL)
        return section_names[section];

    char *name = tp_format("%.*s@plt", (int)strcspn(function, "@"), function);
    const char *kept = tp_intern_string(&plt->names, name);

    free(name);
    return kept;
}
