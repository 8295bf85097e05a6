#include "sources/perfetto/callstacks.h"

#include "base/text.h"
#include "model/mapping_name.h"
#include "sources/perfetto/wire.h"

#define DANGLING(id_kind)                                                                          \
    {                                                                                              \
        .name = "stackprofile_invalid_" id_kind "_id", .severity = TP_WARNING,                     \
        .message = "samples left without a stack because an interned " id_kind " is missing",      \
    }

static const struct tp_cause dangling_callstack = DANGLING("callstack");
static const struct tp_cause dangling_frame = DANGLING("frame");
static const struct tp_cause dangling_mapping = DANGLING("mapping");
static const struct tp_cause dangling_string = DANGLING("string");

static const struct tp_cause empty_callstack = {
    .name = "stackprofile_empty_callstack",
    .severity = TP_NOTE,
    .message = "samples with an empty stack",
};

static const struct tp_cause deep_callstack = {
    .name = "perfetto_deep_callstack",
    .severity = TP_WARNING,
    .message = "samples where " TP_DEEP_STACK_TEXT,
};

/* These two are keys, so they have no padding. Their strings are interned. */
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
    uint64_t mapping; /* 0 if none */
    uint32_t line;
    int32_t kind;
};

struct tp_perfetto_written_frame {
    uint64_t pc;
    uint32_t row;
    bool in_kernel;
};

/* Resolving */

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

/* Returns and forgets what has been put in `text`. */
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
    struct frame frame = {
        .rel_pc = message->rel_pc, .line = message->line_number, .kind = message->kind};

    frame.name = string_of(lookup, TP_PERFETTO_FUNCTION_NAMES, message->function_name_id);
    frame.file = string_of(lookup, TP_PERFETTO_SOURCE_PATHS, message->source_path_iid);
    if (message->mapping_id != 0)
        frame.mapping = resolve_mapping(lookup, message->mapping_id);
    if (lookup->fault == NULL)
        entry->resolved = tp_intern(&lookup->callstacks->frames, &frame, sizeof frame);
    return entry->resolved;
}

static uint32_t resolve_stack(struct lookup *lookup, const Perfetto__Callstack *message)
{
    struct tp_perfetto_callstacks *callstacks = lookup->callstacks;

    if (message->n_frame_ids == 0)
        lookup->fault = &empty_callstack;
    if (message->n_frame_ids > TP_MAX_STACK_DEPTH)
        lookup->fault = &deep_callstack;

    callstacks->stack.count = 0;
    for (size_t i = message->n_frame_ids; lookup->fault == NULL && i-- > 0;)
        TP_PUSH(&callstacks->stack, resolve_frame(lookup, message->frame_ids[i]));
    if (lookup->fault != NULL)
        return 0;
    return tp_intern(&callstacks->stacks, callstacks->stack.items,
                     callstacks->stack.count * sizeof *callstacks->stack.items);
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

/* Writing */

static bool is_kernel(const char *path)
{
    return tp_equal(path, "/kernel") || tp_starts_with(path, "[kernel");
}

static enum tp_frame_type type_of(const struct frame *frame, const char *path)
{
    if (frame->kind == TP_PERFETTO_FRAME_KERNEL || is_kernel(path))
        return TP_FRAME_KERNEL;
    if (frame->kind == TP_PERFETTO_FRAME_JIT || tp_starts_with(path, "/memfd:jit-"))
        return TP_FRAME_JIT;
    if (frame->kind == TP_PERFETTO_FRAME_INTERPRETED || tp_holds_managed_code(path))
        return TP_FRAME_MANAGED;
    if (frame->kind > TP_PERFETTO_FRAME_JIT || tp_equal(path, "/ERROR"))
        return TP_FRAME_OTHER;
    return TP_FRAME_NATIVE;
}

static struct tp_mapping mapping_row(const struct mapping *mapping, int32_t pid)
{
    bool in_kernel = is_kernel(mapping->name);

    return (struct tp_mapping){.name = mapping->name,
                               .type = in_kernel ? TP_MAPPING_KERNEL : TP_MAPPING_USER,
                               .pid = in_kernel ? 0 : pid,
                               .build_id = mapping->build_id,
                               .start = mapping->start,
                               .end = mapping->end,
                               .exact_offset = mapping->exact_offset,
                               .start_offset = mapping->start_offset,
                               .load_bias = mapping->load_bias};
}

static struct tp_perfetto_written_frame write_frame(struct tp_perfetto_callstacks *callstacks,
                                                    const struct frame *frame,
                                                    const struct tp_perfetto_track *process,
                                                    struct tp_writer *out)
{
    struct tp_mapping mapping = {.name = ""};
    struct tp_frame row = {
        .name = frame->name, .rel_pc = frame->rel_pc, .file = frame->file, .line = frame->line};

    if (frame->mapping != 0) {
        mapping =
            mapping_row(tp_interned(&callstacks->mappings, (uint32_t)frame->mapping), process->id);
        row.mapping = tp_intern_mapping(out, &mapping);
    }
    row.type = type_of(frame, mapping.name);
    tp_perfetto_name_frame(&callstacks->late_names, &row, &mapping, process->name, process->uid);
    return (struct tp_perfetto_written_frame){
        .pc = frame->rel_pc + mapping.start - mapping.exact_offset - mapping.load_bias,
        .row = tp_intern_frame(out, &row),
        .in_kernel = row.type == TP_FRAME_KERNEL,
    };
}

static struct tp_perfetto_written_frame written_frame(struct tp_perfetto_callstacks *callstacks,
                                                      uint32_t frame, uint32_t process,
                                                      struct tp_writer *out)
{
    uint64_t position = tp_map_get(&callstacks->written_indexes, tp_pair(process, frame));

    if (position == 0) {
        TP_PUSH(&callstacks->written,
                write_frame(callstacks, tp_interned(&callstacks->frames, frame),
                            tp_perfetto_track(callstacks->owners, process), out));
        position = callstacks->written.count;
        tp_map_set(&callstacks->written_indexes, tp_pair(process, frame), position);
    }
    return callstacks->written.items[position - 1];
}

void tp_perfetto_write_callstack(struct tp_perfetto_callstacks *callstacks, uint32_t stack,
                                 uint32_t process, struct tp_raw_sample *sample,
                                 struct tp_writer *out)
{
    const uint32_t *frames = tp_interned(&callstacks->stacks, stack);
    size_t depth = callstacks->stacks.keys.items[stack - 1].size / sizeof *frames;

    TP_RESERVE(&callstacks->pcs, depth);
    TP_RESERVE(&callstacks->frame_rows, depth);
    for (size_t i = 0; i < depth; i++) {
        struct tp_perfetto_written_frame frame = written_frame(callstacks, frames[i], process, out);

        callstacks->pcs.items[i] = frame.pc;
        callstacks->frame_rows.items[i] = frame.row;
        sample->kernel_pcs += frame.in_kernel && sample->kernel_pcs == i;
    }
    sample->pcs = (struct tp_numbers){callstacks->pcs.items, depth};
    sample->frames = (struct tp_numbers){callstacks->frame_rows.items, depth};
}

void tp_perfetto_callstacks_deinit(struct tp_perfetto_callstacks *callstacks)
{
    tp_perfetto_late_names_deinit(&callstacks->late_names);
    tp_interner_deinit(&callstacks->strings);
    tp_interner_deinit(&callstacks->mappings);
    tp_interner_deinit(&callstacks->frames);
    tp_interner_deinit(&callstacks->stacks);
    tp_map_deinit(&callstacks->written_indexes);
    tp_buffer_deinit(&callstacks->text);
    free(callstacks->written.items);
    free(callstacks->stack.items);
    free(callstacks->pcs.items);
    free(callstacks->frame_rows.items);
}
