/* Which bytes of a binary lay at which addresses: for a program or library, the kernel, and a
 * module. */
#ifndef TP_SOURCES_ETM_LAYOUT_H
#define TP_SOURCES_ETM_LAYOUT_H

#include "base/map.h"
#include "base/ranges.h"
#include "binary/finder.h"
#include "binary/kaslr.h"

/* Why the trace cannot be followed through some code. */
enum tp_etm_gap_cause {
    TP_ETM_NO_BYTES,    /* no file or memory dump holds it; this is the default */
    TP_ETM_NO_BINARY,   /* its file was not found */
    TP_ETM_NO_KERNEL,   /* the same for the kernel's image */
    TP_ETM_OTHER_BUILD, /* only another build of its file was found */
    TP_ETM_REPLACED,    /* other code lay there earlier in the capture */
    TP_ETM_GENERATED,   /* the process wrote it, or could write to it */
    TP_ETM_PATCHED,     /* the kernel rewrites it */
    TP_ETM_UNRELOCATED, /* only a module's loader knew where the branch leads */
    TP_ETM_GAP_CAUSE_COUNT,
};

/* A range of addresses and its bytes. It does not change when something is mapped over it. */
struct tp_etm_region {
    uint64_t start;
    uint64_t end;
    const uint8_t *bytes; /* NULL for missing code, of which only `binary` and `cause` are known */

    /* `start` in other terms; see `etm_block` in schemas/etm.toml. */
    uint64_t rel_pc;
    uint64_t file_offset;
    uint64_t link_address;

    uint32_t mapping;
    uint32_t binary;
    uint32_t patches; /* an index in the layout's `patches`, plus 1; or 0 */
    enum tp_etm_gap_cause cause;
    bool is_split; /* other code may cover part of it, so look up every branch's target */
};

/* Zeroed is empty. */
struct tp_etm_layout {
    TP_VEC(struct tp_etm_region) regions;
    TP_VEC(void *) owned_bytes;
    struct tp_map unknown_targets;    /* of modules' branches, by region and offset */
    TP_VEC(struct tp_ranges) patches; /* the addresses that the kernel rewrites, for each file */
    bool trusts_files;                /* they have the code as it ran, so nothing is a patch */
};

/* Each adds regions, with all but `rel_pc`, `mapping`, `binary` and `is_split`. */
void tp_etm_lay_out_program(struct tp_etm_layout *layout, const struct tp_mapping *mapping,
                            const struct tp_binary *program);
void tp_etm_lay_out_kernel(struct tp_etm_layout *layout, struct tp_kernel_image kernel);
void tp_etm_lay_out_module(struct tp_etm_layout *layout, const struct tp_mapping *mapping,
                           const struct tp_binary *module, struct tp_kernel_image kernel);

/* Tells whether the direct branch at `address` leads where its bytes say. */
static inline bool tp_etm_knows_target(const struct tp_etm_layout *layout, uint32_t region,
                                       uint64_t address)
{
    uint64_t offset = address - layout->regions.items[region].start;

    return tp_map_get(&layout->unknown_targets, tp_pair(region, (uint32_t)offset)) == 0;
}

/* Returns where the first patch starts that ends after `address`, or UINT64_MAX. */
uint64_t tp_etm_next_patch(const struct tp_etm_layout *layout, const struct tp_etm_region *region,
                           uint64_t address);

void tp_etm_layout_deinit(struct tp_etm_layout *layout);

#endif
