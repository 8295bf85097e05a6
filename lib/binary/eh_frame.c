#include "binary/eh_frame.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "base/map.h"
#include "base/ranges.h"

/* The two parts of a DW_EH_PE_ encoding: how a number is stored, and what it counts from. */
enum { FORMAT_MASK = 0x0f, BASE_MASK = 0xf0 };

/* A row of the sorted table in .eh_frame_hdr. Both addresses count from that section's. */
struct row {
    int32_t function;
    int32_t entry;
};

struct tp_eh_frame {
    const struct tp_binary *binary;
    Elf_Data data; /* of .eh_frame */
    uint64_t address;
    struct tp_map encodings; /* a CIE's offset to the encoding of its functions' addresses + 1 */

    const uint8_t *rows;
    size_t row_count;
    uint64_t rows_base;
    TP_VEC(struct row) own_rows; /* for a binary that the linker gave no table */
};

static uint64_t take_number(const struct tp_eh_frame *frames, struct tp_cursor *bytes,
                            unsigned encoding)
{
    switch (encoding & FORMAT_MASK) {
    case DW_EH_PE_absptr:
        return frames->binary->is_64_bit ? tp_u64(bytes) : tp_u32(bytes);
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
static unsigned address_encoding(const struct tp_eh_frame *frames, const Dwarf_CIE *cie)
{
    struct tp_cursor data = tp_cursor_over(cie->augmentation_data, cie->augmentation_data_size);

    if (cie->augmentation[0] != 'z')
        return cie->augmentation[0] == '\0' ? DW_EH_PE_absptr : DW_EH_PE_omit;
    for (const char *letter = cie->augmentation + 1; *letter != '\0'; letter++) {
        unsigned encoding = strchr("LPR", *letter) != NULL ? tp_u8(&data) : DW_EH_PE_omit;

        if (*letter == 'P')
            take_number(frames, &data, encoding);
        if (*letter == 'R')
            return data.overrun ? DW_EH_PE_omit : encoding;
    }
    return DW_EH_PE_absptr;
}

/* Reads the entry at *offset, and moves that on to the next. */
static bool next_entry(struct tp_eh_frame *frames, Dwarf_Off *offset, Dwarf_CFI_Entry *entry)
{
    const unsigned char *identity = (const unsigned char *)elf_getident(frames->binary->elf, NULL);
    Dwarf_Off start = *offset;

    return start < frames->data.d_size &&
           dwarf_next_cfi(identity, &frames->data, true, start, offset, entry) == 0 &&
           *offset > start;
}

static unsigned encoding_of(struct tp_eh_frame *frames, const Dwarf_FDE *fde)
{
    Dwarf_Off offset = fde->CIE_pointer;
    Dwarf_CFI_Entry entry;

    if (tp_map_get(&frames->encodings, offset) == 0 && next_entry(frames, &offset, &entry) &&
        dwarf_cfi_cie_p(&entry))
        tp_map_set(&frames->encodings, fde->CIE_pointer, address_encoding(frames, &entry.cie) + 1);
    return (uint8_t)(tp_map_get(&frames->encodings, fde->CIE_pointer) - 1);
}

/* Gives the code that an entry describes. Fails if there is none. */
static bool read_code(struct tp_eh_frame *frames, const Dwarf_CFI_Entry *entry,
                      struct tp_interval *code)
{
    const Dwarf_FDE *fde = &entry->fde;

    if (dwarf_cfi_cie_p(entry) || fde->end < fde->start)
        return false;

    unsigned encoding = encoding_of(frames, fde);
    unsigned base = encoding & BASE_MASK;
    struct tp_cursor bytes = tp_cursor_over(fde->start, fde->end - fde->start);

    code->start = take_number(frames, &bytes, encoding);
    if (base == DW_EH_PE_pcrel)
        code->start += frames->address + (fde->start - (const uint8_t *)frames->data.d_buf);

    uint64_t size = take_number(frames, &bytes, encoding);

    code->end = tp_end_of(code->start, size);
    return (base == DW_EH_PE_pcrel || base == DW_EH_PE_absptr) && !bytes.overrun && size > 0 &&
           size <= UINT32_MAX;
}

/* The section has a version, the encodings of its three parts, and those: the address of .eh_frame,
 * the number of rows, and the rows. All linkers choose the same encodings. */
static bool find_rows(struct tp_eh_frame *frames)
{
    static const char usual_start[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                       DW_EH_PE_datarel | DW_EH_PE_sdata4, '\0'};
    GElf_Shdr header;
    struct tp_cursor bytes =
        tp_section_bytes(tp_binary_section(frames->binary, ".eh_frame_hdr", &header));

    if (!tp_next_is(&bytes, usual_start))
        return false;
    tp_skip(&bytes, strlen(usual_start) + sizeof(int32_t));
    frames->row_count = tp_u32(&bytes);
    frames->rows = tp_take_array(&bytes, frames->row_count, sizeof(struct row));
    frames->rows_base = header.sh_addr;
    return !bytes.overrun;
}

static int compare_rows(const void *left, const void *right)
{
    return TP_COMPARE(((const struct row *)left)->function, ((const struct row *)right)->function);
}

static void make_rows(struct tp_eh_frame *frames)
{
    Dwarf_CFI_Entry entry;
    struct tp_interval code;

    for (Dwarf_Off offset = 0, next = 0; next_entry(frames, &next, &entry); offset = next) {
        if (read_code(frames, &entry, &code))
            TP_PUSH(&frames->own_rows,
                    (struct row){(int32_t)(code.start - frames->address), (int32_t)offset});
    }
    TP_SORT(&frames->own_rows, compare_rows);
    frames->rows = (const uint8_t *)frames->own_rows.items;
    frames->row_count = frames->own_rows.count;
    frames->rows_base = frames->address;
}

struct tp_eh_frame *tp_eh_frame_open(const struct tp_binary *binary)
{
    struct tp_eh_frame *frames = TP_NEW(struct tp_eh_frame);
    GElf_Shdr header;
    struct tp_cursor bytes = tp_section_bytes(tp_binary_section(binary, ".eh_frame", &header));

    /* A kernel module's addresses mean nothing until it is relocated. */
    if (bytes.left == 0 || binary->type == ET_REL)
        return frames;
    frames->binary = binary;
    frames->data = (Elf_Data){.d_buf = (void *)bytes.next, .d_size = bytes.left};
    frames->address = header.sh_addr;
    if (!find_rows(frames))
        make_rows(frames);
    return frames;
}

void tp_eh_frame_close(struct tp_eh_frame *frames)
{
    if (frames == NULL)
        return;
    tp_map_deinit(&frames->encodings);
    free(frames->own_rows.items);
    free(frames);
}

static struct row row_at(const struct tp_eh_frame *frames, size_t index)
{
    struct row row;

    memcpy(&row, frames->rows + index * sizeof row, sizeof row);
    return row;
}

bool tp_eh_frame_function(struct tp_eh_frame *frames, uint64_t address, uint64_t *start)
{
    size_t index = 0;

    if (frames->row_count == 0)
        return false;
    for (size_t count = frames->row_count; count > 1; count -= count / 2) {
        if (row_at(frames, index + count / 2).function <= (int64_t)(address - frames->rows_base))
            index += count / 2;
    }

    Dwarf_Off offset = frames->rows_base + row_at(frames, index).entry - frames->address;
    Dwarf_CFI_Entry entry;
    struct tp_interval code;

    if (!next_entry(frames, &offset, &entry) || !read_code(frames, &entry, &code))
        return false;
    *start = code.start;
    return code.start <= address && address < code.end;
}
