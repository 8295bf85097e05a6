#include "binary/binary.h"

#include "base/text.h"
#include "binary/apk.h"
#include "binary/unpack.h"

/* A part past the end is empty but not NULL, since memcpy() refuses NULL even for 0 bytes. */
static struct tp_cursor part_of(struct tp_cursor whole, uint64_t offset, uint64_t size)
{
    whole = tp_cursor_from(whole, offset);
    return tp_cursor_over(whole.next, TP_MIN(size, whole.left));
}

/* Opening */

static void look_for_build_id(struct tp_binary *binary, uint64_t offset, uint64_t size)
{
    if (binary->build_id[0] != '\0')
        return;
    free(binary->build_id);
    binary->build_id = tp_build_id_in_notes(part_of(binary->image, offset, size));
}

static void read_sections(struct tp_binary *binary)
{
    bool has_nobits_code = false;
    bool has_real_code = false;
    Elf_Scn *section = NULL;
    GElf_Shdr header;

    while ((section = elf_nextscn(binary->elf, section)) && gelf_getshdr(section, &header)) {
        if (header.sh_type == SHT_NOTE)
            look_for_build_id(binary, header.sh_offset, header.sh_size);
        if ((header.sh_flags & (SHF_EXECINSTR | SHF_WRITE)) != SHF_EXECINSTR)
            continue;
        has_nobits_code |= header.sh_type == SHT_NOBITS;
        has_real_code |= header.sh_type != SHT_NOBITS && header.sh_size > 0;
    }
    /* An Arm kernel module has both: its .plt is NOBITS until the loader fills it. */
    binary->has_code = has_real_code || !has_nobits_code;
}

static void read_segments(struct tp_binary *binary)
{
    GElf_Phdr header;

    for (int i = 0; gelf_getphdr(binary->elf, i, &header) != NULL; i++) {
        if (header.p_type == PT_NOTE)
            look_for_build_id(binary, header.p_offset, header.p_filesz);
        if (header.p_type == PT_LOAD)
            TP_PUSH(&binary->segments, (struct tp_segment){.offset = header.p_offset,
                                                           .address = header.p_vaddr,
                                                           .size = header.p_filesz,
                                                           .memory_size = header.p_memsz,
                                                           .alignment = header.p_align,
                                                           .executable = header.p_flags & PF_X,
                                                           .writable = header.p_flags & PF_W});
    }
}

/* Returns the binary with its headers read, or closes it and returns NULL. */
static struct tp_binary *read_headers(struct tp_binary *binary, const char *path)
{
    GElf_Ehdr header;

    elf_version(EV_CURRENT);
    binary->elf = elf_memory((char *)binary->image.next, binary->image.left);
    if (gelf_getehdr(binary->elf, &header) == NULL || header.e_ident[EI_DATA] != ELFDATA2LSB) {
        tp_binary_close(binary);
        return NULL;
    }
    binary->path = tp_strdup(path);
    binary->build_id = tp_strdup("");
    binary->machine = header.e_machine;
    binary->type = header.e_type;
    binary->is_64_bit = header.e_ident[EI_CLASS] == ELFCLASS64;
    read_sections(binary);
    read_segments(binary);
    return binary;
}

static struct tp_binary *open_packed(const char *path, struct tp_cursor packed,
                                     const char **passed_limit)
{
    struct tp_buffer image = {0};

    if (tp_unpack(packed, &image, passed_limit))
        return tp_binary_adopt(path, image.bytes, image.size);
    tp_buffer_deinit(&image);
    return NULL;
}

struct tp_binary *tp_binary_open(const char *path, struct tp_member member)
{
    struct tp_mapped_file mapped = tp_map_file(path);
    struct tp_cursor file = mapped.bytes;
    struct tp_binary *binary = open_packed(path, file, &(const char *){NULL});

    if (binary != NULL || file.left == 0) {
        tp_unmap_file(mapped);
        return binary;
    }
    binary = TP_NEW(struct tp_binary);
    binary->mapped_file = mapped;
    binary->image = member.in_archive ? tp_apk_member(file, member.name, member.offset) : file;
    if (binary->image.left > 0)
        binary->start_offset = binary->image.next - file.next;
    if (binary->start_offset % sizeof(uint64_t) != 0) {
        /* The archive was not aligned, and libelf reads headers in place. */
        binary->copy =
            memcpy(tp_alloc(binary->image.left, 1), binary->image.next, binary->image.left);
        binary->image.next = binary->copy;
    }
    return read_headers(binary, path);
}

struct tp_binary *tp_binary_adopt(const char *name, void *bytes, size_t size)
{
    struct tp_binary *binary = TP_NEW(struct tp_binary);

    binary->copy = bytes;
    binary->image = tp_cursor_over(bytes, size);
    return read_headers(binary, name);
}

struct tp_binary *tp_open_mini_debug_info(struct tp_binary *binary)
{
    return open_packed(binary->path, tp_binary_section_bytes(binary, ".gnu_debugdata"),
                       &binary->passed_limit);
}

void tp_binary_close(struct tp_binary *binary)
{
    if (binary == NULL)
        return;
    tp_binary_close(binary->debug_file);
    tp_binary_close(binary->shared_debug_file);
    elf_end(binary->elf);
    tp_unmap_file(binary->mapped_file);
    for (size_t i = 0; i < binary->plain_sections.count; i++)
        free(binary->plain_sections.items[i]);
    free(binary->plain_sections.items);
    free(binary->copy);
    free(binary->segments.items);
    free(binary->build_id);
    free(binary->path);
    free(binary);
}

/* Segments */

bool tp_binary_address_of(const struct tp_binary *binary, uint64_t offset, uint64_t *address)
{
    for (size_t i = 0; i < binary->segments.count; i++) {
        const struct tp_segment *segment = &binary->segments.items[i];

        if (offset - segment->offset < segment->size) {
            *address = offset - segment->offset + segment->address;
            return true;
        }
    }
    return false;
}

static const struct tp_segment *segment_at(const struct tp_binary *binary, uint64_t address)
{
    for (size_t i = 0; i < binary->segments.count; i++) {
        const struct tp_segment *segment = &binary->segments.items[i];

        if (address - segment->address < segment->size)
            return segment;
    }
    return NULL;
}

bool tp_binary_offset_of(const struct tp_binary *binary, uint64_t address, uint64_t *offset)
{
    const struct tp_segment *segment = segment_at(binary, address);

    if (segment != NULL)
        *offset = address - segment->address + segment->offset;
    return segment != NULL;
}

struct tp_cursor tp_binary_bytes_from(const struct tp_binary *binary, uint64_t offset)
{
    return part_of(binary->image, offset, UINT64_MAX);
}

struct tp_cursor tp_binary_bytes_at(const struct tp_binary *binary, uint64_t address)
{
    const struct tp_segment *segment = segment_at(binary, address);

    if (segment == NULL)
        return (struct tp_cursor){0};
    return part_of(part_of(binary->image, segment->offset, segment->size),
                   address - segment->address, UINT64_MAX);
}

/* Sections */

const char *tp_section_name(Elf *elf, const GElf_Shdr *header)
{
    size_t names;
    const char *name =
        elf_getshdrstrndx(elf, &names) == 0 ? elf_strptr(elf, names, header->sh_name) : NULL;

    return name != NULL ? name : "";
}

Elf_Scn *tp_binary_section(const struct tp_binary *binary, const char *name, GElf_Shdr *header)
{
    Elf_Scn *section = NULL;

    while ((section = elf_nextscn(binary->elf, section)) && gelf_getshdr(section, header)) {
        if (header->sh_type != SHT_NOBITS && tp_equal(tp_section_name(binary->elf, header), name))
            return section;
    }
    return NULL;
}

bool tp_get_relocation(Elf_Data *data, int index, GElf_Rela *relocation)
{
    GElf_Rel plain;

    if (data == NULL || data->d_type == ELF_T_RELA)
        return gelf_getrela(data, index, relocation) != NULL;
    if (gelf_getrel(data, index, &plain) == NULL)
        return false;
    *relocation = (GElf_Rela){.r_offset = plain.r_offset, .r_info = plain.r_info};
    return true;
}

bool tp_binary_has_section(const struct tp_binary *binary, const char *name)
{
    return tp_binary_section(binary, name, &(GElf_Shdr){0}) != NULL;
}

struct tp_cursor tp_section_bytes(Elf_Scn *section)
{
    GElf_Shdr header;

    if (gelf_getshdr(section, &header) == NULL)
        return (struct tp_cursor){0};
    if ((header.sh_flags & SHF_COMPRESSED) && elf_compress(section, 0, 0) < 0)
        return (struct tp_cursor){0};

    const Elf_Data *data = elf_getdata(section, NULL);

    if (data == NULL || data->d_buf == NULL)
        return (struct tp_cursor){0};
    return tp_cursor_over(data->d_buf, data->d_size);
}

struct tp_cursor tp_binary_section_bytes(const struct tp_binary *binary, const char *name)
{
    return tp_section_bytes(tp_binary_section(binary, name, &(GElf_Shdr){0}));
}
