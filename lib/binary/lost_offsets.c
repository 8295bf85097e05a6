#include "binary/lost_offsets.h"

#include "base/limits.h"

#define SMALLEST_PAGE (4 * TP_KIB)
#define LARGEST_PAGE (64 * TP_KIB)

/* A mapping, and an offset inside it. */
struct mapped {
    uint64_t first_offset;
    uint64_t length;
    uint64_t offset;
};

/* A loader maps a segment from the page where it starts to the page where it ends. */
static bool place_by_length(const struct tp_segment *segment, struct mapped mapped,
                            uint64_t *address)
{
    for (uint64_t page = SMALLEST_PAGE; page <= TP_MIN(segment->alignment, LARGEST_PAGE);
         page *= 4) {
        uint64_t lead = segment->address % page;

        if (mapped.length % page == 0 && mapped.length - (lead + segment->memory_size) < page) {
            *address = segment->address - lead + (mapped.offset - mapped.first_offset);
            return true;
        }
    }
    return false;
}

/* Linkers put a segment at the first free offset that agrees with its address within its alignment.
 * That is unknown after writable data, which may take no room, and after a gap in the addresses. */
static bool follow(const struct tp_segment *previous, const struct tp_segment *segment,
                   uint64_t *offset)
{
    uint64_t alignment = TP_MAX(segment->alignment, SMALLEST_PAGE);
    uint64_t gap = segment->address - (previous->address + previous->memory_size);

    *offset += previous->memory_size;
    *offset += (segment->address - *offset) % alignment;
    return !previous->writable && gap / 2 < alignment;
}

/* Finds the code that a linker would have put at the offset, and gives the offset of its start. */
static const struct tp_segment *code_by_layout(const struct tp_binary *debug_file,
                                               struct mapped mapped, uint64_t *start)
{
    const struct tp_segment *segments = debug_file->segments.items;
    bool is_known = false;

    for (size_t i = 0; i < debug_file->segments.count; i++) {
        const struct tp_segment *segment = &segments[i];

        /* The segment with the ELF header stays where it was, and eu-strip moves none. */
        if (segment->executable && segment->size == segment->memory_size) {
            *start = segment->offset;
            is_known = true;
        } else if (i == 0) {
            *start = 0;
            is_known = segment->offset == 0 && segment->address % SMALLEST_PAGE == 0;
        } else {
            is_known &= follow(&segments[i - 1], segment, start);
        }
        if (is_known && segment->executable && mapped.offset - *start < segment->memory_size)
            return segment;
    }
    return NULL;
}

static bool place_in_only_fit(const struct tp_binary *debug_file, struct mapped mapped,
                              uint64_t *address)
{
    size_t fits = 0;

    for (size_t i = 0; i < debug_file->segments.count; i++) {
        const struct tp_segment *segment = &debug_file->segments.items[i];

        fits += segment->executable && place_by_length(segment, mapped, address);
    }
    return fits == 1;
}

bool tp_address_without_binary(const struct tp_binary *debug_file, const struct tp_mapping *mapping,
                               uint64_t offset, uint64_t *address)
{
    struct mapped mapped = {.first_offset = mapping->exact_offset - mapping->start_offset,
                            .length = mapping->end - mapping->start,
                            .offset = offset};
    uint64_t start = 0;
    const struct tp_segment *code = code_by_layout(debug_file, mapped, &start);

    if (code == NULL)
        return place_in_only_fit(debug_file, mapped, address);
    if (place_by_length(code, mapped, address))
        return true;

    /* The mapping is a part of the segment, or else the room for the whole binary, which loaders
     * reserve by mapping the first segment too long. */
    *address = offset - start + code->address;
    return start == 0 ||
           mapped.first_offset + mapped.length < start + code->memory_size + LARGEST_PAGE;
}
