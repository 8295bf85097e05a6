#include "sources/etm/layout.h"

#include "sources/etm/waypoints.h"

/* Puts an executable segment, without its first `skipped` bytes, at `start` and no further than
 * `end`. */
static void add_segment(struct tp_etm_layout *layout, const struct tp_binary *binary,
                        const struct tp_segment *segment, uint64_t skipped, uint64_t start,
                        uint64_t end)
{
    struct tp_cursor bytes = tp_binary_bytes_from(binary, segment->offset);
    uint64_t size = TP_MIN(segment->size, bytes.left);

    /* The last instruction may be shorter than a fetch. */
    size = TP_MIN(size + TP_ETM_FETCH_SIZE / 2, bytes.left);

    if (!segment->executable || skipped >= size || start >= end)
        return;
    TP_PUSH(&layout->regions, (struct tp_etm_region){
                                  .start = start,
                                  .end = start + TP_MIN(size - skipped, end - start),
                                  .bytes = bytes.next + skipped,
                                  .file_offset = segment->offset + skipped,
                                  .link_address = segment->address + skipped,
                              });
}

void tp_etm_lay_out_program(struct tp_etm_layout *layout, const struct tp_mapping *mapping,
                            const struct tp_binary *program)
{
    uint64_t mapped_offset = mapping->exact_offset - program->start_offset;

    for (size_t i = 0; i < program->segments.count; i++) {
        const struct tp_segment *segment = &program->segments.items[i];
        uint64_t first_offset = TP_MAX(segment->offset, mapped_offset);

        add_segment(layout, program, segment, first_offset - segment->offset,
                    mapping->start + (first_offset - mapped_offset), mapping->end);
    }
}

void tp_etm_lay_out_kernel(struct tp_etm_layout *layout, struct tp_kernel_image kernel)
{
    for (size_t i = 0; i < kernel.vmlinux->segments.count; i++) {
        const struct tp_segment *segment = &kernel.vmlinux->segments.items[i];

        add_segment(layout, kernel.vmlinux, segment, 0, segment->address + kernel.shift,
                    UINT64_MAX);
    }
}

uint64_t tp_etm_next_patch(const struct tp_etm_layout *layout, const struct tp_etm_region *region,
                           uint64_t address)
{
    if (region->patches == 0)
        return UINT64_MAX;

    const struct tp_interval *patch =
        tp_ranges_next(&layout->patches.items[region->patches - 1], address);

    return patch != NULL ? patch->start : UINT64_MAX;
}

void tp_etm_layout_deinit(struct tp_etm_layout *layout)
{
    for (size_t i = 0; i < layout->owned_bytes.count; i++)
        free(layout->owned_bytes.items[i]);
    free(layout->owned_bytes.items);
    free(layout->regions.items);
    tp_map_deinit(&layout->unknown_targets);
    for (size_t i = 0; i < layout->patches.count; i++)
        tp_ranges_deinit(&layout->patches.items[i]);
    free(layout->patches.items);
}
