/* Rows that name a thread, event, method or stack without an id get definitions made for them.
 * Where an id refers to an earlier row, the id wins and the names are only for reading. */
#include "base/text.h"
#include "profile/weights.h"
#include "json/loader.h"

/* A slice with a name and a depth. Its stack is known only when its callers have been read. */
struct tp_loose_slice {
    struct tp_slice slice;
    uint32_t frame;
    size_t position;
};

/* Returns the place for the id of the `kind` that has this name and number; 0 there if it is new.
 */
static uint32_t *named_id(struct tp_loader *loader, enum tp_kind kind, uint64_t number,
                          const char *name)
{
    struct tp_buffer *key = &loader->list;

    key->size = 0;
    tp_append_byte(key, (uint8_t)kind);
    tp_append(key, &number, sizeof number);
    tp_append_string(key, name);

    uint32_t position = tp_intern(&loader->names, key->bytes, key->size);
    TP_EXTEND(&loader->named_ids, position);
    return &loader->named_ids.items[position - 1];
}

static bool has(const struct tp_json_row *row, const char *key)
{
    return json_object_get(row->object, key) != NULL;
}

static bool refers_to_nothing(const struct tp_json_row *row, const char *key)
{
    const json_t *id = json_object_get(row->object, key);

    return json_is_integer(id) && json_integer_value(id) == 0;
}

/* Returns the id that a definition is about to get: a new one, unless it is a revision. */
static uint32_t coming_id(const struct tp_loader *loader, enum tp_kind kind,
                          const struct tp_json_row *row)
{
    uint32_t revised = tp_loaded_id(loader, kind, row->object, "id");

    return revised != 0 ? revised : loader->out->tables[kind].defined + 1;
}

/* A thread that a `thread` row has defined is found by its tid, if the row in hand gives no name.
 */
static bool note_thread(struct tp_loader *loader, struct tp_json_row *row, struct tp_error *err)
{
    uint64_t tid = 0;

    if (!tp_json_number(row->object, "tid", &tid, err))
        return false;
    *named_id(loader, TP_KIND_THREAD, (uint32_t)tid, "") = coming_id(loader, TP_KIND_THREAD, row);
    return true;
}

static bool resolve_thread(struct tp_loader *loader, struct tp_json_row *row, size_t column,
                           struct tp_error *err)
{
    uint32_t id = tp_loaded_id(loader, TP_KIND_THREAD, row->object, "thread_id");
    const char *name = tp_json_text(row->object, "thread");
    uint64_t pid = 0;
    uint64_t tid = 0;

    if (!tp_json_number(row->object, "pid", &pid, err) ||
        !tp_json_number(row->object, "tid", &tid, err))
        return false;
    if (id == 0 && !refers_to_nothing(row, "thread_id") && (has(row, "tid") || name[0] != '\0')) {
        bool tid_is_enough = tid != 0 && name[0] == '\0';
        uint64_t ids = tp_pair(tid_is_enough ? 0 : (uint32_t)pid, (uint32_t)tid);
        uint32_t *known = named_id(loader, TP_KIND_THREAD, ids, name);
        struct tp_thread thread = {
            .pid = (int32_t)pid,
            .tid = (int32_t)tid,
            .name = name,
            .is_main = tp_equal(name, "main") || (pid != 0 && pid == tid),
        };

        if (*known == 0)
            *known = tp_define_thread(loader->out, &thread);
        id = *known;
    }
    if (id != 0)
        tp_preset(row, column, id);
    json_object_del(row->object, "thread");
    return true;
}

static bool resolve_thread_and_drop_ids(struct tp_loader *loader, struct tp_json_row *row,
                                        size_t column, struct tp_error *err)
{
    if (!resolve_thread(loader, row, column, err))
        return false;
    json_object_del(row->object, "pid");
    json_object_del(row->object, "tid");
    return true;
}

/* An event that an `event` row has defined is found by its name, or as the first of its type. */
static bool note_event(struct tp_loader *loader, struct tp_json_row *row,
                       struct tp_error *err TP_UNUSED)
{
    enum tp_event_type type =
        tp_equal(tp_json_text(row->object, "type"), "calls") ? TP_EVENT_CALLS : TP_EVENT_SAMPLES;
    const char *const names[] = {tp_json_text(row->object, "name"), ""};

    for (size_t i = 0; i < TP_COUNT_OF(names); i++) {
        uint32_t *known = named_id(loader, TP_KIND_EVENT, type, names[i]);

        if (*known == 0)
            *known = coming_id(loader, TP_KIND_EVENT, row);
    }
    return true;
}

static uint32_t resolve_event(struct tp_loader *loader, struct tp_json_row *row,
                              enum tp_event_type type)
{
    uint32_t id = tp_loaded_id(loader, TP_KIND_EVENT, row->object, "event_id");
    const char *name = tp_json_text(row->object, "event");
    bool is_calls = type == TP_EVENT_CALLS;

    if (id == 0) {
        uint32_t *known = named_id(loader, TP_KIND_EVENT, type, name);
        const char *default_name = is_calls ? TP_METHODS_EVENT : "samples";
        struct tp_event event = {
            .name = name[0] != '\0' ? name : default_name,
            .type = type,
            .unit = is_calls ? "nanoseconds" : "",
            .has_weight = is_calls || has(row, "weight"),
            .has_cpu = is_calls && (has(row, "cpu_ts") || has(row, "cpu_self")),
        };
        bool is_complete = is_calls ? event.has_cpu : event.has_weight;

        if (*known == 0) {
            *known = tp_define_event(loader->out, &event);
            tp_map_set(&loader->incomplete_events, *known, !is_complete);
        } else if (is_complete && tp_map_get(&loader->incomplete_events, *known) != 0) {
            event.id = *known;
            tp_put_event(loader->out, &event);
            tp_map_set(&loader->incomplete_events, *known, false);
        }
        id = *known;
    }
    json_object_del(row->object, "event");
    return id;
}

static uint32_t method_named(struct tp_loader *loader, const char *full_name)
{
    uint32_t *known = named_id(loader, TP_KIND_METHOD, 0, full_name);

    if (*known == 0) {
        char *class = tp_strdup(full_name);
        char *dot = strrchr(class, '.');
        struct tp_method method = {.name = full_name};

        if (dot != NULL && dot != class) {
            *dot = '\0';
            method = (struct tp_method){.class = class, .name = dot + 1};
        }
        *known = tp_define_method(loader->out, &method);
        free(class);
    }
    return *known;
}

static bool load_call(struct tp_loader *loader, struct tp_json_row *row, struct tp_error *err)
{
    const char *name = tp_json_text(row->object, "method");

    if (!has(row, "action") || !has(row, "ts"))
        return tp_fail(err, "a call needs a ts and an action");
    resolve_event(loader, row, TP_EVENT_CALLS);
    if (name[0] != '\0' && tp_loaded_id(loader, TP_KIND_METHOD, row->object, "method_id") == 0)
        tp_preset(row, TP_COLUMN_CALL_METHOD_ID, method_named(loader, name));
    json_object_del(row->object, "method");
    return resolve_thread_and_drop_ids(loader, row, TP_COLUMN_CALL_THREAD_ID, err);
}

static uint32_t frame_named(struct tp_loader *loader, const char *name)
{
    return tp_intern_frame(loader->out, &(struct tp_frame){.name = name, .type = TP_FRAME_OTHER});
}

static uint32_t callsite_below(struct tp_loader *loader, uint32_t parent, uint32_t frame)
{
    return tp_intern_callsite(loader->out, &(struct tp_callsite){.parent = parent, .frame = frame});
}

static bool resolve_stack(struct tp_loader *loader, struct tp_json_row *row, size_t column,
                          struct tp_error *err)
{
    const json_t *stack = json_object_get(row->object, "stack");
    uint32_t callsite = 0;

    if (stack != NULL && tp_loaded_id(loader, TP_KIND_CALLSITE, row->object, "callsite") == 0) {
        if (!json_is_array(stack))
            return tp_fail(err, "stack is not a list");
        for (size_t i = 0; i < json_array_size(stack); i++) {
            const char *name = json_string_value(json_array_get(stack, i));

            if (name == NULL)
                return tp_fail(err, "stack is not a list of strings");
            callsite = callsite_below(loader, callsite, frame_named(loader, name));
        }
        tp_preset(row, column, callsite);
    }
    json_object_del(row->object, "stack");
    return true;
}

static void preset_unless_given(struct tp_json_row *row, const char *key, size_t column,
                                int64_t value)
{
    if (!has(row, key))
        tp_preset(row, column, (uint64_t)value);
}

static bool load_raw_sample(struct tp_loader *loader, struct tp_json_row *row, struct tp_error *err)
{
    tp_preset(row, TP_COLUMN_RAW_SAMPLE_EVENT_ID, resolve_event(loader, row, TP_EVENT_SAMPLES));
    preset_unless_given(row, "weight", TP_COLUMN_RAW_SAMPLE_WEIGHT, 1);
    preset_unless_given(row, "cpu", TP_COLUMN_RAW_SAMPLE_CPU, -1);
    return resolve_thread(loader, row, TP_COLUMN_RAW_SAMPLE_THREAD_ID, err);
}

static bool load_sample(struct tp_loader *loader, struct tp_json_row *row, struct tp_error *err)
{
    tp_preset(row, TP_COLUMN_SAMPLE_EVENT_ID, resolve_event(loader, row, TP_EVENT_SAMPLES));
    preset_unless_given(row, "weight", TP_COLUMN_SAMPLE_WEIGHT, 1);
    preset_unless_given(row, "cpu", TP_COLUMN_SAMPLE_CPU, -1);
    return resolve_stack(loader, row, TP_COLUMN_SAMPLE_CALLSITE, err) &&
           resolve_thread_and_drop_ids(loader, row, TP_COLUMN_SAMPLE_THREAD_ID, err);
}

static bool load_total(struct tp_loader *loader, struct tp_json_row *row, struct tp_error *err)
{
    tp_preset(row, TP_COLUMN_TOTAL_EVENT_ID, resolve_event(loader, row, TP_EVENT_SAMPLES));
    return resolve_stack(loader, row, TP_COLUMN_TOTAL_CALLSITE, err) &&
           resolve_thread_and_drop_ids(loader, row, TP_COLUMN_TOTAL_THREAD_ID, err);
}

static bool keep_loose_slice(struct tp_loader *loader, struct tp_json_row *row,
                             struct tp_error *err)
{
    enum { TS, DUR, SELF, CPU_TS, CPU_DUR, CPU_SELF, DEPTH, UNFINISHED, CONTINUED, KEY_COUNT };
    static const char *const keys[KEY_COUNT] = {
        "ts", "dur", "self", "cpu_ts", "cpu_dur", "cpu_self", "depth", "unfinished", "continued"};
    uint64_t values[KEY_COUNT] = {0};

    for (size_t i = 0; i < KEY_COUNT; i++) {
        if (!tp_json_number(row->object, keys[i], &values[i], err))
            return false;
    }

    struct tp_slice slice = {
        .ts = (int64_t)values[TS],
        .dur = (int64_t)values[DUR],
        .self = (int64_t)values[has(row, "self") ? SELF : DUR],
        .cpu_ts = (int64_t)values[CPU_TS],
        .cpu_dur = (int64_t)values[CPU_DUR],
        .cpu_self = (int64_t)values[CPU_SELF],
        .depth = (uint32_t)values[DEPTH],
        .thread_id = (uint32_t)row->presets[TP_COLUMN_SLICE_THREAD_ID],
        .event_id = (uint32_t)row->presets[TP_COLUMN_SLICE_EVENT_ID],
        .unfinished = values[UNFINISHED] != 0,
        .continued = values[CONTINUED] != 0,
    };
    uint32_t frame = frame_named(loader, tp_json_text(row->object, "name"));

    TP_PUSH(&loader->loose_slices,
            (struct tp_loose_slice){slice, frame, loader->loose_slices.count});
    row->done = true;
    return true;
}

static bool load_slice(struct tp_loader *loader, struct tp_json_row *row, struct tp_error *err)
{
    tp_preset(row, TP_COLUMN_SLICE_EVENT_ID, resolve_event(loader, row, TP_EVENT_CALLS));
    if (!resolve_thread_and_drop_ids(loader, row, TP_COLUMN_SLICE_THREAD_ID, err))
        return false;
    if (has(row, "name") && tp_loaded_id(loader, TP_KIND_CALLSITE, row->object, "callsite") == 0)
        return keep_loose_slice(loader, row, err);
    json_object_del(row->object, "name");
    return true;
}

static bool resolve_chunk(struct tp_loader *loader, struct tp_json_row *row, struct tp_error *err)
{
    uint64_t trace_id = 0;
    uint64_t cpu = UINT64_MAX;

    if (!tp_json_number(row->object, "trace_id", &trace_id, err) ||
        !tp_json_number(row->object, "cpu", &cpu, err))
        return false;
    if (tp_loaded_id(loader, TP_KIND_ETM_CHUNK, row->object, "chunk") == 0) {
        struct tp_etm_chunk chunk = {.trace_id = (uint32_t)trace_id, .cpu = (int32_t)cpu};
        uint32_t *known =
            named_id(loader, TP_KIND_ETM_CHUNK, tp_pair(chunk.trace_id, chunk.cpu), "");

        if (*known == 0)
            *known = tp_define_etm_chunk(loader->out, &chunk);
        tp_preset(row, TP_COLUMN_ETM_ELEMENT_CHUNK, *known);
    }
    json_object_del(row->object, "trace_id");
    json_object_del(row->object, "cpu");
    return true;
}

static bool load_etm_element(struct tp_loader *loader, struct tp_json_row *row,
                             struct tp_error *err)
{
    return resolve_chunk(loader, row, err) &&
           resolve_thread_and_drop_ids(loader, row, TP_COLUMN_ETM_ELEMENT_THREAD_ID, err);
}

/* Reads a key that means what a column of `kind` does. An absent key leaves *value alone. */
static bool read_as_column(struct tp_loader *loader, const struct tp_json_row *row,
                           enum tp_kind kind, size_t column, uint64_t *value, struct tp_error *err)
{
    const struct tp_column_type *type = &tp_schemas[kind].columns[column];

    return !has(row, type->name) ||
           tp_json_cell(loader, type, json_object_get(row->object, type->name), value, err);
}

static bool resolve_block(struct tp_loader *loader, const struct tp_json_row *row, uint64_t *id,
                          struct tp_error *err)
{
    enum { START, END, INSTRUCTIONS, BRANCH, TAKEN, KEY_COUNT };
    static const size_t columns[KEY_COUNT] = {
        TP_COLUMN_ETM_BLOCK_START, TP_COLUMN_ETM_BLOCK_END, TP_COLUMN_ETM_BLOCK_INSTRUCTIONS,
        TP_COLUMN_ETM_BLOCK_BRANCH, TP_COLUMN_ETM_BLOCK_TAKEN};
    const uint64_t instruction_size = 4;
    uint64_t values[KEY_COUNT] = {0};

    *id = tp_loaded_id(loader, TP_KIND_ETM_BLOCK, row->object, "block");
    if (*id != 0)
        return true;
    if (!has(row, "start") || !has(row, "end") || !has(row, "instructions"))
        return tp_fail(err, "a range needs a start, an end and instructions");
    for (size_t i = 0; i < KEY_COUNT; i++) {
        if (!read_as_column(loader, row, TP_KIND_ETM_BLOCK, columns[i], &values[i], err))
            return false;
    }

    struct tp_mapping binary = {.name = tp_json_text(row->object, "binary")};
    struct tp_etm_block block = {
        .mapping = binary.name[0] != '\0' ? tp_intern_mapping(loader->out, &binary) : 0,
        .start = values[START],
        .end = values[END],
        .last = values[END] - instruction_size,
        .rel_pc = values[START],
        .file_offset = values[START],
        .link_address = values[START],
        .instructions = (uint32_t)values[INSTRUCTIONS],
        .branch = (enum tp_etm_block_branch)values[BRANCH],
        .taken = values[TAKEN] != 0,
    };

    tp_put_etm_block(loader->out, &block);
    *id = tp_intern_last_row(loader->out, TP_KIND_ETM_BLOCK);
    return true;
}

/* A range is an element of one block. */
static bool load_range(struct tp_loader *loader, struct tp_json_row *row, struct tp_error *err)
{
    uint64_t block = 0;
    uint64_t level = 0;
    uint64_t security = 0;

    if (!load_etm_element(loader, row, err) || !resolve_block(loader, row, &block, err) ||
        !tp_json_number(row->object, "exception_level", &level, err) ||
        !read_as_column(loader, row, TP_KIND_ETM_ELEMENT, TP_COLUMN_ETM_ELEMENT_SECURITY, &security,
                        err))
        return false;

    struct tp_etm_element element = {
        .chunk = row->is_preset[TP_COLUMN_ETM_ELEMENT_CHUNK]
                     ? (uint32_t)row->presets[TP_COLUMN_ETM_ELEMENT_CHUNK]
                     : tp_loaded_id(loader, TP_KIND_ETM_CHUNK, row->object, "chunk"),
        .thread_id = (uint32_t)row->presets[TP_COLUMN_ETM_ELEMENT_THREAD_ID],
        .type = TP_ETM_ELEMENT_RANGES,
        .blocks = {&block, 1},
        .exception_level = (uint32_t)level,
        .security = (enum tp_etm_element_security)security,
    };

    tp_loader_turn_to(loader, &loader->out->tables[TP_KIND_ETM_ELEMENT]);
    tp_put_etm_element(loader->out, &element);
    row->done = true;
    return true;
}

static const struct {
    const char *kind;
    bool (*apply)(struct tp_loader *loader, struct tp_json_row *row, struct tp_error *err);
} views[] = {
    {"call", load_call},     {"slice", load_slice}, {"raw_sample", load_raw_sample},
    {"sample", load_sample}, {"total", load_total}, {"thread", note_thread},
    {"event", note_event},   {"range", load_range}, {"etm_element", load_etm_element},
};

bool tp_apply_load_view(struct tp_loader *loader, const char *kind, struct tp_json_row *row,
                        struct tp_error *err)
{
    for (size_t i = 0; i < TP_COUNT_OF(views); i++) {
        if (tp_equal(views[i].kind, kind))
            return views[i].apply(loader, row, err);
    }
    return true;
}

/* Callers before callees. At one instant, a call that takes no time goes below the longer ones
 * that start then only if it is deeper. */
static int compare_starts(const void *left, const void *right)
{
    const struct tp_loose_slice *a = left;
    const struct tp_loose_slice *b = right;

    if (a->slice.thread_id != b->slice.thread_id)
        return TP_COMPARE(a->slice.thread_id, b->slice.thread_id);
    if (a->slice.ts != b->slice.ts)
        return TP_COMPARE(a->slice.ts, b->slice.ts);
    if (a->slice.depth != b->slice.depth)
        return TP_COMPARE(a->slice.depth, b->slice.depth);
    return TP_COMPARE(a->position, b->position);
}

static bool encloses(const struct tp_slice *caller, const struct tp_slice *callee)
{
    return caller->thread_id == callee->thread_id && caller->depth < callee->depth &&
           tp_sum(callee->ts, callee->dur) <= tp_sum(caller->ts, caller->dur);
}

void tp_finish_load_views(struct tp_loader *loader)
{
    TP_VEC(struct tp_slice) open = {0};

    TP_SORT(&loader->loose_slices, compare_starts);
    for (size_t i = 0; i <= loader->loose_slices.count; i++) {
        struct tp_loose_slice *next =
            i < loader->loose_slices.count ? &loader->loose_slices.items[i] : NULL;

        while (open.count > 0 && (next == NULL || !encloses(&TP_LAST(&open), &next->slice))) {
            TP_LAST(&open).depth =
                (uint32_t)open.count - 1; /* its callers may have been left out */
            tp_put_slice(loader->out, &open.items[--open.count]);
        }
        if (next != NULL) {
            uint32_t parent = open.count > 0 ? TP_LAST(&open).callsite : 0;

            next->slice.callsite = callsite_below(loader, parent, next->frame);
            TP_PUSH(&open, next->slice);
        }
    }
    free(open.items);
}
