/* The places where Linux rewrites its own code, or a module's, in a way that may add, remove or
 * redirect a branch. Each kind is listed in a table in the file, whose entries are:
 *
 * - Static keys: the site, its target and its key. The first two are 32-bit offsets from the field
 *   itself on arm64 since Linux 4.20; otherwise all three are pointers.
 * - Alternatives: s32 offsets of the site and of its replacement; u16 feature; u8 sizes of both. A
 *   replacement of size 0 is a function that generates the code.
 * - ftrace calls: a pointer to the site. Those that the file has as calls become NOPs at boot. */
#ifndef TP_SOURCES_ETM_PATCHES_H
#define TP_SOURCES_ETM_PATCHES_H

#include "sources/etm/layout.h"

struct tp_etm_patched_file {
    const struct tp_binary *binary;
    uint64_t shift; /* the kernel's KASLR offset */

    /* For a module, this returns the run-time address of a relocation's symbol, or 0. */
    uint64_t (*find_symbol)(const void *context, size_t symbol_section, size_t index);
    const void *context;
};

/* Sets `patches` in the file's regions, which are all those from `first_region` on. */
void tp_etm_mark_patches(struct tp_etm_layout *layout, size_t first_region,
                         struct tp_etm_patched_file file);

#endif
