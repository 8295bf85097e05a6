/* One ELF image in memory: a file, a library inside an APK, or a copy of the vdso.
 *
 * An "offset" counts from the ELF header, and an "address" is a link-time virtual address. */
#ifndef TP_BINARY_BINARY_H
#define TP_BINARY_BINARY_H

#include <gelf.h>

#include "base/cursor.h"
#include "base/memory.h"
#include "binary/build_id.h"
#include "binary/mapped_file.h"

/* A PT_LOAD program header. */
struct tp_segment {
    uint64_t offset;
    uint64_t address;
    uint64_t size; /* in the file */
    uint64_t memory_size;
    uint64_t alignment;
    bool executable;
    bool writable;
};

struct tp_binary {
    char *path; /* where it was found */
    Elf *elf;
    struct tp_cursor image;
    char *build_id;   /* lower-case hex, or "" */
    unsigned machine; /* EM_... */
    unsigned type;    /* ET_... */
    bool is_64_bit;
    bool has_code; /* false for a separate debug file, whose offsets mean nothing */
    TP_VEC(struct tp_segment) segments;

    /* Subtract this from a mapping's file offset to get an offset. It is 0 except for a library
     * whose mapping counts from the start of an APK. */
    uint64_t start_offset;

    /* The rest is private to lib/binary. */
    struct tp_mapped_file mapped_file;
    void *copy;
    TP_VEC(void *) plain_sections; /* those that were decompressed without libelf */
    const char *passed_limit;      /* why part of it was left unread, or NULL */
    bool lacks_split_dwarf;        /* some code that was looked up has its scopes in another file */
    uint32_t image_number;         /* its index in struct tp_images + 1, or 0 */
    bool debug_file_sought;
    struct tp_binary *debug_file;
    struct tp_binary *shared_debug_file;
};

/* Which ELF image in a file is wanted. Zeroed is the file itself. */
struct tp_member {
    bool in_archive;
    const char *name; /* its path in the archive or its base name; NULL to go by `offset` */
    uint64_t offset;  /* of any of its bytes, from the start of the archive */
};

/* Returns NULL unless `path` is a regular file that holds such an image, in little-endian order.
 * The file may be compressed, as kernel modules are. */
struct tp_binary *tp_binary_open(const char *path, struct tp_member member);

/* Takes over `bytes`, which came from malloc(), even when it returns NULL. */
struct tp_binary *tp_binary_adopt(const char *name, void *bytes, size_t size);

/* Returns the binary's MiniDebugInfo, which the caller closes, or NULL. That is an ELF image in
 * .gnu_debugdata, compressed with xz, whose .symtab has what .dynsym lacks. One that is too large
 * sets `passed_limit`. */
struct tp_binary *tp_open_mini_debug_info(struct tp_binary *binary);

void tp_binary_close(struct tp_binary *binary);

/* These fail outside every loaded segment. */
TP_MUST_USE bool tp_binary_address_of(const struct tp_binary *binary, uint64_t offset,
                                      uint64_t *address);
TP_MUST_USE bool tp_binary_offset_of(const struct tp_binary *binary, uint64_t address,
                                     uint64_t *offset);

/* The bytes from `offset` to the end of the image, and from `address` to the end of its segment.
 * The cursor is empty if there are none. */
struct tp_cursor tp_binary_bytes_from(const struct tp_binary *binary, uint64_t offset);
struct tp_cursor tp_binary_bytes_at(const struct tp_binary *binary, uint64_t address);

/* Returns "" if the name cannot be read. */
const char *tp_section_name(Elf *elf, const GElf_Shdr *header);

/* Returns the first section of that name that has content, and fills *header; or NULL. */
Elf_Scn *tp_binary_section(const struct tp_binary *binary, const char *name, GElf_Shdr *header);

/* A section's content, decompressed if need be. The cursor is empty if there is none. */
struct tp_cursor tp_binary_section_bytes(const struct tp_binary *binary, const char *name);
struct tp_cursor tp_section_bytes(Elf_Scn *section);

bool tp_binary_has_section(const struct tp_binary *binary, const char *name);

/* Reads an entry of a REL or RELA section, whose `data` may be NULL. Fails past the last. */
bool tp_get_relocation(Elf_Data *data, int index, GElf_Rela *relocation);

#endif
