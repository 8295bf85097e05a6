#include "filters/symbolize/lookup.h"

#include "base/listing.h"
#include "base/text.h"

static const struct tp_cause no_symbol = {
    .name = "symbols_no_symbol",
    .severity = TP_NOTE,
    .message = "{#frame} {has|have} no function name: no symbol covers {its|their} address.",
};

static const struct tp_cause other_vmlinux = {
    .name = "symbols_other_vmlinux",
    .severity = TP_WARNING,
    .message = "the vmlinux was not used: it is another build than the recorded kernel. Pass the "
               "recorded one with --vmlinux.",
    .uncounted = true,
};

static const struct tp_cause no_debuginfod = {
    .name = "symbols_no_debuginfod",
    .severity = TP_WARNING,
    .message = "a download from DEBUGINFOD_URLS failed: {detail}.",
    .uncounted = true,
};

static const struct tp_cause past_limit = {
    .name = "symbols_past_limit",
    .severity = TP_WARNING,
    .message = "{#binary|binaries} had debug information that was read only in part: {detail}.",
};

static const struct tp_cause no_split_dwarf = {
    .name = "symbols_no_split_dwarf",
    .severity = TP_WARNING,
    .message = "{#binary|binaries} {shows|show} no inlined functions: the .dwo files of {detail} "
               "were not found. Put them where they were built; a .dwp package is not read.",
};

static const struct tp_cause unchecked_binary = {
    .name = "symbols_unchecked_binary",
    .severity = TP_NOTE,
    .message = "{#binary|binaries} could not be checked, because no build id was recorded: "
               "{detail}. Nothing shows that {it has|they have} changed.",
};

/* What the search for a mapping's binary gave. */
struct tp_located {
    bool sought;
    enum tp_finding finding;
    struct tp_image *image;
};

void tp_lookup_init(struct tp_lookup *lookup, struct tp_stream *stream, struct tp_images *images,
                    struct tp_kallsyms_files *files)
{
    *lookup = (struct tp_lookup){.stream = stream,
                                 .kernel = {.images = images, .files = files, .stream = stream}};
    tp_kernel_restart(&lookup->kernel, NULL);
}

void tp_lookup_deinit(struct tp_lookup *lookup)
{
    free(lookup->located.items);
    for (size_t i = 0; i < lookup->recorded_ranges.count; i++)
        tp_ranges_deinit(&lookup->recorded_ranges.items[i]);
    free(lookup->recorded_ranges.items);
    free(lookup->recorded_names.items);
    tp_interner_deinit(&lookup->recorded_binaries);
    tp_missing_deinit(&lookup->not_found);
    tp_missing_deinit(&lookup->other_build);
    tp_interner_deinit(&lookup->unchecked);
    tp_interner_deinit(&lookup->unchecked_and_used);
}

/* Where a frame's code is */

static const struct tp_mapping *mapping_of(const struct tp_lookup *lookup,
                                           const struct tp_frame *frame)
{
    return tp_mapping_of(lookup->stream, frame->mapping);
}

/* A guest's kernel is not the one whose release and symbols the recording describes. */
static bool is_host_kernel(const struct tp_mapping *mapping)
{
    return mapping->type == TP_MAPPING_KERNEL && !tp_starts_with(mapping->name, "[guest");
}

/* In the kernel's image, or in code that it made at run time, such as BPF programs. */
static bool is_in_kernel(const struct tp_lookup *lookup, const struct tp_frame *frame)
{
    if (frame->mapping == 0)
        return frame->type == TP_FRAME_KERNEL;
    return is_host_kernel(mapping_of(lookup, frame));
}

void tp_lookup_add_mapping(struct tp_lookup *lookup, const struct tp_mapping *mapping)
{
    if (!is_host_kernel(mapping))
        return;
    if (tp_is_build_id(mapping->build_id))
        tp_kernel_restart(&lookup->kernel, mapping);
    lookup->kernel.end = mapping->end;
}

static const struct tp_located *locate(struct tp_lookup *lookup, const struct tp_frame *frame)
{
    const struct tp_mapping *mapping = mapping_of(lookup, frame);

    TP_EXTEND(&lookup->located, (size_t)frame->mapping + 1);

    struct tp_located *located = &lookup->located.items[frame->mapping];

    if (located->sought)
        return located;
    *located = (struct tp_located){.sought = true, .finding = TP_NOT_A_FILE};
    if (frame->mapping != 0 && mapping->type != TP_MAPPING_KERNEL)
        located->image =
            tp_find_image(lookup->kernel.images, mapping, lookup->stream, &located->finding);
    if (located->finding == TP_FOUND_UNCHECKED)
        tp_intern_string(&lookup->unchecked, mapping->name);
    return located;
}

/* Returns the image that holds a frame outside the kernel, and its address there; or NULL. */
static struct tp_image *image_of(struct tp_lookup *lookup, const struct tp_frame *frame,
                                 uint64_t *address)
{
    struct tp_image *image = locate(lookup, frame)->image;

    if (image == NULL ||
        !tp_image_address(image, mapping_of(lookup, frame), frame->rel_pc, address))
        return NULL;
    return image;
}

/* Symbols and source */

void tp_lookup_add_symbol(struct tp_lookup *lookup, struct tp_symbol symbol)
{
    uint32_t id = tp_intern(&lookup->recorded_binaries, symbol.binary, strlen(symbol.binary));
    struct tp_interval range = {symbol.start, tp_end_of(symbol.start, symbol.size),
                                lookup->recorded_names.count};

    TP_EXTEND(&lookup->recorded_ranges, id);
    tp_ranges_insert_trimming(&lookup->recorded_ranges.items[id - 1], range);
    TP_PUSH(&lookup->recorded_names, symbol.name);
}

static const struct tp_ranges *recorded_ranges(const struct tp_lookup *lookup, const char *binary)
{
    if (lookup->recorded_names.count == 0)
        return NULL;

    uint32_t id = tp_intern_find(&lookup->recorded_binaries, binary, strlen(binary));

    return id != 0 ? &lookup->recorded_ranges.items[id - 1] : NULL;
}

static const char *recorded_symbol(const struct tp_lookup *lookup, const char *binary,
                                   uint64_t rel_pc)
{
    const struct tp_ranges *ranges = recorded_ranges(lookup, binary);
    const struct tp_interval *range = ranges != NULL ? tp_ranges_find(ranges, rel_pc) : NULL;

    return range != NULL ? lookup->recorded_names.items[range->value] : NULL;
}

/* Symbols in the recording and in kallsyms take priority over those of any binary. */
static const char *listed_symbol(struct tp_lookup *lookup, const struct tp_frame *frame)
{
    const struct tp_mapping *mapping = mapping_of(lookup, frame);
    const char *symbol = recorded_symbol(lookup, mapping->name, frame->rel_pc);

    if (symbol != NULL || !(is_in_kernel(lookup, frame) || mapping->type == TP_MAPPING_MODULE))
        return symbol;

    /* Kernel code outside every mapping is placed at run time, as a module is. */
    bool is_in_image = frame->mapping != 0 && mapping->type == TP_MAPPING_KERNEL;
    uint64_t address = frame->rel_pc;

    if (!is_in_image)
        address += mapping->start - mapping->load_bias - mapping->exact_offset;
    symbol = recorded_symbol(lookup, TP_KERNEL_NAME, address);
    if (symbol != NULL)
        return symbol;
    return is_in_image ? tp_kernel_symbol(&lookup->kernel, address)
                       : tp_kernel_module_symbol(&lookup->kernel, mapping, address);
}

void tp_look_up_name(struct tp_lookup *lookup, struct tp_frame *frame)
{
    const char *symbol = listed_symbol(lookup, frame);
    uint64_t address;
    struct tp_image *image =
        symbol != NULL || is_in_kernel(lookup, frame) ? NULL : image_of(lookup, frame, &address);

    if (symbol != NULL)
        frame->name = symbol;
    if (image != NULL)
        tp_image_name(image, address, frame);
}

void tp_look_up_source(struct tp_lookup *lookup, const struct tp_frame *frame,
                       struct tp_source_places *places)
{
    uint64_t address;

    places->count = 0;
    if (is_in_kernel(lookup, frame)) {
        tp_kernel_source(&lookup->kernel, frame->rel_pc, places);
        return;
    }

    struct tp_image *image = image_of(lookup, frame, &address);

    if (image != NULL)
        tp_image_source(image, address, places);
}

/* Counting what is missing */

void tp_lookup_count_unnamed(struct tp_lookup *lookup, const struct tp_frame *frame)
{
    bool in_kernel = is_in_kernel(lookup, frame);
    const char *name = in_kernel ? TP_KERNEL_NAME : mapping_of(lookup, frame)->name;
    enum tp_finding finding = in_kernel ? lookup->kernel.finding : locate(lookup, frame)->finding;

    /* If the recording has symbols for a binary, it has all that its samples need, so the file
     * would add nothing. For the kernel, it may have only those of BPF programs and the like. */
    bool is_covered = !in_kernel && recorded_ranges(lookup, name) != NULL;

    if (finding == TP_NOT_FOUND && !is_covered)
        tp_missing_add_frame(&lookup->not_found, frame, name);
    else if (finding == TP_OTHER_BUILD && !is_covered)
        tp_missing_add_frame(&lookup->other_build, frame, name);
    else
        tp_lose(&lookup->stream->losses, &no_symbol, 1);
}

void tp_lookup_count_named(struct tp_lookup *lookup, const struct tp_frame *frame)
{
    const struct tp_mapping *mapping = mapping_of(lookup, frame);
    bool uses_kernel_symbols = is_in_kernel(lookup, frame) || mapping->type == TP_MAPPING_MODULE;

    if (uses_kernel_symbols && lookup->kernel.finding == TP_FOUND_UNCHECKED) {
        tp_intern_string(&lookup->unchecked, TP_KERNEL_NAME);
        tp_intern_string(&lookup->unchecked_and_used, TP_KERNEL_NAME);
    }
    if (tp_intern_find(&lookup->unchecked, mapping->name, strlen(mapping->name)) != 0)
        tp_intern_string(&lookup->unchecked_and_used, mapping->name);
}

/* Many mappings can have one image, so `counted` has the names that were counted before. */
static void count_if_partly_read(struct tp_lookup *lookup, const struct tp_image *image,
                                 const char *name, struct tp_interner *counted)
{
    struct tp_losses *losses = &lookup->stream->losses;

    if (image == NULL || tp_intern_find(counted, name, strlen(name)) != 0)
        return;

    const char *limit = tp_image_passed_limit(image);

    if (limit != NULL)
        tp_lose_because(losses, &past_limit, 1, "in %s, %s", name, limit);
    else if (tp_image_lacks_split_dwarf(image))
        tp_lose_because(losses, &no_split_dwarf, 1, "%s", name);
    else
        return;
    tp_intern_string(counted, name);
}

static void count_partly_read(struct tp_lookup *lookup)
{
    struct tp_interner counted = {0};

    for (uint32_t id = 1; id < lookup->located.count; id++)
        count_if_partly_read(lookup, lookup->located.items[id].image,
                             tp_mapping_of(lookup->stream, id)->name, &counted);
    count_if_partly_read(lookup, lookup->kernel.vmlinux, "vmlinux", &counted);
    tp_interner_deinit(&counted);
}

static void report_unchecked(const struct tp_lookup *lookup)
{
    const struct tp_loss_counters *earlier = &lookup->stream->upstream;
    const struct tp_interner *names = &lookup->unchecked;
    struct tp_listing list = {0};

    /* An earlier run has listed the binaries that it opened, so add only those that named a frame.
     */
    for (size_t i = 0; i < earlier->list.count; i++) {
        if (tp_equal(earlier->list.items[i].cause.name, unchecked_binary.name))
            names = &lookup->unchecked_and_used;
    }
    for (uint32_t id = 1; id <= names->keys.count; id++)
        tp_list_name(&list, tp_base_name(tp_interned(names, id)));
    tp_lose_because(&lookup->stream->losses, &unchecked_binary, names->keys.count, "%s",
                    tp_end_listing(&list));
    tp_buffer_deinit(&list.text);
}

void tp_lookup_report(struct tp_lookup *lookup)
{
    struct tp_losses *losses = &lookup->stream->losses;
    const struct tp_kernel *kernel = &lookup->kernel;
    const char *download_failure = kernel->images->finder.debuginfod.failure;

    if (kernel->finding == TP_FOUND_UNCHECKED)
        tp_intern_string(&lookup->unchecked, TP_KERNEL_NAME);
    if (kernel->finding == TP_OTHER_BUILD && kernel->kallsyms != NULL)
        tp_lose(losses, &other_vmlinux, 1);
    if (download_failure != NULL)
        tp_lose_because(losses, &no_debuginfod, 1, "%s", download_failure);
    count_partly_read(lookup);
    tp_loss_counters_forget(&lookup->stream->upstream, &no_symbol);
    tp_missing_report(&lookup->not_found, TP_NOT_FOUND, lookup->stream);
    tp_missing_report(&lookup->other_build, TP_OTHER_BUILD, lookup->stream);
    report_unchecked(lookup);
}
