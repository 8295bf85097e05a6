#include "sources/etm/code.h"

#include "base/text.h"
#include "model/names.h"
#include "sources/etm/patches.h"

/* The regions of code that one `mmap` row maps. */
struct tp_etm_mapped {
    uint32_t missing; /* the region for where its binary has no code; 0 until it is laid out */
    struct tp_ranges regions;
    bool is_split;

    /* Whether it replaced other code in this capture, as last found for one process. */
    uint32_t replacing; /* the region that stands for all of it then; 0 until it is needed */
    bool replaces;
    int32_t checked_pid;
    uint64_t checked_generation;
};

static uint32_t binary_named(struct tp_etm_code *code, const char *name, bool is_unchecked)
{
    uint32_t id = tp_intern(&code->binary_names, name, strlen(name));

    if (id > code->binaries.count)
        TP_PUSH(&code->binaries,
                (struct tp_etm_binary){.summary.binary = tp_interned(&code->binary_names, id),
                                       .is_unchecked = is_unchecked});
    return id - 1;
}

void tp_etm_code_init(struct tp_etm_code *code, struct tp_stream *stream)
{
    *code = (struct tp_etm_code){.stream = stream};
    binary_named(code, TP_UNKNOWN_NAME, false);
    TP_PUSH(&code->layout.regions, (struct tp_etm_region){0});
}

void tp_etm_code_deinit(struct tp_etm_code *code)
{
    for (size_t i = 0; i < code->sets.count; i++)
        tp_ranges_deinit(&code->sets.items[i]);
    for (size_t i = 0; i < code->mapped.count; i++)
        tp_ranges_deinit(&code->mapped.items[i].regions);
    tp_etm_layout_deinit(&code->layout);
    tp_etm_history_deinit(&code->history);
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
        .binary = binary_named(code, name, false),
    };

    region.mapping = tp_intern_mapping(
        code->stream->out,
        &(struct tp_mapping){
            .name = name, .start = start, .end = region.end, .exact_offset = start});
    TP_EXTEND(&code->sets, tp_map_number(&code->set_numbers, image->set_id));

    struct tp_ranges *images = images_of(code, image->set_id);

    for (const struct tp_interval *older = tp_ranges_next(images, start);
         older != NULL && older->start < region.end; older = tp_ranges_next(images, older->end))
        code->layout.regions.items[older->value].is_split = true;
    tp_ranges_insert_trimming(images,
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

    if (older == NULL || (older->type == TP_MMAP_KERNEL) != (newer->type == TP_MMAP_KERNEL) ||
        mapped_at(code, row)->is_split ||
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
    tp_etm_history_map(&code->history, &code->spaces, &mmap);

    uint32_t row = tp_spaces_map(&code->spaces, &mmap);

    if (mmap.type == TP_MMAP_KERNEL)
        code->kernel_row = row;
}

/* Code that was writable keeps its changes when it is protected again, though the kernel then
 * reports a plain mapping of the file. */
static void apply_mmap(struct tp_etm_code *code, struct tp_mmap mmap)
{
    TP_VEC(struct tp_mmap) changed = {0};

    for (uint64_t address = mmap.start; mmap.type == TP_MMAP_USER && address < mmap.end;) {
        struct tp_interval span = tp_spaces_span(&code->spaces, mmap.pid, address);
        struct tp_mmap part = span.value != 0 ? *tp_spaces_row(&code->spaces, span.value) : mmap;

        if (part.type == TP_MMAP_JIT && tp_etm_is_same_load(&part, &mmap)) {
            part.pid = mmap.pid;
            part.exact_offset += address - part.start;
            part.start = address;
            part.end = TP_MIN(span.end, mmap.end);
            TP_PUSH(&changed, part);
        }
        address = span.end;
    }
    add_mapping(code, mmap);
    for (size_t i = 0; i < changed.count; i++)
        add_mapping(code, changed.items[i]);
    free(changed.items);
}

void tp_etm_code_apply(struct tp_etm_code *code, const struct tp_batch *batch)
{
    code->generation++;
    for (size_t row = 0; row < batch->count; row++) {
        if (batch->schema->kind == TP_KIND_ETM_IMAGE) {
            add_image_piece(code, tp_etm_image_at(batch, row));
        } else if (batch->schema->kind == TP_KIND_MMAP) {
            apply_mmap(code, tp_mmap_at(batch, row));
        } else {
            struct tp_process_change change = tp_process_change_at(batch, row);

            tp_etm_history_change(&code->history, &code->spaces, &change);
            tp_spaces_change(&code->spaces, &change);
        }
    }
}

static struct tp_kernel_image find_kernel(const struct tp_etm_code *code, uint32_t row)
{
    if (row == 0)
        return (struct tp_kernel_image){0};

    struct tp_mapping mapping = tp_mapping_of_mmap(tp_spaces_row(&code->spaces, row));

    return tp_find_kernel_image(code->finder, code->stream, &mapping);
}

/* `perf inject --jit` saves each piece of JIT code as it was first loaded, but runtimes go on to
 * patch their calls. */
static bool is_generated(const struct tp_mmap *mmap)
{
    return mmap->type == TP_MMAP_JIT ||
           (tp_starts_with(tp_base_name(mmap->name), "jitted-") && tp_ends_with(mmap->name, ".so"));
}

static void lay_out(struct tp_etm_code *code, uint32_t row)
{
    const struct tp_mmap *mmap = tp_spaces_row(&code->spaces, row);
    struct tp_mapping mapping = tp_mapping_of_mmap(mmap);

    if (mapping.type == TP_MAPPING_JIT) /* it may be a file that was writable */
        mapping.type = TP_MAPPING_USER;

    struct tp_found found = tp_find_binary(code->finder, &mapping, code->stream);
    uint32_t binary = binary_named(code, mapping.name, found.finding == TP_FOUND_UNCHECKED);
    struct tp_etm_mapped *mapped = mapped_at(code, row);
    struct tp_etm_layout *layout = &code->layout;
    enum tp_etm_gap_cause cause = TP_ETM_NO_BYTES;

    if (is_generated(mmap) && !layout->trusts_files)
        cause = TP_ETM_GENERATED;
    else if (found.finding == TP_OTHER_BUILD)
        cause = TP_ETM_OTHER_BUILD;
    else if (found.finding == TP_NOT_FOUND)
        cause = mapping.type == TP_MAPPING_KERNEL ? TP_ETM_NO_KERNEL : TP_ETM_NO_BINARY;
    mapped->missing = (uint32_t)layout->regions.count;
    TP_PUSH(&layout->regions, (struct tp_etm_region){.binary = binary, .cause = cause});
    if (found.binary == NULL || cause == TP_ETM_GENERATED)
        return;
    if (mapping.type == TP_MAPPING_KERNEL) {
        struct tp_kernel_image kernel = find_kernel(code, row);

        tp_etm_lay_out_kernel(layout, kernel);
        tp_etm_mark_patches(layout, mapped->missing + 1,
                            (struct tp_etm_patched_file){kernel.vmlinux, .shift = kernel.shift});
    } else if (found.binary->type == ET_REL) {
        tp_etm_lay_out_module(layout, &mapping, found.binary, find_kernel(code, code->kernel_row));
    } else {
        tp_etm_lay_out_program(layout, &mapping, found.binary);
    }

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

static struct tp_etm_mapped *laid_out(struct tp_etm_code *code, uint32_t row)
{
    if (mapped_at(code, row)->missing == 0)
        lay_out(code, row);
    return mapped_at(code, row);
}

/* Code that was replaced during a capture */

void tp_etm_code_select(struct tp_etm_code *code, const struct tp_etm_chunk *chunk)
{
    uint32_t start = tp_etm_history_start_of(&code->history, chunk);

    code->generation += start != code->capture_start;
    code->capture_start = start;
}

/* A loader first maps a file's whole span, and other things may then go into its holes. */
static bool may_have_code(struct tp_etm_code *code, uint32_t row, uint64_t start, uint64_t end)
{
    const struct tp_ranges *regions = &laid_out(code, row)->regions;
    const struct tp_interval *next = tp_ranges_next(regions, start);

    return tp_ranges_next(regions, 0) == NULL || (next != NULL && next->start < end);
}

static bool has_replaced_code(struct tp_etm_code *code, int32_t pid, const struct tp_mmap *mmap)
{
    for (uint32_t moment = tp_etm_history_latest(&code->history, pid);
         moment > code->capture_start;) {
        struct tp_etm_displacement displaced = code->history.displacements.items[moment - 1];
        const struct tp_mmap *older = tp_spaces_row(&code->spaces, displaced.row);
        uint64_t start = TP_MAX(displaced.start, mmap->start);
        uint64_t end = TP_MIN(displaced.end, mmap->end);

        if (start < end && (older->type != mmap->type || !tp_etm_is_same_load(older, mmap)) &&
            may_have_code(code, displaced.row, start, end))
            return true;
        moment = displaced.older;
    }
    return false;
}

/* Returns a region with no code if the row replaced any during this capture, or else 0. It stands
 * for the whole row, since links lead anywhere within a region. */
static uint32_t replacing_region(struct tp_etm_code *code, int32_t pid, uint32_t row)
{
    const struct tp_mmap *mmap = tp_spaces_row(&code->spaces, row);
    struct tp_etm_mapped *mapped = mapped_at(code, row);

    if (mapped->checked_generation != code->generation || mapped->checked_pid != pid) {
        bool replaces = mmap->type != TP_MMAP_KERNEL &&
                        has_replaced_code(code, mmap->type == TP_MMAP_MODULE ? -1 : pid, mmap);

        mapped = mapped_at(code, row);
        mapped->replaces = replaces;
        mapped->checked_generation = code->generation;
        mapped->checked_pid = pid;
    }
    if (mapped->replaces && mapped->replacing == 0) {
        uint32_t binary = tp_etm_region_at(code, mapped->missing)->binary;

        mapped->replacing = (uint32_t)code->layout.regions.count;
        TP_PUSH(&code->layout.regions,
                (struct tp_etm_region){.binary = binary, .cause = TP_ETM_REPLACED});
    }
    return mapped->replaces ? mapped->replacing : 0;
}

/* Lookups */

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
                                           .build_id = "",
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
    found = tp_ranges_find(&laid_out(code, row)->regions, address);
    if (found == NULL)
        return mapped_at(code, row)->missing;

    uint32_t region = (uint32_t)found->value;
    uint32_t replacing = replacing_region(code, space.pid, row);

    return replacing != 0 ? replacing : region;
}
