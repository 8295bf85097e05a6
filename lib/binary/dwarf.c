#include "binary/dwarf.h"

#include <dwarf.h>
#include <libdeflate.h>
#include <zstd.h>

#include "base/limits.h"
#include "base/platform.h"
#include "base/text.h"

#ifndef ELFCOMPRESS_ZSTD
#define ELFCOMPRESS_ZSTD 2
#endif

/* libdw decompresses every section when it starts, and these are of no use here. */
#define UNUSED_SECTIONS                                                                            \
    ".debug_aranges .debug_loc .debug_loclists .debug_macro .debug_macinfo .debug_pubnames "       \
    ".debug_pubtypes"

static bool unpack_section(unsigned method, struct tp_cursor packed, void *plain, size_t size)
{
    if (method == ELFCOMPRESS_ZSTD)
        return ZSTD_decompress(plain, size, packed.next, packed.left) == size;

    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    bool ok = inflater != NULL && method == ELFCOMPRESS_ZLIB &&
              libdeflate_zlib_decompress(inflater, packed.next, packed.left, plain, size, NULL) ==
                  LIBDEFLATE_SUCCESS;

    libdeflate_free_decompressor(inflater);
    return ok;
}

/* libelf could do this, but it knows zstd only from version 0.189, and its zlib takes over twice as
 * long as libdeflate. It never frees a buffer that it is given. */
static void decompress(struct tp_binary *file, Elf_Scn *section, GElf_Shdr *header)
{
    GElf_Chdr compression;

    if (gelf_getchdr(section, &compression) == NULL)
        return;

    Elf_Data *data = elf_getdata(section, NULL);
    struct tp_cursor packed = tp_cursor_over(data->d_buf, data->d_size);

    tp_skip(&packed, gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT));
    if (compression.ch_size / TP_MAX_ELF_SECTION_RATIO > packed.left) {
        file->passed_limit = TP_ELF_SECTION_RATIO_TEXT;
        return;
    }

    tp_prefer_huge_pages(3 * compression.ch_size); /* other sections and libdw's tables follow */

    /* The size is only declared, so a refusal must not end the process. */
    void *plain = malloc(compression.ch_size);

    if (plain == NULL || !unpack_section(compression.ch_type, packed, plain, compression.ch_size)) {
        free(plain);
        return;
    }
    tp_release_mapped(&file->mapped_file, packed);
    TP_PUSH(&file->plain_sections, plain);
    data->d_buf = plain;
    data->d_size = compression.ch_size;
    data->d_type = ELF_T_BYTE;

    /* Newer releases of libdw read the raw data instead. */
    Elf_Data *raw = elf_rawdata(section, NULL);

    if (raw != NULL)
        *raw = *data;
    header->sh_flags &= ~(uint64_t)SHF_COMPRESSED;
    gelf_update_shdr(section, header);
}

static void prepare_sections(struct tp_binary *file)
{
    Elf_Scn *section = NULL;
    GElf_Shdr header;

    while ((section = elf_nextscn(file->elf, section)) && gelf_getshdr(section, &header)) {
        const char *name = tp_section_name(file->elf, &header);

        if (tp_place_in_list(UNUSED_SECTIONS, name) != 0) {
            header.sh_type = SHT_NOBITS;
            gelf_update_shdr(section, &header);
        } else if (tp_starts_with(name, ".debug_")) {
            decompress(file, section, &header);
        }
    }
}

static bool holds_strings(const char *name)
{
    return tp_ends_with(name, "debug_str") || tp_ends_with(name, "debug_line_str") ||
           tp_ends_with(name, "debug_str.dwo") || tp_ends_with(name, "debug_line_str.dwo");
}

/* libdw 0.188 returns a string without looking for its end. It reads through this same Elf_Data. */
static void drop_unended_string(Elf_Data *data)
{
    if (data == NULL || data->d_buf == NULL)
        return;

    const char *strings = data->d_buf;

    while (data->d_size > 0 && strings[data->d_size - 1] != '\0')
        data->d_size--;
}

void tp_guard_dwarf(Dwarf *dwarf)
{
    Elf *elf = dwarf_getelf(dwarf);
    Elf_Scn *section = NULL;
    GElf_Shdr header;

    /* With no shared file set, libdw would open whatever path the DWARF names, even a FIFO's. */
    dwarf_setalt(dwarf, dwarf);
    while ((section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header)) {
        if (holds_strings(tp_section_name(elf, &header)) && !(header.sh_flags & SHF_COMPRESSED))
            drop_unended_string(elf_getdata(section, NULL));
    }
}

/* Where a unit gives no `base`, libdw counts from the section's start or from past its header. */
static bool has_small_offset(const Elf_Data *lists, uint64_t base, uint64_t index)
{
    enum { HEADER_SIZE_32 = 12, HEADER_SIZE_64 = 20 };
    const uint64_t bases[] = {base, HEADER_SIZE_32, HEADER_SIZE_64};

    for (size_t i = 0; i < (base != 0 ? 1 : TP_COUNT_OF(bases)); i++) {
        struct tp_cursor offsets = tp_cursor_over(lists->d_buf, lists->d_size);

        tp_skip(&offsets, bases[i]);
        tp_take_array(&offsets, index, sizeof(uint64_t));
        if (tp_u64(&offsets) > INT64_MAX / 2)
            return false;
    }
    return true;
}

/* libdw may use any of the sections that have such a name, so all are checked. */
static bool all_have_small_offset(Elf *elf, uint64_t base, uint64_t index)
{
    Elf_Scn *section = NULL;
    GElf_Shdr header;
    bool found = false;

    while ((section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header)) {
        if (strstr(tp_section_name(elf, &header), "debug_rnglists") == NULL)
            continue;

        const Elf_Data *lists = elf_getdata(section, NULL);

        if (lists == NULL || lists->d_buf == NULL || !has_small_offset(lists, base, index))
            return false;
        found = true;
    }
    return found;
}

bool tp_may_read_ranges(Dwarf_Die *die)
{
    enum { FIRST_VERSION_WITH_INDEXES = 5 };
    Dwarf_Die unit;
    Dwarf_Half version;
    uint8_t offset_size;
    Dwarf_Attribute attribute;
    Dwarf_Word index;
    Dwarf_Word base = 0;

    if (dwarf_cu_die(die->cu, &unit, &version, NULL, NULL, &offset_size, NULL, NULL) == NULL)
        return false;
    if (offset_size < sizeof(uint64_t) ||
        !dwarf_hasform(dwarf_attr(die, DW_AT_ranges, &attribute), DW_FORM_rnglistx))
        return true;
    if (version < FIRST_VERSION_WITH_INDEXES || dwarf_formudata(&attribute, &index) != 0)
        return false;
    dwarf_formudata(dwarf_attr(&unit, DW_AT_rnglists_base, &attribute), &base);
    return all_have_small_offset(dwarf_getelf(dwarf_cu_getdwarf(die->cu)), base, index);
}

Dwarf *tp_begin_dwarf(struct tp_binary *file)
{
    prepare_sections(file);

    Dwarf *dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);

    if (dwarf != NULL)
        tp_guard_dwarf(dwarf);
    return dwarf;
}
