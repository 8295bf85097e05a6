/* Which bytes of a binary lay at which addresses: for a program or library, the kernel, and a
 * module. */
#ifndef TP_SOURCES_ETM_LAYOUT_H
#define TP_SOURCES_ETM_LAYOUT_H

#include "base/map.h"
#include "binary/finder.h"
#include "binary/kaslr.h"

/* A range of addresses and its bytes. It does not change when something is mapped over it. */
struct tp_etm_region {
    uint64_t start;
    uint64_t end;
    const uint8_t *bytes; /* NULL for missing code, of which only `binary` is known */

    /* `start` in other terms; see `etm_block` in schemas/etm.toml. */
    uint64_t rel_pc;
    uint64_t file_offset;
    uint64_t link_address;

    uint32_t mapping;
    uint32_t binary;
    bool is_split; /* other code may cover part of it, so look up every branch's target */
};

/* Zeroed is empty. */
struct tp_etm_layout {
    TP_VEC(struct tp_etm_region) regions;
    TP_VEC(void *) owned_bytes;
    struct tp_map targets; /* an enum tp_etm_target, by region and offset */
};

/* Each adds regions, with all but `rel_pc`, `mapping`, `binary` and `is_split`. */
void tp_etm_lay_out_program(struct tp_etm_layout *layout, const struct tp_mapping *mapping,
                            const struct tp_binary *program);
void tp_etm_lay_out_kernel(struct tp_etm_layout *layout, struct tp_kernel_image kernel);
void tp_etm_lay_out_module(struct tp_etm_layout *layout, const struct tp_mapping *mapping,
                           const struct tp_binary *module, struct tp_kernel_image kernel);

/* How far the target of a direct branch can be trusted. Only modules have any but the first. */
enum tp_etm_target {
    TP_ETM_TARGET_KNOWN,
    TP_ETM_TARGET_UNKNOWN,     /* only the module loader knew it */
    TP_ETM_TARGET_UNRELOCATED, /* with no kernel to link to, it is left as the file has it */
};

static inline enum tp_etm_target tp_etm_target_at(const struct tp_etm_layout *layout,
                                                  uint32_t region, uint64_t address)
{
    uint64_t offset = address - layout->regions.items[region].start;

    return (enum tp_etm_target)tp_map_get(&layout->targets, tp_pair(region, (uint32_t)offset));
}

void tp_etm_layout_deinit(struct tp_etm_layout *layout);

#endif
