#include "binary/image.h"

#include "binary/eh_frame.h"
#include "binary/elf_symbols.h"
#include "binary/go_table.h"
#include "binary/lost_offsets.h"
#include "binary/plt.h"

struct tp_image {
    struct tp_finder *finder;
    struct tp_binary *binary;

    bool symbols_read;
    bool is_stripped;
    struct tp_symbol_table symbols;
    struct tp_scopes scopes;
    struct tp_binary *mini_debug_info;
    struct tp_plt *plt;

    bool go_table_sought;
    struct tp_go_table *go_table;

    struct tp_eh_frame *eh_frame;

    bool debug_info_sought;
    struct tp_debug_info *debug_info;
};

void tp_images_deinit(struct tp_images *images)
{
    for (size_t i = 0; i < images->list.count; i++) {
        struct tp_image *image = images->list.items[i];

        tp_debug_info_close(image->debug_info);
        tp_plt_destroy(image->plt);
        tp_binary_close(image->mini_debug_info);
        tp_symbol_table_deinit(&image->symbols);
        tp_scopes_deinit(&image->scopes);
        tp_go_table_close(image->go_table);
        tp_eh_frame_close(image->eh_frame);
        free(image);
    }
    free(images->list.items);
    tp_finder_deinit(&images->finder);
}

struct tp_image *tp_find_image(struct tp_images *images, const struct tp_mapping *mapping,
                               const struct tp_stream *stream, enum tp_finding *finding)
{
    struct tp_found found = tp_find_binary_or_debug_file(&images->finder, mapping, stream);

    *finding = found.finding;
    if (found.binary == NULL)
        return NULL;
    if (found.binary->image_number == 0) {
        TP_PUSH(&images->list, TP_NEW(struct tp_image));
        *TP_LAST(&images->list) = (struct tp_image){&images->finder, .binary = found.binary};
        found.binary->image_number = images->list.count;
    }
    return images->list.items[found.binary->image_number - 1];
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
        return tp_address_without_binary(binary, mapping, offset, address);
    return tp_binary_address_of(binary, offset, address);
}

static void read_symbols(struct tp_image *image)
{
    if (tp_add_elf_symbols(&image->symbols, &image->scopes, image->binary, ".symtab"))
        return;

    const struct tp_binary *debug_file = tp_find_debug_file(image->finder, image->binary);

    if (debug_file != NULL &&
        tp_add_elf_symbols(&image->symbols, &image->scopes, debug_file, ".symtab"))
        return;
    image->is_stripped = true;
    tp_add_elf_symbols(&image->symbols, &image->scopes, image->binary, ".dynsym");
    image->mini_debug_info = tp_open_mini_debug_info(image->binary);
    if (image->mini_debug_info != NULL)
        tp_add_elf_symbols(&image->symbols, &image->scopes, image->mini_debug_info, ".symtab");
}

struct tp_symbol_table *tp_image_symbols(struct tp_image *image)
{
    if (!image->symbols_read)
        read_symbols(image);
    image->symbols_read = true;
    return &image->symbols;
}

static const struct tp_go_table *go_table_of(struct tp_image *image)
{
    if (!image->go_table_sought)
        image->go_table = tp_go_table_open(image->binary);
    image->go_table_sought = true;
    return image->go_table;
}

static bool find_function_start(struct tp_image *image, uint64_t address, uint64_t *start)
{
    if (image->eh_frame == NULL)
        image->eh_frame = tp_eh_frame_open(image->binary);
    return tp_eh_frame_function(image->eh_frame, address, start);
}

/* A symbol with no size runs to the next one, but stripping may have removed that. */
static bool has_ended(struct tp_image *image, const struct tp_table_symbol *symbol,
                      uint64_t address)
{
    uint64_t start;

    return symbol->open_ended && image->is_stripped &&
           find_function_start(image, address, &start) && start > symbol->start;
}

void tp_image_name(struct tp_image *image, uint64_t address, struct tp_frame *frame)
{
    const struct tp_table_symbol *symbol = tp_symbol_covering(tp_image_symbols(image), address);
    const char *name = NULL;
    uint64_t start;

    if ((symbol == NULL || symbol->open_ended) && go_table_of(image) != NULL)
        name = tp_go_function(image->go_table, address);
    if (name != NULL) {
        frame->name = name;
        frame->scope = TP_GLOBAL_SCOPE;
        return;
    }
    if (symbol != NULL && !has_ended(image, symbol, address)) {
        frame->name = symbol->name;
        frame->scope = tp_scope_of(&image->scopes, &image->symbols, symbol);
        return;
    }
    if (image->plt == NULL)
        image->plt = tp_plt_create(image->binary);
    name = tp_plt_name(image->plt, &image->symbols, address);
    if (name != NULL)
        frame->name = name;
    else if (find_function_start(image, address, &start))
        frame->function_offset = address - start;
}

void tp_image_source(struct tp_image *image, uint64_t address, struct tp_source_places *places)
{
    /* Go's own table is much quicker to open than its compressed DWARF. */
    places->count = 0;
    if (go_table_of(image) != NULL)
        tp_go_source(image->go_table, address, places);
    if (places->count > 0)
        return;
    if (!image->debug_info_sought) {
        struct tp_binary *debug_file = tp_find_debug_file(image->finder, image->binary);
        struct tp_binary *file = debug_file != NULL ? debug_file : image->binary;

        image->debug_info =
            tp_debug_info_open(file, tp_find_shared_debug_file(image->finder, file));
        image->debug_info_sought = true;
    }
    if (image->debug_info != NULL)
        tp_debug_info_look_up(image->debug_info, address, places);
}

static const struct tp_binary *dwarf_file_of(const struct tp_image *image)
{
    return image->binary->debug_file != NULL ? image->binary->debug_file : image->binary;
}

bool tp_image_lacks_split_dwarf(const struct tp_image *image)
{
    return dwarf_file_of(image)->lacks_split_dwarf;
}

const char *tp_image_passed_limit(const struct tp_image *image)
{
    const struct tp_binary *file = dwarf_file_of(image);
    const struct tp_binary *files[] = {image->binary, file, file->shared_debug_file};

    for (size_t i = 0; i < TP_COUNT_OF(files); i++) {
        if (files[i] != NULL && files[i]->passed_limit != NULL)
            return files[i]->passed_limit;
    }
    return NULL;
}
