#include "symbols/image.h"

#include "base/map.h"
#include "symbols/debug_file.h"
#include "symbols/elf_symbols.h"
#include "symbols/mini_debug_info.h"
#include "symbols/plt.h"

struct tp_image {
    struct tp_binary *binary;

    bool symbols_read;
    struct tp_symbol_table symbols;
    struct tp_binary *mini_debug_info;
    struct tp_plt *plt;

    bool debug_info_sought;
    struct tp_debug_info *debug_info;
};

static TP_VEC(struct tp_image *) images;
static struct tp_map image_numbers; /* a binary's address to its image's index + 1 */

static struct tp_image *image_of(struct tp_binary *binary)
{
    uint32_t number = tp_map_number(&image_numbers, (uintptr_t)binary);

    if (number > images.count) {
        TP_PUSH(&images, TP_NEW(struct tp_image));
        TP_LAST(&images)->binary = binary;
    }
    return images.items[number - 1];
}

void tp_release_images(void)
{
    for (size_t i = 0; i < images.count; i++) {
        struct tp_image *image = images.items[i];

        tp_debug_info_close(image->debug_info);
        tp_plt_destroy(image->plt);
        tp_binary_close(image->mini_debug_info);
        tp_symbol_table_deinit(&image->symbols);
        free(image);
    }
    free(images.items);
    memset(&images, 0, sizeof images);
    tp_map_deinit(&image_numbers);
}

struct tp_image *tp_find_image(const struct tp_mapping *mapping, const struct tp_stream *stream,
                               enum tp_finding *finding)
{
    struct tp_found found = tp_find_binary(mapping, stream);

    if (found.finding == TP_NOT_FOUND || found.finding == TP_OTHER_BUILD) {
        found.binary = tp_find_lone_debug_file(mapping);
        if (found.binary != NULL)
            found.finding = TP_FOUND;
    }
    *finding = found.finding;
    return found.binary != NULL ? image_of(found.binary) : NULL;
}

/* A debug file keeps its segments' addresses but not their offsets. The loader maps the code from
 * the page where its segment starts, so the mapping's own offset stands in for the lost one. */
static bool address_without_binary(const struct tp_binary *debug_file,
                                   const struct tp_mapping *mapping, uint64_t offset,
                                   uint64_t *address)
{
    const uint64_t page_size = 4096;
    const struct tp_segment *code = NULL;

    for (size_t i = 0; i < debug_file->segments.count; i++) {
        if (!debug_file->segments.items[i].executable)
            continue;
        if (code != NULL)
            return false;
        code = &debug_file->segments.items[i];
    }
    if (code == NULL)
        return false;

    /* A mapping of another length is a part of the segment, or has larger pages. */
    uint64_t first_page = code->address - code->address % page_size;
    uint64_t length = code->address + code->memory_size - first_page;

    *address = offset - (mapping->exact_offset - mapping->start_offset) + first_page;
    return mapping->end - mapping->start - length < page_size;
}

bool tp_image_address(const struct tp_image *image, const struct tp_mapping *mapping,
                      uint64_t rel_pc, uint64_t *address)
{
    const struct tp_binary *binary = image->binary;

    /* A source that knows where the ELF header lies already counts from there. */
    uint64_t offset = rel_pc - (mapping->start_offset == 0 ? binary->start_offset : 0);

    /* A module has no addresses of its own, so count from the start of its mapping. */
    if (binary->type == ET_REL) {
        *address = rel_pc - mapping->exact_offset - mapping->load_bias;
        return true;
    }
    if (mapping->load_bias != 0) {
        *address = offset;
        return true;
    }
    if (!binary->has_code)
        return address_without_binary(binary, mapping, offset, address);
    return tp_binary_address_of(binary, offset, address);
}

static void read_symbols(struct tp_image *image)
{
    if (tp_add_elf_symbols(&image->symbols, image->binary, ".symtab"))
        return;

    const struct tp_binary *debug_file = tp_find_debug_file(image->binary);

    if (debug_file != NULL && tp_add_elf_symbols(&image->symbols, debug_file, ".symtab"))
        return;
    tp_add_elf_symbols(&image->symbols, image->binary, ".dynsym");
    image->mini_debug_info = tp_open_mini_debug_info(image->binary);
    if (image->mini_debug_info != NULL)
        tp_add_elf_symbols(&image->symbols, image->mini_debug_info, ".symtab");
}

struct tp_symbol_table *tp_image_symbols(struct tp_image *image)
{
    if (!image->symbols_read)
        read_symbols(image);
    image->symbols_read = true;
    return &image->symbols;
}

const char *tp_image_symbol(struct tp_image *image, uint64_t address)
{
    const struct tp_table_symbol *symbol = tp_symbol_covering(tp_image_symbols(image), address);

    if (symbol != NULL)
        return symbol->name;
    if (image->plt == NULL)
        image->plt = tp_plt_create(image->binary);
    return tp_plt_name(image->plt, &image->symbols, address);
}

void tp_image_source(struct tp_image *image, uint64_t address, struct tp_source_places *places)
{
    if (!image->debug_info_sought) {
        struct tp_binary *debug_file = tp_find_debug_file(image->binary);

        image->debug_info = tp_debug_info_open(debug_file != NULL ? debug_file : image->binary);
        image->debug_info_sought = true;
    }
    places->count = 0;
    if (image->debug_info != NULL)
        tp_debug_info_look_up(image->debug_info, address, places);
}

static const char *limit_passed_by(const struct tp_binary *binary)
{
    if (binary == NULL)
        return NULL;

    const char *limit = binary->passed_limit;

    if (limit == NULL)
        limit = limit_passed_by(binary->debug_file);
    return limit != NULL ? limit : limit_passed_by(binary->shared_debug_file);
}

const char *tp_image_passed_limit(const struct tp_image *image)
{
    return limit_passed_by(image->binary);
}
