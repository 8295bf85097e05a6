#include "symbols/symbolize.h"

#include "base/text.h"
#include "r8/frames.h"
#include "symbols/debuginfod.h"
#include "symbols/demangle.h"
#include "symbols/gaps.h"
#include "symbols/kernel.h"
#include "symbols/recorded.h"

static const struct tp_cause no_symbol = {.name = "symbols_no_symbol",
                                          .severity = TP_NOTE,
                                          .message = "frames at addresses that no symbol covers"};
static const struct tp_cause no_source = {.name = "symbols_no_debug_info",
                                          .severity = TP_NOTE,
                                          .message = "frames with no debug information"};
static const struct tp_cause other_vmlinux = {
    .name = "symbols_other_vmlinux",
    .severity = TP_WARNING,
    .message = "the vmlinux here is another build than the recorded kernel, and was not used",
    .uncounted = true};
static const struct tp_cause no_debuginfod = {.name = "symbols_no_debuginfod",
                                              .severity = TP_WARNING,
                                              .message =
                                                  "DEBUGINFOD_URLS is set, but cannot be used",
                                              .uncounted = true};

static bool want_inlines;
static bool want_lines;

const struct tp_option tp_symbolize_options[] = {
    {"inlines", NULL, "add the functions that were inlined at each address", .flag = &want_inlines},
    {"lines", NULL, "add source files and lines", .flag = &want_lines},
    {.group = tp_symfs_options},
    {.group = tp_kallsyms_options},
    {.group = tp_vmlinux_options},
    {.group = tp_r8_options},
    {0},
};

/* What the search for a mapping's binary gave. */
struct located {
    bool sought;
    enum tp_finding finding;
    struct tp_image *image;
};

struct symbolizer {
    struct tp_stream *stream;
    TP_VEC(struct located) located; /* by mapping */
    struct tp_kernel kernel;
    struct tp_recorded_symbols recorded;
    struct tp_demangler demangler;
    struct tp_r8_restorer restorer;
    struct tp_gaps gaps;

    /* For the frame at hand. */
    struct tp_source_places places;
    TP_VEC(const char *) inline_names;
    TP_VEC(const char *) inline_files;
    TP_VEC(uint64_t) inline_lines;
};

/* Where a frame's code is */

static const struct tp_mapping *mapping_of(const struct symbolizer *symbolizer,
                                           const struct tp_frame *frame)
{
    return tp_mapping_of(symbolizer->stream, frame->mapping);
}

/* A guest's kernel is not the one whose release and symbols the recording describes. */
static bool is_host_kernel(const struct tp_mapping *mapping)
{
    return mapping->type == TP_MAPPING_KERNEL && !tp_starts_with(mapping->name, "[guest");
}

/* In the kernel's image, or in code that it made at run time, such as BPF programs. */
static bool is_in_kernel(const struct symbolizer *symbolizer, const struct tp_frame *frame)
{
    if (frame->mapping == 0)
        return frame->type == TP_FRAME_KERNEL;
    return is_host_kernel(mapping_of(symbolizer, frame));
}

static const struct located *locate(struct symbolizer *symbolizer, const struct tp_frame *frame)
{
    const struct tp_mapping *mapping = mapping_of(symbolizer, frame);

    TP_EXTEND(&symbolizer->located, (size_t)frame->mapping + 1);

    struct located *located = &symbolizer->located.items[frame->mapping];

    if (located->sought)
        return located;
    *located = (struct located){.sought = true, .finding = TP_NOT_A_FILE};
    if (frame->mapping != 0 && mapping->type != TP_MAPPING_KERNEL)
        located->image = tp_find_image(mapping, symbolizer->stream, &located->finding);
    if (located->finding == TP_FOUND_UNCHECKED)
        tp_gaps_add_unchecked(&symbolizer->gaps, mapping->name);
    return located;
}

/* Returns the image that holds a frame outside the kernel, and its address there; or NULL. */
static struct tp_image *image_of(struct symbolizer *symbolizer, const struct tp_frame *frame,
                                 uint64_t *address)
{
    struct tp_image *image = locate(symbolizer, frame)->image;

    if (image == NULL ||
        !tp_image_address(image, mapping_of(symbolizer, frame), frame->rel_pc, address))
        return NULL;
    return image;
}

/* Symbols */

static const char *kernel_symbol(struct symbolizer *symbolizer, uint64_t address)
{
    const char *symbol = tp_recorded_symbol(&symbolizer->recorded, TP_KERNEL_NAME, address);

    return symbol != NULL ? symbol : tp_kernel_symbol(&symbolizer->kernel, address);
}

static const char *module_symbol(struct symbolizer *symbolizer, const struct tp_mapping *module,
                                 uint64_t rel_pc)
{
    uint64_t address = rel_pc - module->load_bias - module->exact_offset + module->start;
    const char *symbol = tp_recorded_symbol(&symbolizer->recorded, TP_KERNEL_NAME, address);

    return symbol != NULL ? symbol : tp_kernel_module_symbol(&symbolizer->kernel, module, address);
}

static const char *symbol_of(struct symbolizer *symbolizer, const struct tp_frame *frame)
{
    const struct tp_mapping *mapping = mapping_of(symbolizer, frame);
    const char *symbol = tp_recorded_symbol(&symbolizer->recorded, mapping->name, frame->rel_pc);
    uint64_t address;

    /* Kernel code outside every mapping is placed at run time, as a module is. */
    if (symbol == NULL && is_in_kernel(symbolizer, frame))
        return frame->mapping != 0 ? kernel_symbol(symbolizer, frame->rel_pc)
                                   : module_symbol(symbolizer, mapping, frame->rel_pc);
    if (symbol == NULL && mapping->type == TP_MAPPING_MODULE)
        symbol = module_symbol(symbolizer, mapping, frame->rel_pc);
    if (symbol != NULL)
        return symbol;

    struct tp_image *image = image_of(symbolizer, frame, &address);

    return image != NULL ? tp_image_symbol(image, address) : NULL;
}

static void count_unnamed(struct symbolizer *symbolizer, const struct tp_frame *frame)
{
    bool in_kernel = is_in_kernel(symbolizer, frame);
    const char *name = in_kernel ? TP_KERNEL_NAME : mapping_of(symbolizer, frame)->name;
    enum tp_finding finding =
        in_kernel ? symbolizer->kernel.finding : locate(symbolizer, frame)->finding;

    /* A recorder that saves symbols saves all that the binary had for its samples. The kernel's
     * may be only those of run-time code. */
    bool is_covered = !in_kernel && tp_has_recorded_symbols(&symbolizer->recorded, name);

    if ((finding == TP_NOT_FOUND || finding == TP_OTHER_BUILD) && !is_covered)
        tp_gaps_add_frame(&symbolizer->gaps, frame, name, finding);
    else
        tp_lose(&symbolizer->stream->losses, &no_symbol, 1);
}

static void count_named(struct symbolizer *symbolizer, const struct tp_frame *frame)
{
    const struct tp_mapping *mapping = mapping_of(symbolizer, frame);
    bool uses_kernel_symbols =
        is_in_kernel(symbolizer, frame) || mapping->type == TP_MAPPING_MODULE;

    if (uses_kernel_symbols && symbolizer->kernel.finding == TP_FOUND_UNCHECKED) {
        tp_gaps_add_unchecked(&symbolizer->gaps, TP_KERNEL_NAME);
        tp_gaps_add_named(&symbolizer->gaps, TP_KERNEL_NAME);
    }
    tp_gaps_add_named(&symbolizer->gaps, mapping->name);
}

/* Inlined functions and lines */

static bool lacks_source(const struct tp_frame *frame)
{
    return frame->type != TP_FRAME_JIT && frame->type != TP_FRAME_OTHER &&
           (frame->mapping != 0 || frame->name[0] == '\0') &&
           ((want_inlines && frame->inline_names.count == 0) || (want_lines && frame->line == 0));
}

static void look_up_source(struct symbolizer *symbolizer, const struct tp_frame *frame)
{
    uint64_t address;

    symbolizer->places.count = 0;
    if (is_in_kernel(symbolizer, frame)) {
        tp_kernel_source(&symbolizer->kernel, frame->rel_pc, &symbolizer->places);
        return;
    }

    struct tp_image *image = image_of(symbolizer, frame, &address);

    if (image != NULL)
        tp_image_source(image, address, &symbolizer->places);
}

static void set_inlines(struct symbolizer *symbolizer, struct tp_frame *frame, bool with_lines)
{
    size_t count = symbolizer->places.count - 1;

    TP_RESERVE(&symbolizer->inline_names, count);
    TP_RESERVE(&symbolizer->inline_files, count);
    TP_RESERVE(&symbolizer->inline_lines, count);
    for (size_t i = 0; i < count; i++) {
        const struct tp_source_place *place = &symbolizer->places.items[count - 1 - i];

        symbolizer->inline_names.items[i] = place->function;
        symbolizer->inline_files.items[i] = with_lines ? place->file : "";
        symbolizer->inline_lines.items[i] = with_lines ? place->line : 0;
    }
    frame->inline_names = (struct tp_texts){symbolizer->inline_names.items, count};
    frame->inline_files = (struct tp_texts){symbolizer->inline_files.items, count};
    frame->inline_lines = (struct tp_numbers){symbolizer->inline_lines.items, count};
}

/* What an earlier run added is kept, so the two options can come one at a time. */
static void add_source(struct symbolizer *symbolizer, struct tp_frame *frame)
{
    bool with_lines = want_lines || frame->line != 0;

    look_up_source(symbolizer, frame);
    if (symbolizer->places.count == 0) {
        tp_lose(&symbolizer->stream->losses, &no_source, 1);
        return;
    }

    const struct tp_source_place *outermost = &TP_LAST(&symbolizer->places);

    if (frame->name[0] == '\0')
        frame->name = outermost->function;
    if (with_lines) {
        frame->file = outermost->file;
        frame->line = outermost->line;
    }
    if (want_inlines || frame->inline_names.count > 0)
        set_inlines(symbolizer, frame, with_lines);
}

/* Readable names */

/* The one place where a known name becomes another, whichever source it came from. */
static void make_readable(struct symbolizer *symbolizer, struct tp_frame *frame)
{
    const char *name = tp_demangle(&symbolizer->demangler, frame->name);

    if (name != frame->name && frame->original_name[0] == '\0')
        frame->original_name = frame->name;
    frame->name = name;

    TP_RESERVE(&symbolizer->inline_names, frame->inline_names.count);
    for (size_t i = 0; i < frame->inline_names.count; i++)
        symbolizer->inline_names.items[i] =
            tp_demangle(&symbolizer->demangler, frame->inline_names.items[i]);
    frame->inline_names.items = symbolizer->inline_names.items;
    tp_r8_restore_frame(&symbolizer->restorer, frame);
}

/* The stage */

static void symbolize(struct symbolizer *symbolizer, struct tp_frame *frame)
{
    bool needs_source = lacks_source(frame);
    bool needs_name = frame->name[0] == '\0';

    if (needs_name) {
        const char *symbol = symbol_of(symbolizer, frame);

        frame->name = symbol != NULL ? symbol : "";
    }
    if (needs_source)
        add_source(symbolizer, frame);
    if (frame->name[0] == '\0')
        count_unnamed(symbolizer, frame);
    else if (needs_name)
        count_named(symbolizer, frame);
    make_readable(symbolizer, frame);
}

static bool on_frames(void *state, const struct tp_batch *batch, struct tp_error *err)
{
    for (size_t row = 0; row < batch->count; row++) {
        struct tp_frame frame = tp_frame_at(batch, row);

        symbolize(state, &frame);
        tp_put_frame(batch->stream->out, &frame);
        if (!tp_carry(TP_KIND_FRAME, batch, row, err))
            return false;
    }
    return true;
}

static bool on_mappings(void *state, const struct tp_batch *batch, struct tp_error *err)
{
    struct symbolizer *symbolizer = state;

    for (size_t row = 0; row < batch->count; row++) {
        struct tp_mapping mapping = tp_mapping_at(batch, row);

        if (!is_host_kernel(&mapping))
            continue;
        if (tp_is_build_id(mapping.build_id))
            tp_kernel_init(&symbolizer->kernel, batch->stream, &mapping);
        symbolizer->kernel.end = mapping.end;
    }
    return tp_forward(batch, err);
}

/* They go no further: every frame that they can name gets its name here. */
static bool on_symbols(void *state, const struct tp_batch *batch, struct tp_error *err TP_UNUSED)
{
    tp_recorded_symbols_add(&((struct symbolizer *)state)->recorded, batch);
    return true;
}

static bool on_callsites(void *state, const struct tp_batch *batch, struct tp_error *err)
{
    tp_gaps_add_callsites(&((struct symbolizer *)state)->gaps, batch);
    return tp_forward(batch, err);
}

static bool on_weights(void *state, const struct tp_batch *batch, struct tp_error *err)
{
    tp_gaps_add_weights(&((struct symbolizer *)state)->gaps, batch);
    return tp_forward(batch, err);
}

static bool on_open(void *state, struct tp_stream *stream, struct tp_error *err TP_UNUSED)
{
    struct symbolizer *symbolizer = state;

    symbolizer->stream = stream;
    tp_kernel_init(&symbolizer->kernel, stream, NULL);
    return true;
}

static bool on_end(void *state, struct tp_error *err TP_UNUSED)
{
    struct symbolizer *symbolizer = state;
    struct tp_losses *losses = &symbolizer->stream->losses;
    const struct tp_kernel *kernel = &symbolizer->kernel;

    if (kernel->finding == TP_FOUND_UNCHECKED)
        tp_gaps_add_unchecked(&symbolizer->gaps, TP_KERNEL_NAME);
    if (kernel->finding == TP_OTHER_BUILD && kernel->kallsyms != NULL)
        tp_lose(losses, &other_vmlinux, 1);
    if (tp_debuginfod_failure() != NULL)
        tp_lose_because(losses, &no_debuginfod, 1, "%s", tp_debuginfod_failure());
    tp_tallies_forget(&symbolizer->stream->upstream, &no_symbol);
    if (want_inlines || want_lines)
        tp_tallies_forget(&symbolizer->stream->upstream, &no_source);
    tp_gaps_report(&symbolizer->gaps, symbolizer->stream);
    tp_r8_report(&symbolizer->restorer, losses);
    return true;
}

static void on_close(void *state)
{
    struct symbolizer *symbolizer = state;

    free(symbolizer->located.items);
    tp_recorded_symbols_deinit(&symbolizer->recorded);
    tp_demangler_deinit(&symbolizer->demangler);
    tp_r8_restorer_deinit(&symbolizer->restorer);
    tp_gaps_deinit(&symbolizer->gaps);
    free(symbolizer->places.items);
    free(symbolizer->inline_names.items);
    free(symbolizer->inline_files.items);
    free(symbolizer->inline_lines.items);
}

const struct tp_stage tp_symbolize_stage = {
    .state_size = sizeof(struct symbolizer),
    .keeps = TP_KINDS(MAPPING),
    .open = on_open,
    .handlers = {[TP_KIND_MAPPING] = on_mappings,
                 [TP_KIND_SYMBOL] = on_symbols,
                 [TP_KIND_FRAME] = on_frames,
                 [TP_KIND_CALLSITE] = on_callsites,
                 [TP_KIND_SAMPLE] = on_weights,
                 [TP_KIND_SLICE] = on_weights,
                 [TP_KIND_TOTAL] = on_weights},
    .end = on_end,
    .close = on_close,
};

bool tp_symbolize_start(struct tp_losses *losses, struct tp_error *err)
{
    return tp_check_given_places(err) && tp_read_given_kallsyms(err) && tp_r8_load(losses, err);
}

void tp_symbolize_cleanup(void)
{
    tp_r8_release();
    tp_release_kernels();
    tp_release_images();
    tp_release_binaries();
}
