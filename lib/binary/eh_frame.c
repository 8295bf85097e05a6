#include "binary/eh_frame.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "base/map.h"

/* The two parts of a DW_EH_PE_ encoding: how a number is stored, and what it counts from. */
enum { FORMAT_MASK = 0x0f, BASE_MASK = 0xf0 };

struct reader {
    const struct tp_binary *binary;
    const uint8_t *bytes; /* of the section */
    uint64_t address;
    struct tp_map encodings; /* a CIE's offset to the encoding of its functions' addresses + 1 */
};

static uint64_t take_number(const struct reader *reader, struct tp_cursor *bytes, unsigned encoding)
{
    switch (encoding & FORMAT_MASK) {
    case DW_EH_PE_absptr:
        return reader->binary->is_64_bit ? tp_u64(bytes) : tp_u32(bytes);
    case DW_EH_PE_udata4:
        return tp_u32(bytes);
    case DW_EH_PE_sdata4:
        return (uint64_t)(int32_t)tp_u32(bytes);
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return tp_u64(bytes);
    default:
        bytes->overrun = true; /* no compiler stores an address in the other formats */
        return 0;
    }
}

/* Each letter after the "z" of the augmentation has its operands in the data, in order. */
static unsigned address_encoding(const struct reader *reader, const Dwarf_CIE *cie)
{
    struct tp_cursor data = tp_cursor_over(cie->augmentation_data, cie->augmentation_data_size);

    if (cie->augmentation[0] != 'z')
        return cie->augmentation[0] == '\0' ? DW_EH_PE_absptr : DW_EH_PE_omit;
    for (const char *letter = cie->augmentation + 1; *letter != '\0'; letter++) {
        unsigned encoding = strchr("LPR", *letter) != NULL ? tp_u8(&data) : DW_EH_PE_omit;

        if (*letter == 'P')
            take_number(reader, &data, encoding);
        if (*letter == 'R')
            return data.overrun ? DW_EH_PE_omit : encoding;
    }
    return DW_EH_PE_absptr;
}

static void add_function(struct tp_symbol_table *table, const struct reader *reader,
                         const Dwarf_FDE *fde)
{
    unsigned encoding = (uint8_t)(tp_map_get(&reader->encodings, fde->CIE_pointer) - 1);
    unsigned base = encoding & BASE_MASK;

    if (fde->end < fde->start || (base != DW_EH_PE_pcrel && base != DW_EH_PE_absptr))
        return;

    struct tp_cursor bytes = tp_cursor_over(fde->start, fde->end - fde->start);
    uint64_t start = take_number(reader, &bytes, encoding);
    uint64_t size = take_number(reader, &bytes, encoding);

    if (base == DW_EH_PE_pcrel)
        start += reader->address + (fde->start - reader->bytes);
    if (!bytes.overrun && size > 0 && size <= UINT32_MAX)
        TP_PUSH(&table->symbols,
                (struct tp_table_symbol){.start = start, .name = "", .size = size});
}

void tp_add_eh_frame_functions(struct tp_symbol_table *table, const struct tp_binary *binary)
{
    GElf_Shdr header;
    struct tp_cursor bytes = tp_section_bytes(tp_binary_section(binary, ".eh_frame", &header));

    /* A kernel module's addresses mean nothing until it is relocated. */
    if (bytes.left == 0 || binary->type == ET_REL)
        return;

    const unsigned char *identity = (const unsigned char *)elf_getident(binary->elf, NULL);
    Elf_Data data = {.d_buf = (void *)bytes.next, .d_size = bytes.left};
    struct reader reader = {.binary = binary, .bytes = bytes.next, .address = header.sh_addr};
    Dwarf_CFI_Entry entry;

    for (Dwarf_Off offset = 0, next = 0;
         dwarf_next_cfi(identity, &data, true, offset, &next, &entry) == 0 && next > offset;
         offset = next) {
        if (dwarf_cfi_cie_p(&entry))
            tp_map_set(&reader.encodings, offset, address_encoding(&reader, &entry.cie) + 1);
        else
            add_function(table, &reader, &entry.fde);
    }
    tp_map_deinit(&reader.encodings);
    tp_binary_done_with(binary, bytes);
}
