#include "sources/perfetto/callstacks.h"

#include "base/text.h"
#include "model/mapping_name.h"
#include "sources/perfetto/wire.h"

#define DANGLING(id_kind)                                                                          \
    {                                                                                              \
        .name = "stackprofile_invalid_" id_kind "_id", .severity = TP_WARNING,                     \
        .message = "{#sample} {has|have} no stack: the trace lacks a " id_kind                     \
                   " that {it refers|they refer} to.",                                             \
    }

static const struct tp_cause dangling_callstack = DANGLING("callstack");
static const struct tp_cause dangling_frame = DANGLING("frame");
static const struct tp_cause dangling_mapping = DANGLING("mapping");
static const struct tp_cause dangling_string = DANGLING("string");

static const struct tp_cause empty_callstack = {
    .name = "stackprofile_empty_callstack",
    .severity = TP_NOTE,
    .message = "{#sample} {has|have} an empty stack in the trace.",
};

static const struct tp_cause deep_callstack = {
    .name = "perfetto_deep_callstack",
    .severity = TP_WARNING,
    .message = "{#sample} {has|have} no stack: " TP_DEEP_STACK_TEXT ".",
};

/* These two are hashed as bytes, so they have no padding and their strings are interned. */
struct mapping {
    const char *name;
    const char *build_id;
    uint64_t start;
    uint64_t end;
    uint64_t exact_offset;
    uint64_t start_offset;
    uint64_t load_bias;
};

struct frame {
    const char *name;
    const char *file;
    uint64_t rel_pc;
    const struct mapping *mapping; /* NULL if none */
    uint32_t line;
    int32_t kind;
};

static bool is_kernel(const char *path)
{
    return tp_equal(path, "/kernel") || tp_starts_with(path, "[kernel");
}

static enum tp_frame_type type_of(int32_t kind, const char *path)
{
    if (kind == TP_PERFETTO_FRAME_KERNEL || is_kernel(path))
        return TP_FRAME_KERNEL;
    if (kind == TP_PERFETTO_FRAME_JIT || tp_starts_with(path, "/memfd:jit-"))
        return TP_FRAME_JIT;
    if (kind == TP_PERFETTO_FRAME_INTERPRETED || tp_holds_managed_code(path))
        return TP_FRAME_MANAGED;
    if (kind > TP_PERFETTO_FRAME_JIT || tp_equal(path, "/ERROR"))
        return TP_FRAME_OTHER;
    return TP_FRAME_NATIVE;
}

struct lookup {
    struct tp_perfetto_callstacks *callstacks;
    const struct tp_perfetto_sequence *sequence;
    const struct tp_cause *fault; /* NULL while all is well */
};

static struct tp_perfetto_interned *find(struct lookup *lookup, enum tp_perfetto_table table,
                                         uint64_t iid, const struct tp_cause *if_missing)
{
    struct tp_perfetto_interned *entry = tp_perfetto_find_interned(lookup->sequence, table, iid);

    if (entry == NULL)
        lookup->fault = if_missing;
    return entry;
}

static ProtobufCBinaryData bytes_of(struct lookup *lookup, enum tp_perfetto_table table,
                                    uint64_t iid)
{
    const struct tp_perfetto_interned *entry =
        iid != 0 ? find(lookup, table, iid, &dangling_string) : NULL;

    if (entry == NULL)
        return (ProtobufCBinaryData){0};
    return ((const Perfetto__InternedString *)entry->message)->str;
}

/* Returns an interned copy of `text`, and empties it. */
static const char *take_text(struct tp_perfetto_callstacks *callstacks)
{
    const char *text = tp_intern_string(&callstacks->strings, tp_buffer_string(&callstacks->text));

    callstacks->text.size = 0;
    return text;
}

static const char *string_of(struct lookup *lookup, enum tp_perfetto_table table, uint64_t iid)
{
    ProtobufCBinaryData bytes = bytes_of(lookup, table, iid);

    tp_append(&lookup->callstacks->text, bytes.data, bytes.len);
    return take_text(lookup->callstacks);
}

/* Most writers split a path at its slashes, but Chrome gives it whole. A name in brackets, such as
 * [vdso], is no path, so it gets no slash. */
static const char *path_of(struct lookup *lookup, const Perfetto__Mapping *mapping)
{
    struct tp_buffer *text = &lookup->callstacks->text;

    for (size_t i = 0; i < mapping->n_path_string_ids && text->size < TP_MAX_NAME_BYTES; i++) {
        ProtobufCBinaryData part =
            bytes_of(lookup, TP_PERFETTO_MAPPING_PATHS, mapping->path_string_ids[i]);

        if (i > 0 || part.len == 0 || (part.data[0] != '/' && part.data[0] != '['))
            tp_append_byte(text, '/');
        tp_append(text, part.data, part.len);
    }
    return take_text(lookup->callstacks);
}

static uint32_t resolve_mapping(struct lookup *lookup, uint64_t iid)
{
    struct tp_perfetto_callstacks *callstacks = lookup->callstacks;
    struct tp_perfetto_interned *entry = find(lookup, TP_PERFETTO_MAPPINGS, iid, &dangling_mapping);

    if (entry == NULL || entry->resolved != 0)
        return entry != NULL ? entry->resolved : 0;

    const Perfetto__Mapping *message = entry->message;
    struct mapping mapping = {.name = path_of(lookup, message),
                              .start = message->start,
                              .end = message->end,
                              .exact_offset = message->exact_offset,
                              .start_offset = message->start_offset,
                              .load_bias = message->load_bias};

    tp_perfetto_append_build_id(&callstacks->text,
                                bytes_of(lookup, TP_PERFETTO_BUILD_IDS, message->build_id));
    mapping.build_id = take_text(callstacks);
    if (lookup->fault == NULL)
        entry->resolved = tp_intern(&callstacks->mappings, &mapping, sizeof mapping);
    return entry->resolved;
}

static uint32_t resolve_frame(struct lookup *lookup, uint64_t iid)
{
    struct tp_perfetto_interned *entry = find(lookup, TP_PERFETTO_FRAMES, iid, &dangling_frame);

    if (entry == NULL || entry->resolved != 0)
        return entry != NULL ? entry->resolved : 0;

    const Perfetto__Frame *message = entry->message;
    struct tp_perfetto_callstacks *callstacks = lookup->callstacks;
    struct frame frame = {
        .rel_pc = message->rel_pc, .line = message->line_number, .kind = message->kind};

    frame.name = string_of(lookup, TP_PERFETTO_FUNCTION_NAMES, message->function_name_id);
    frame.file = string_of(lookup, TP_PERFETTO_SOURCE_PATHS, message->source_path_iid);

    uint32_t mapping = message->mapping_id != 0 ? resolve_mapping(lookup, message->mapping_id) : 0;

    frame.mapping = mapping != 0 ? tp_interned(&callstacks->mappings, mapping) : NULL;
    if (lookup->fault == NULL)
        entry->resolved = tp_intern(&callstacks->frames, &frame, sizeof frame);
    return entry->resolved;
}

static uint32_t resolve_stack(struct lookup *lookup, const Perfetto__Callstack *message)
{
    struct tp_perfetto_callstacks *callstacks = lookup->callstacks;

    if (message->n_frame_ids == 0)
        lookup->fault = &empty_callstack;
    if (message->n_frame_ids > TP_MAX_STACK_DEPTH)
        lookup->fault = &deep_callstack;

    callstacks->frame_ids.count = 0;
    for (size_t i = message->n_frame_ids; lookup->fault == NULL && i-- > 0;)
        TP_PUSH(&callstacks->frame_ids, resolve_frame(lookup, message->frame_ids[i]));
    if (lookup->fault != NULL)
        return 0;
    return tp_intern(&callstacks->stacks, callstacks->frame_ids.items,
                     callstacks->frame_ids.count * sizeof(uint32_t));
}

uint32_t tp_perfetto_resolve_callstack(struct tp_perfetto_callstacks *callstacks,
                                       const struct tp_perfetto_sequence *sequence, uint64_t iid)
{
    struct lookup lookup = {callstacks, sequence, NULL};
    struct tp_perfetto_interned *entry =
        find(&lookup, TP_PERFETTO_CALLSTACKS, iid, &dangling_callstack);

    if (entry != NULL && entry->resolved == 0)
        entry->resolved = resolve_stack(&lookup, entry->message);
    if (lookup.fault != NULL)
        tp_lose(callstacks->losses, lookup.fault, 1);
    return entry != NULL ? entry->resolved : 0;
}

static struct tp_named_frame write_frame(struct tp_perfetto_callstacks *callstacks,
                                         const struct frame *frame, uint32_t process,
                                         struct tp_writer *out)
{
    static const struct mapping unmapped = {.name = ""};
    const struct mapping *place = frame->mapping != NULL ? frame->mapping : &unmapped;
    const struct tp_track *owner = tp_track_at(callstacks->tracks->threads, process);
    struct tp_mapping mapping = {.name = place->name,
                                 .type =
                                     is_kernel(place->name) ? TP_MAPPING_KERNEL : TP_MAPPING_USER,
                                 .pid = is_kernel(place->name) ? 0 : owner->id,
                                 .build_id = place->build_id,
                                 .start = place->start,
                                 .end = place->end,
                                 .exact_offset = place->exact_offset,
                                 .start_offset = place->start_offset,
                                 .load_bias = place->load_bias};
    struct tp_frame row = {.name = frame->name,
                           .mapping = frame->mapping != NULL ? tp_intern_mapping(out, &mapping) : 0,
                           .rel_pc = frame->rel_pc,
                           .file = frame->file,
                           .line = frame->line,
                           .type = type_of(frame->kind, place->name)};

    tp_perfetto_name_frame(&callstacks->symbols, &row, &mapping, owner->name,
                           (int32_t)tp_map_get(&callstacks->tracks->uids, process));
    return (struct tp_named_frame){
        .pc = frame->rel_pc + place->start - place->exact_offset - place->load_bias,
        .row = tp_intern_frame(out, &row),
        .in_kernel = row.type == TP_FRAME_KERNEL,
    };
}

void tp_perfetto_set_stack(struct tp_perfetto_callstacks *callstacks, uint32_t stack,
                           uint32_t process, struct tp_raw_sample *sample, struct tp_writer *out)
{
    if (stack == 0)
        return;

    const uint32_t *ids = tp_interned(&callstacks->stacks, stack);
    size_t depth = callstacks->stacks.keys.items[stack - 1].size / sizeof *ids;

    tp_begin_named_stack(&callstacks->named_stack, sample, depth);
    for (size_t i = 0; i < depth; i++) {
        uint32_t number = tp_map_number(&callstacks->written_numbers, tp_pair(process, ids[i]));

        if (number > callstacks->written.count)
            TP_PUSH(
                &callstacks->written,
                write_frame(callstacks, tp_interned(&callstacks->frames, ids[i]), process, out));
        tp_set_named_frame(&callstacks->named_stack, sample, i,
                           callstacks->written.items[number - 1]);
    }
}

void tp_perfetto_callstacks_deinit(struct tp_perfetto_callstacks *callstacks)
{
    tp_perfetto_symbols_deinit(&callstacks->symbols);
    tp_interner_deinit(&callstacks->strings);
    tp_interner_deinit(&callstacks->mappings);
    tp_interner_deinit(&callstacks->frames);
    tp_interner_deinit(&callstacks->stacks);
    tp_buffer_deinit(&callstacks->text);
    free(callstacks->frame_ids.items);
    tp_map_deinit(&callstacks->written_numbers);
    free(callstacks->written.items);
    tp_named_stack_deinit(&callstacks->named_stack);
}
