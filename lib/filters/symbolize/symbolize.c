#include "filters/symbolize/symbolize.h"

#include "binary/demangle.h"
#include "filters/symbolize/lookup.h"

static const struct tp_cause no_source = {
    .name = "symbols_no_debug_info",
    .severity = TP_NOTE,
    .message = "{#frame} {has|have} no source line or inlined functions: no debug information "
               "covers {it|them}. Build with -g, or pass the folder of the debug files with "
               "--symfs.",
};

const struct tp_option tp_symbolize_options[] = {
    {.spec = &tp_inlines_option, TP_FIELD(struct tp_symbolizing, inlines)},
    {.spec = &tp_lines_option, TP_FIELD(struct tp_symbolizing, lines)},
    {.spec = &tp_symfs_option, TP_FIELD(struct tp_symbolizing, images.finder.given.symfs)},
    {.spec = &tp_kallsyms_option, TP_FIELD(struct tp_symbolizing, images.finder.given.kallsyms)},
    {.spec = &tp_vmlinux_option, TP_FIELD(struct tp_symbolizing, images.finder.given.vmlinux)},
    {.group = tp_r8_options, TP_FIELD(struct tp_symbolizing, r8)},
    {0},
};

struct symbolizer {
    const struct tp_symbolizing *wanted;
    struct tp_lookup lookup;
    struct tp_demangler demangler;
    struct tp_r8_restorer restorer;

    /* These are reused for each frame. */
    struct tp_source_places places;
    TP_VEC(const char *) inline_names;
    TP_VEC(const char *) inline_files;
    TP_VEC(uint64_t) inline_lines;
    TP_VEC(uint64_t) inline_start_lines;
};

/* Inlined functions and lines */

static bool lacks_source(const struct symbolizer *symbolizer, const struct tp_frame *frame)
{
    bool may_have_dwarf = frame->type != TP_FRAME_JIT && frame->type != TP_FRAME_OTHER;
    bool has_address = frame->mapping != 0 || frame->name[0] == '\0';
    bool lacks_inlines = symbolizer->wanted->inlines && frame->inline_names.count == 0;
    bool lacks_line = symbolizer->wanted->lines && frame->line == 0;

    return may_have_dwarf && has_address && (lacks_inlines || lacks_line);
}

static void set_inlines(struct symbolizer *symbolizer, struct tp_frame *frame, bool with_lines)
{
    size_t count = symbolizer->places.count - 1;

    TP_RESERVE(&symbolizer->inline_names, count);
    TP_RESERVE(&symbolizer->inline_files, count);
    TP_RESERVE(&symbolizer->inline_lines, count);
    TP_RESERVE(&symbolizer->inline_start_lines, count);
    for (size_t i = 0; i < count; i++) {
        const struct tp_source_place *place = &symbolizer->places.items[count - 1 - i];

        symbolizer->inline_names.items[i] = place->function;
        symbolizer->inline_files.items[i] = with_lines ? place->file : "";
        symbolizer->inline_lines.items[i] = with_lines ? place->line : 0;
        symbolizer->inline_start_lines.items[i] = place->start_line;
    }
    frame->inline_names = (struct tp_texts){symbolizer->inline_names.items, count};
    frame->inline_files = (struct tp_texts){symbolizer->inline_files.items, count};
    frame->inline_lines = (struct tp_numbers){symbolizer->inline_lines.items, count};
    if (with_lines)
        frame->inline_start_lines =
            (struct tp_numbers){symbolizer->inline_start_lines.items, count};
}

/* What an earlier run added is kept, so the two options can come one at a time. */
static void add_source(struct symbolizer *symbolizer, struct tp_frame *frame)
{
    bool with_lines = symbolizer->wanted->lines || frame->line != 0;

    tp_look_up_source(&symbolizer->lookup, frame, &symbolizer->places);
    if (symbolizer->places.count == 0) {
        tp_lose(&symbolizer->lookup.stream->losses, &no_source, 1);
        return;
    }

    const struct tp_source_place *outermost = &TP_LAST(&symbolizer->places);

    if (frame->name[0] == '\0')
        frame->name = outermost->function;
    if (with_lines) {
        frame->file = outermost->file;
        frame->line = outermost->line;
        frame->start_line = outermost->start_line;
    }
    if (symbolizer->wanted->inlines || frame->inline_names.count > 0)
        set_inlines(symbolizer, frame, with_lines);
}

/* Readable names */

/* Names from every source are demangled and deobfuscated here. */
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
    bool needs_source = lacks_source(symbolizer, frame);
    bool needs_name = frame->name[0] == '\0';

    if (needs_name)
        tp_look_up_name(&symbolizer->lookup, frame);
    if (needs_source)
        add_source(symbolizer, frame);
    if (frame->name[0] != '\0')
        frame->function_offset = 0;
    if (frame->name[0] == '\0')
        tp_lookup_count_unnamed(&symbolizer->lookup, frame);
    else if (needs_name)
        tp_lookup_count_named(&symbolizer->lookup, frame);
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

        tp_lookup_add_mapping(&symbolizer->lookup, &mapping);
    }
    return tp_forward(batch, err);
}

/* Symbol rows are not passed on, since every frame that they can name gets its name here. */
static bool on_symbols(void *state, const struct tp_batch *batch, struct tp_error *err TP_UNUSED)
{
    struct symbolizer *symbolizer = state;

    for (size_t row = 0; row < batch->count; row++)
        tp_lookup_add_symbol(&symbolizer->lookup, tp_symbol_at(batch, row));
    return true;
}

/* These rows are only counted. The batch goes on as it came, without being encoded again. */
static bool on_stacks(void *state, const struct tp_batch *batch, struct tp_error *err)
{
    struct symbolizer *symbolizer = state;

    tp_missing_add_rows(&symbolizer->lookup.not_found, batch);
    tp_missing_add_rows(&symbolizer->lookup.other_build, batch);
    return tp_forward(batch, err);
}

static bool on_open(void *state, struct tp_stream *stream, struct tp_error *err TP_UNUSED)
{
    struct tp_symbolizing *symbolizing = stream->context;
    struct symbolizer *symbolizer = state;

    symbolizer->wanted = symbolizing;
    symbolizer->restorer.file = &symbolizing->r8;
    tp_lookup_init(&symbolizer->lookup, stream, &symbolizing->images, &symbolizing->kallsyms);
    return true;
}

static bool on_end(void *state, struct tp_error *err TP_UNUSED)
{
    struct symbolizer *symbolizer = state;
    struct tp_stream *stream = symbolizer->lookup.stream;

    if (symbolizer->wanted->inlines || symbolizer->wanted->lines)
        tp_loss_counters_forget(&stream->upstream, &no_source);
    tp_lookup_report(&symbolizer->lookup);
    tp_r8_report(&symbolizer->restorer, &stream->losses);
    return true;
}

static void on_close(void *state)
{
    struct symbolizer *symbolizer = state;

    tp_lookup_deinit(&symbolizer->lookup);
    tp_demangler_deinit(&symbolizer->demangler);
    tp_r8_restorer_deinit(&symbolizer->restorer);
    free(symbolizer->places.items);
    free(symbolizer->inline_names.items);
    free(symbolizer->inline_files.items);
    free(symbolizer->inline_lines.items);
    free(symbolizer->inline_start_lines.items);
}

struct tp_stage tp_symbolize_stage(struct tp_symbolizing *symbolizing)
{
    return (struct tp_stage){
        .context = symbolizing,
        .state_size = sizeof(struct symbolizer),
        .keeps = TP_KINDS(MAPPING) | TP_KINDS(EVENT),
        .open = on_open,
        .handlers = {[TP_KIND_MAPPING] = on_mappings,
                     [TP_KIND_SYMBOL] = on_symbols,
                     [TP_KIND_FRAME] = on_frames,
                     [TP_KIND_CALLSITE] = on_stacks,
                     [TP_KIND_SAMPLE] = on_stacks,
                     [TP_KIND_TOTAL] = on_stacks},
        .end = on_end,
        .close = on_close,
    };
}

bool tp_symbolize_start(struct tp_symbolizing *symbolizing, struct tp_losses *losses,
                        struct tp_error *err)
{
    const struct tp_given_places *given = &symbolizing->images.finder.given;

    return tp_check_given_places(given, err) &&
           tp_read_given_kallsyms(&symbolizing->kallsyms, given->kallsyms, err) &&
           tp_r8_load(&symbolizing->r8, losses, err);
}

void tp_symbolize_cleanup(struct tp_symbolizing *symbolizing)
{
    tp_r8_map_deinit(&symbolizing->r8.map);
    tp_kallsyms_files_deinit(&symbolizing->kallsyms);
    tp_images_deinit(&symbolizing->images);
}
