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

/* Returns the run-time address of the symbol that a relocation names, or 0 if it is unknown. */
typedef uint64_t tp_etm_symbol_finder(const void *context, size_t symbol_section, size_t index);

/* Each gives the regions from `first_region` on, which must be all of that file's, `patches`. */
void tp_etm_mark_kernel_patches(struct tp_etm_layout *layout, size_t first_region,
                                struct tp_kernel_image kernel);
void tp_etm_mark_module_patches(struct tp_etm_layout *layout, size_t first_region,
                                const struct tp_binary *module, tp_etm_symbol_finder *find_symbol,
                                const void *context);

#endif
