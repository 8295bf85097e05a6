#include "sources/perfetto/v8.h"

#include "sources/perfetto/wire.h"

enum { TIER_IGNITION = 1 };
enum { CODE_CACHE, BLOB_CACHE };

static const struct tp_cause bytecode = {
    .name = "v8_bytecode",
    .severity = TP_NOTE,
    .message = "{#V8 event} about bytecode {was|were} not read: the CPU never runs "
               "bytecode, so no sample is in it.",
};

static const struct tp_cause no_code = {
    .name = "v8_unknown_code_type",
    .severity = TP_NOTE,
    .message = "{#V8 event} {describes|describe} no machine code, and {was|were} not read.",
};

static const struct tp_cause dangling_id = {
    .name = "v8_intern_errors",
    .severity = TP_WARNING,
    .message = "{#V8 event} {was|were} skipped: the trace lacks an isolate, function or name that "
               "{it refers|they refer} to.",
};

struct tp_perfetto_v8_process {
    int32_t pid;
    struct tp_ranges caches;
};

/* In the timeline, the name and the file follow it, each with a NUL, and then the machine code. */
struct item {
    uint8_t item;
    bool is_move;
    uint32_t thread;
    uint32_t line;
    const char *tier; /* a literal */
    uint64_t start;
    uint64_t size;
    uint64_t old_start;
};

/* What the five kinds of event have in common. */
struct event {
    struct item item;
    uint64_t isolate_iid;
    uint32_t tid;
    ProtobufCBinaryData machine_code;
    bool may_be_bytecode;
    bool lacks_interned;
};

/* Isolates */

static struct tp_ranges *caches_of(struct tp_perfetto_v8 *v8, uint32_t pid)
{
    uint32_t number = tp_map_number(&v8->process_indexes, pid);

    if (number > v8->processes.count)
        TP_PUSH(&v8->processes, (struct tp_perfetto_v8_process){.pid = (int32_t)pid});
    return &v8->processes.items[number - 1].caches;
}

static void add_cache(struct tp_ranges *caches, uint64_t start, uint64_t size, uint64_t cache)
{
    if (start + size > start)
        tp_ranges_insert_trimming(caches, (struct tp_interval){start, start + size, cache});
}

void tp_perfetto_add_isolate(struct tp_perfetto_v8 *v8, const Perfetto__InternedV8Isolate *isolate)
{
    const Perfetto__CodeRange *range = isolate->code_range;
    struct tp_ranges *caches = caches_of(v8, isolate->pid);
    uint64_t blob = isolate->embedded_blob_code_start_address;

    if (range != NULL) {
        add_cache(caches, range->base_address, range->size, CODE_CACHE);
        if (range->embedded_blob_code_copy_start_address != 0)
            blob = range->embedded_blob_code_copy_start_address;
    }
    add_cache(caches, blob, isolate->embedded_blob_code_size, BLOB_CACHE);
}

void tp_perfetto_write_caches(const struct tp_perfetto_v8 *v8, struct tp_writer *out)
{
    for (size_t i = 0; i < v8->processes.count; i++) {
        const struct tp_perfetto_v8_process *process = &v8->processes.items[i];
        const struct tp_interval *cache = tp_ranges_next(&process->caches, 0);

        for (; cache != NULL; cache = tp_ranges_next(&process->caches, cache->end))
            tp_put_jit_cache(out, &(struct tp_jit_cache){
                                      .ts = v8->kit->timeline.start,
                                      .pid = process->pid,
                                      .name = cache->value == BLOB_CACHE ? "v8 blob" : "v8 code",
                                      .start = cache->start,
                                      .end = cache->end});
    }
}

/* Text. V8 keeps a string as Latin-1 or as UTF-16, and writes it that way. */

enum {
    HIGH_SURROGATES = 0xd800,
    LOW_SURROGATES = 0xdc00,
    SURROGATE_BITS = 10,
    FIRST_PAIRED = 0x10000,
    REPLACEMENT = 0xfffd,
};

static void append_character(struct tp_buffer *text, uint32_t character)
{
    static const uint8_t leads[] = {0x00, 0xc0, 0xe0, 0xf0};
    int trailing = (character >= 0x80) + (character >= 0x800) + (character >= FIRST_PAIRED);

    tp_append_byte(text, (uint8_t)(leads[trailing] | character >> 6 * trailing));
    while (trailing-- > 0)
        tp_append_byte(text, 0x80 | (character >> 6 * trailing & 0x3f));
}

static bool is_among(uint32_t unit, uint32_t surrogates)
{
    return unit >> SURROGATE_BITS == surrogates >> SURROGATE_BITS;
}

static uint32_t take_unit(struct tp_cursor *units, bool big_endian)
{
    return big_endian ? (uint32_t)tp_uint_big_endian(units, sizeof(uint16_t)) : tp_u16(units);
}

/* Half of a surrogate pair becomes U+FFFD. */
static void append_utf16(struct tp_buffer *text, ProtobufCBinaryData bytes, bool big_endian)
{
    struct tp_cursor units = tp_cursor_over(bytes.data, bytes.len);

    while (units.left >= sizeof(uint16_t)) {
        uint32_t unit = take_unit(&units, big_endian);
        struct tp_cursor ahead = units;
        uint32_t next = take_unit(&ahead, big_endian);

        if (is_among(unit, HIGH_SURROGATES) && is_among(next, LOW_SURROGATES)) {
            unit = FIRST_PAIRED + ((unit - HIGH_SURROGATES) << SURROGATE_BITS) +
                   (next - LOW_SURROGATES);
            units = ahead;
        } else if (is_among(unit, HIGH_SURROGATES) || is_among(unit, LOW_SURROGATES)) {
            unit = REPLACEMENT;
        }
        append_character(text, unit);
    }
}

/* Ends the text that starts at `start`. JavaScript's strings may hold a NUL, and ours end there. */
static void end_text(struct tp_buffer *text, size_t start, const char *if_empty)
{
    text->size = start + strnlen(tp_buffer_string(text) + start, TP_MAX_NAME_BYTES);
    if (text->size == start)
        tp_append_string(text, if_empty);
    tp_append_byte(text, '\0');
}

static void add_text(struct tp_buffer *text, const char *string, const char *if_empty)
{
    size_t start = text->size;

    tp_append_string(text, string != NULL ? string : "");
    end_text(text, start, if_empty);
}

static void add_v8_text(struct tp_buffer *text, const Perfetto__V8String *string,
                        const char *if_empty)
{
    size_t start = text->size;

    if (string != NULL) {
        for (size_t i = 0; i < string->latin1.len; i++)
            append_character(text, string->latin1.data[i]);
        append_utf16(text, string->utf16_le, false);
        append_utf16(text, string->utf16_be, true);
    }
    end_text(text, start, if_empty);
}

/* Events. Each function appends a name and a file to `text`. */

/* The four messages that load code have these fields under the same names. */
#define LOAD_OF(code)                                                                              \
    ((struct event){                                                                               \
        .item = {.start = (code)->instruction_start, .size = (code)->instruction_size_bytes},      \
        .isolate_iid = (code)->v8_isolate_iid,                                                     \
        .tid = (code)->tid,                                                                        \
        .machine_code = (code)->machine_code})

static struct event read_js(struct tp_buffer *text, const struct tp_perfetto_sequence *sequence,
                            const Perfetto__V8JsCode *code)
{
    /* Ignition, Sparkplug, Maglev, Turboshaft and Turbofan, as they are called in JIT logs. */
    static const char *const tiers[] = {"",       "interpreted", "baseline",
                                        "maglev", "optimized",   "optimized"};
    const Perfetto__InternedV8JsFunction *function =
        tp_perfetto_find_message(sequence, TP_PERFETTO_V8_FUNCTIONS, code->v8_js_function_iid);

    if (function == NULL)
        return (struct event){.lacks_interned = true};

    const Perfetto__InternedV8String *name = tp_perfetto_find_message(
        sequence, TP_PERFETTO_V8_FUNCTION_NAMES, function->v8_js_function_name_iid);
    const Perfetto__InternedV8JsScript *script =
        tp_perfetto_find_message(sequence, TP_PERFETTO_V8_SCRIPTS, function->v8_js_script_iid);
    Perfetto__V8String string = PERFETTO__V8_STRING__INIT;
    struct event event = LOAD_OF(code);

    if (name != NULL) {
        string.latin1 = name->latin1;
        string.utf16_le = name->utf16_le;
        string.utf16_be = name->utf16_be;
    }
    add_v8_text(text, &string, "(anonymous)");
    add_v8_text(text, script != NULL ? script->name : NULL, "");
    event.item.line = function->line;
    event.item.tier = TP_PERFETTO_NAME(tiers, code->tier, "");
    event.may_be_bytecode = code->tier == TIER_IGNITION;
    event.lacks_interned = name == NULL && function->v8_js_function_name_iid != 0;
    return event;
}

static struct event read_internal(struct tp_buffer *text, const Perfetto__V8InternalCode *code)
{
    add_text(text, code->name, "[V8]");
    add_text(text, NULL, "");
    return LOAD_OF(code);
}

static struct event read_wasm(struct tp_buffer *text, const struct tp_perfetto_sequence *sequence,
                              const Perfetto__V8WasmCode *code)
{
    static const char *const tiers[] = {"", "liftoff", "turbofan"};
    const Perfetto__InternedV8WasmScript *script =
        tp_perfetto_find_message(sequence, TP_PERFETTO_V8_WASM_SCRIPTS, code->v8_wasm_script_iid);
    struct event event = LOAD_OF(code);

    add_text(text, code->function_name, "[Wasm]");
    add_text(text, script != NULL ? script->url : NULL, "");
    event.item.tier = TP_PERFETTO_NAME(tiers, code->tier, "");
    return event;
}

static struct event read_reg_exp(struct tp_buffer *text, const Perfetto__V8RegExpCode *code)
{
    tp_append_string(text, code->pattern != NULL ? "[RegExp] " : "[RegExp]");
    add_v8_text(text, code->pattern, "");
    add_text(text, NULL, "");
    return LOAD_OF(code);
}

static struct event read_move(const Perfetto__V8CodeMove *move)
{
    return (struct event){
        .item = {.is_move = true,
                 .start = move->to_instruction_start_address,
                 .size = move->instruction_size_bytes,
                 .old_start = move->from_instruction_start_address},
        .isolate_iid = move->isolate_iid,
        .tid = move->tid,
        .may_be_bytecode = move->has_to_bytecode,
    };
}

static struct event read_event(struct tp_buffer *text, const struct tp_perfetto_sequence *sequence,
                               uint32_t kind, const void *message)
{
    switch (kind) {
    case TP_PERFETTO_V8_JS_CODE:
        return read_js(text, sequence, message);
    case TP_PERFETTO_V8_INTERNAL_CODE:
        return read_internal(text, message);
    case TP_PERFETTO_V8_WASM_CODE:
        return read_wasm(text, sequence, message);
    case TP_PERFETTO_V8_REG_EXP_CODE:
        return read_reg_exp(text, message);
    default:
        return read_move(message);
    }
}

/* Returns why the event is left out, or NULL. */
static const struct tp_cause *fault_of(const struct event *event,
                                       const Perfetto__InternedV8Isolate *isolate)
{
    if (isolate == NULL || event->lacks_interned)
        return &dangling_id;
    if (!event->item.is_move && event->item.size == 0)
        return &no_code;

    /* If an interpreted function's address is in the code range, the event describes its native
     * trampoline. */
    const Perfetto__CodeRange *range = isolate->code_range;
    bool inside = range != NULL && event->item.start - range->base_address < range->size;
    return event->may_be_bytecode && !inside ? &bytecode : NULL;
}

void tp_perfetto_read_v8(struct tp_perfetto_v8 *v8, const struct tp_perfetto_sequence *sequence,
                         struct tp_time time, uint32_t kind, const void *message)
{
    v8->item.size = 0;
    tp_buffer_extend(&v8->item, sizeof(struct item));

    struct event event = read_event(&v8->item, sequence, kind, message);
    const Perfetto__V8CodeDefaults *defaults = sequence->defaults->v8_code_defaults;
    const Perfetto__InternedV8Isolate *isolate =
        tp_perfetto_find_message(sequence, TP_PERFETTO_V8_ISOLATES, event.isolate_iid);
    const struct tp_cause *fault = fault_of(&event, isolate);

    if (fault != NULL) {
        tp_lose(v8->kit->losses, fault, 1);
        return;
    }
    if (event.tid == 0 && defaults != NULL)
        event.tid = defaults->tid;
    event.item.item = TP_ITEM_CODE;
    event.item.thread =
        tp_thread_track(&v8->kit->threads, (int32_t)isolate->pid, (int32_t)event.tid);
    memcpy(v8->item.bytes, &event.item, sizeof event.item);
    tp_append(&v8->item, event.machine_code.data,
              TP_MIN(event.machine_code.len, TP_MAX_PIECE_BYTES));
    tp_timeline_add(&v8->kit->timeline, time, v8->item.bytes, v8->item.size);
}

void tp_perfetto_write_code(struct tp_perfetto_v8 *v8, int64_t ts, struct tp_cursor item,
                            struct tp_writer *out)
{
    struct item code;

    memcpy(&code, tp_take(&item, sizeof code), sizeof code);

    const struct tp_track *thread = tp_track_at(&v8->kit->threads, code.thread);
    struct tp_code_change change = {
        .ts = ts,
        .action = code.is_move ? TP_CODE_CHANGE_MOVE : TP_CODE_CHANGE_LOAD,
        .pid = tp_track_at(&v8->kit->threads, thread->parent)->id,
        .tid = thread->id,
        .start = code.start,
        .size = code.size,
        .old_start = code.old_start,
        .tier = code.tier,
        .line = code.line,
    };

    if (!code.is_move) {
        change.name = tp_take_string(&item);
        change.file = tp_take_string(&item);
        change.machine_code = (struct tp_bytes){item.next, item.left};
    }
    tp_track_row(&v8->kit->threads, code.thread, out);
    tp_put_code_change(out, &change);
}

void tp_perfetto_v8_deinit(struct tp_perfetto_v8 *v8)
{
    for (size_t i = 0; i < v8->processes.count; i++)
        tp_ranges_deinit(&v8->processes.items[i].caches);
    free(v8->processes.items);
    tp_map_deinit(&v8->process_indexes);
    tp_buffer_deinit(&v8->item);
}
