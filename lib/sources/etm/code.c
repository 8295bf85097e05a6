#include "sources/etm/code.h"

#include "base/text.h"
#include "model/names.h"

/* The regions of code that one `mmap` row maps. */
struct tp_etm_mapped {
    uint32_t missing; /* the region for where its binary has no code; 0 until it is laid out */
    struct tp_ranges regions;
    bool is_split;
};

static uint32_t binary_named(struct tp_etm_code *code, const char *name, enum tp_mapping_type type,
                             enum tp_finding finding)
{
    uint32_t id = tp_intern(&code->binary_names, name, strlen(name));

    if (id > code->binaries.count)
        TP_PUSH(&code->binaries, (struct tp_etm_binary){
                                     .summary.binary = tp_interned(&code->binary_names, id),
                                     .type = type,
                                     .finding = finding,
                                 });
    return id - 1;
}

void tp_etm_code_init(struct tp_etm_code *code, struct tp_stream *stream)
{
    *code = (struct tp_etm_code){.stream = stream};
    binary_named(code, TP_UNKNOWN_NAME, TP_MAPPING_USER, TP_NOT_A_FILE);
    TP_PUSH(&code->layout.regions, (struct tp_etm_region){0});
}

void tp_etm_code_deinit(struct tp_etm_code *code)
{
    for (size_t i = 0; i < code->sets.count; i++)
        tp_ranges_deinit(&code->sets.items[i]);
    for (size_t i = 0; i < code->mapped.count; i++)
        tp_ranges_deinit(&code->mapped.items[i].regions);
    tp_etm_layout_deinit(&code->layout);
    free(code->binaries.items);
    tp_interner_deinit(&code->binary_names);
    tp_buffer_deinit(&code->image_bytes);
    tp_map_deinit(&code->set_numbers);
    free(code->sets.items);
    tp_spaces_deinit(&code->spaces);
    free(code->mapped.items);
}

/* Memory images */

static struct tp_ranges *images_of(const struct tp_etm_code *code, uint32_t set_id)
{
    uint64_t number = tp_map_get(&code->set_numbers, set_id);

    return number != 0 ? &code->sets.items[number - 1] : NULL;
}

static void split_regions_under(struct tp_etm_code *code, const struct tp_ranges *images,
                                const struct tp_etm_region *newer)
{
    for (const struct tp_interval *older = tp_ranges_next(images, newer->start);
         older != NULL && older->start < newer->end; older = tp_ranges_next(images, older->end))
        code->layout.regions.items[older->value].is_split = true;
}

/* The pieces of a dump become one region, so that its branches can be linked. */
static void finish_image(struct tp_etm_code *code)
{
    const struct tp_etm_image *image = &code->image;
    uint64_t start = image->start + image->offset;
    char *name = tp_format("[%s]", tp_base_name(image->name)); /* so no stage looks for a file */
    struct tp_etm_region region = {
        .start = start,
        .end = tp_end_of(start, code->image_bytes.size),
        .bytes = code->image_bytes.bytes,
        .rel_pc = start,
        .file_offset = image->offset,
        .link_address = start,
        .binary = binary_named(code, name, TP_MAPPING_USER, TP_FOUND),
    };

    region.mapping = tp_intern_mapping(
        code->stream->out,
        &(struct tp_mapping){
            .name = name, .start = start, .end = region.end, .exact_offset = start});
    if (images_of(code, image->set_id) == NULL) {
        TP_EXTEND(&code->sets, code->sets.count + 1);
        tp_map_set(&code->set_numbers, image->set_id, code->sets.count);
    }
    split_regions_under(code, images_of(code, image->set_id), &region);
    tp_ranges_insert_trimming(images_of(code, image->set_id),
                              (struct tp_interval){start, region.end, code->layout.regions.count});
    TP_PUSH(&code->layout.regions, region);
    TP_PUSH(&code->layout.owned_bytes, code->image_bytes.bytes);
    code->image_bytes = (struct tp_buffer){0};
    free(name);
}

static void add_image_piece(struct tp_etm_code *code, struct tp_etm_image piece)
{
    const struct tp_etm_image *image = &code->image;

    if (code->image_bytes.size > 0 &&
        (piece.set_id != image->set_id || piece.start != image->start ||
         piece.offset != image->offset + code->image_bytes.size))
        finish_image(code);
    if (code->image_bytes.size == 0)
        code->image = piece;
    tp_append(&code->image_bytes, piece.bytes.items, piece.bytes.count);
}

/* Mapped binaries */

static struct tp_etm_mapped *mapped_at(struct tp_etm_code *code, uint32_t row)
{
    TP_EXTEND(&code->mapped, (size_t)row + 1);
    return &code->mapped.items[row];
}

/* If `newer` covers only a part of the mapping at `address`, links within that mapping may now be
 * wrong. It gets new regions, in which every branch target is looked up. */
static void split_mapping_at(struct tp_etm_code *code, const struct tp_mmap *newer,
                             uint64_t address)
{
    uint32_t row = tp_spaces_find(&code->spaces, newer->pid, newer->pid < 0, address);
    const struct tp_mmap *older = row != 0 ? tp_spaces_row(&code->spaces, row) : NULL;

    if (older == NULL || older->type != newer->type || mapped_at(code, row)->is_split ||
        (older->start >= newer->start && older->end <= newer->end))
        return;
    tp_ranges_deinit(&mapped_at(code, row)->regions);
    *mapped_at(code, row) = (struct tp_etm_mapped){.is_split = true};
}

static void add_mapping(struct tp_etm_code *code, struct tp_mmap mmap)
{
    if (mmap.executable && mmap.start < mmap.end) {
        split_mapping_at(code, &mmap, mmap.start);
        split_mapping_at(code, &mmap, mmap.end - 1);
    }

    uint32_t row = tp_spaces_map(&code->spaces, &mmap);

    if (mmap.type == TP_MMAP_KERNEL)
        code->kernel_row = row;
}

void tp_etm_code_apply(struct tp_etm_code *code, const struct tp_batch *batch)
{
    code->generation++;
    if (batch->schema->kind == TP_KIND_PROCESS_CHANGE)
        tp_spaces_apply(&code->spaces, batch);
    for (size_t row = 0; batch->schema->kind == TP_KIND_MMAP && row < batch->count; row++)
        add_mapping(code, tp_mmap_at(batch, row));
    for (size_t row = 0; batch->schema->kind == TP_KIND_ETM_IMAGE && row < batch->count; row++)
        add_image_piece(code, tp_etm_image_at(batch, row));
}

static struct tp_kernel_image find_kernel(const struct tp_etm_code *code, uint32_t row)
{
    if (row == 0)
        return (struct tp_kernel_image){0};

    struct tp_mapping mapping = tp_mapping_of_mmap(tp_spaces_row(&code->spaces, row));

    return tp_find_kernel_image(code->finder, code->stream, &mapping);
}

static void lay_out(struct tp_etm_code *code, uint32_t row)
{
    const struct tp_mmap *mmap = tp_spaces_row(&code->spaces, row);
    struct tp_mapping mapping = tp_mapping_of_mmap(mmap);
    struct tp_found found = tp_find_binary(code->finder, &mapping, code->stream);
    uint32_t binary = binary_named(code, mapping.name, mapping.type, found.finding);
    struct tp_etm_mapped *mapped = mapped_at(code, row);
    struct tp_etm_layout *layout = &code->layout;

    mapped->missing = (uint32_t)layout->regions.count;
    TP_PUSH(&layout->regions, (struct tp_etm_region){.binary = binary});
    if (found.binary == NULL)
        return;
    if (mapping.type == TP_MAPPING_KERNEL)
        tp_etm_lay_out_kernel(layout, find_kernel(code, row));
    else if (found.binary->type == ET_REL)
        tp_etm_lay_out_module(layout, &mapping, found.binary, find_kernel(code, code->kernel_row));
    else
        tp_etm_lay_out_program(layout, &mapping, found.binary);

    mapping.id = tp_intern_mapping(code->stream->out, &mapping);
    for (size_t index = mapped->missing + 1; index < layout->regions.count; index++) {
        struct tp_etm_region *region = &layout->regions.items[index];

        region->rel_pc = tp_rel_pc(mmap, region->start);
        region->mapping = mapping.id;
        region->binary = binary;
        region->is_split = mapped->is_split;
        tp_ranges_insert_trimming(&mapped->regions,
                                  (struct tp_interval){region->start, region->end, index});
    }
}

/* A kernel mapping can cover every address, so the process comes first. */
static uint32_t find_row(struct tp_etm_code *code, struct tp_etm_space space, uint64_t address)
{
    uint32_t row = tp_spaces_find(&code->spaces, space.pid, false, address);

    if (row != 0 || !space.sees_kernel)
        return row;

    /* If nothing says where the kernel was, as in a snapshot, assume its link address. */
    if (code->kernel_row == 0 && code->finder->given.vmlinux != NULL)
        add_mapping(code, (struct tp_mmap){.pid = -1,
                                           .name = TP_KERNEL_NAME,
                                           .type = TP_MMAP_KERNEL,
                                           .end = UINT64_MAX});
    row = tp_spaces_find(&code->spaces, space.pid, true, address);

    /* The image has code outside the recorded mapping too, such as that before _stext. */
    return row != 0 ? row : code->kernel_row;
}

uint32_t tp_etm_code_find(struct tp_etm_code *code, struct tp_etm_space space, uint64_t address)
{
    if (code->image_bytes.size > 0)
        finish_image(code);

    const struct tp_ranges *images = images_of(code, space.set_id);
    const struct tp_interval *found = images != NULL ? tp_ranges_find(images, address) : NULL;

    if (found != NULL)
        return (uint32_t)found->value;

    uint32_t row = find_row(code, space, address);

    if (row == 0)
        return 0;
    if (mapped_at(code, row)->missing == 0)
        lay_out(code, row);
    found = tp_ranges_find(&mapped_at(code, row)->regions, address);
    return found != NULL ? (uint32_t)found->value : mapped_at(code, row)->missing;
}
