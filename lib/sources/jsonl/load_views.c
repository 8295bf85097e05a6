/* Rows that name a thread, event, method or stack without an id get definitions made for them.
 * Where an id refers to an earlier row, the id wins and the names are only for reading. */
#include <ctype.h>
#include <strings.h>

#include "base/text.h"
#include "model/weights.h"
#include "sources/jsonl/loader.h"
#include "stream/view.h"

/* Returns where the id of the `kind` with this number and name is kept, which holds 0 if it is new.
 * The pointer is good until the next call. */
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

/* Returns the id that a definition is about to get: a new one, unless it is a revision. */
static uint32_t coming_id(const struct tp_loader *loader, enum tp_kind kind,
                          const struct tp_json_row *row)
{
    uint32_t revised = tp_loaded_id(loader, kind, row->object, "id");

    return revised != 0 ? revised : loader->out->tables[kind].defined + 1;
}

/* Returns where the id of a thread's row is kept. Each name of a thread has a row of its own. */
static uint32_t *thread_row(struct tp_loader *loader, uint64_t pid, uint64_t tid, const char *name)
{
    uint32_t track = tp_thread_track(&loader->threads, (int32_t)pid, (int32_t)tid);

    if (name[0] != '\0')
        track = tp_named_track(&loader->threads, track, name);
    return &tp_track_at(&loader->threads, track)->row;
}

/* Later rows that give only a tid refer to the thread that this `thread` row defines. */
static bool note_thread(struct tp_loader *loader, struct tp_json_row *row, struct tp_error *err)
{
    uint64_t tid = 0;

    if (!tp_json_number(row->object, "tid", &tid, err))
        return false;
    *thread_row(loader, 0, tid, "") = coming_id(loader, TP_KIND_THREAD, row);
    return true;
}

static bool resolve_thread(struct tp_loader *loader, struct tp_json_row *row,
                           const struct tp_traits *columns, struct tp_error *err)
{
    const struct tp_json *given = tp_json_get(row->object, "thread_id");
    bool has_no_thread = tp_json_is(given, TP_JSON_INTEGER) && given->integer == 0;
    uint32_t id = tp_loaded_id(loader, TP_KIND_THREAD, row->object, "thread_id");
    const char *name = tp_json_text(row->object, "thread");
    uint64_t pid = 0;
    uint64_t tid = 0;

    if (!tp_json_number(row->object, "pid", &pid, err) ||
        !tp_json_number(row->object, "tid", &tid, err))
        return false;
    if (id == 0 && !has_no_thread && (tp_json_has(row, "tid") || name[0] != '\0')) {
        bool tid_is_enough = tid != 0 && name[0] == '\0';
        uint32_t *known = thread_row(loader, tid_is_enough ? 0 : pid, tid, name);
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
        tp_preset(row, (size_t)columns->thread_id, id);
    tp_json_remove(row->object, "thread");
    if (columns->tid == TP_ABSENT) {
        tp_json_remove(row->object, "pid");
        tp_json_remove(row->object, "tid");
    }
    return true;
}

/* Later rows find the event that this row defines by its name, or as the first of its type. */
static bool note_event(struct tp_loader *loader, struct tp_json_row *row)
{
    bool is_calls = strcasecmp(tp_json_text(row->object, "type"), "calls") == 0;
    enum tp_event_type type = is_calls ? TP_EVENT_CALLS : TP_EVENT_SAMPLES;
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
            .has_weight = is_calls || tp_json_has(row, "weight"),
            .has_cpu = is_calls && (tp_json_has(row, "cpu_ts") || tp_json_has(row, "cpu_self")),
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
    tp_json_remove(row->object, "event");
    return id;
}

static void resolve_method(struct tp_loader *loader, struct tp_json_row *row, size_t column)
{
    const char *full_name = tp_json_text(row->object, "method");

    tp_json_remove(row->object, "method");
    if (full_name[0] == '\0' || tp_loaded_id(loader, TP_KIND_METHOD, row->object, "method_id") != 0)
        return;

    uint32_t *known = named_id(loader, TP_KIND_METHOD, 0, full_name);

    if (*known == 0) {
        const char *dot = strrchr(full_name + 1, '.');
        char *class = tp_format("%.*s", dot != NULL ? (int)(dot - full_name) : 0, full_name);

        *known = tp_define_method(
            loader->out,
            &(struct tp_method){.class = class, .name = dot != NULL ? dot + 1 : full_name});
        free(class);
    }
    tp_preset(row, column, *known);
}

uint32_t tp_frame_named(struct tp_loader *loader, const char *name)
{
    return tp_intern_frame(loader->out, &(struct tp_frame){.name = name, .type = TP_FRAME_OTHER});
}

static bool resolve_stack(struct tp_loader *loader, struct tp_json_row *row, size_t column,
                          struct tp_error *err)
{
    const struct tp_json *stack = tp_json_get(row->object, "stack");
    uint32_t callsite = 0;

    if (stack != NULL && tp_loaded_id(loader, TP_KIND_CALLSITE, row->object, "callsite") == 0) {
        if (!tp_json_is(stack, TP_JSON_ARRAY))
            return tp_fail(err, "stack is not a list");
        if (tp_json_length(stack) > TP_MAX_STACK_DEPTH)
            return tp_fail(err, TP_DEEP_STACK_TEXT);
        for (size_t i = 0; i < tp_json_length(stack); i++) {
            const char *name = tp_json_string(&stack->items[i]);

            if (name == NULL)
                return tp_fail(err, "stack is not a list of strings");

            struct tp_callsite below = {.parent = callsite, .frame = tp_frame_named(loader, name)};

            callsite = tp_intern_callsite(loader->out, &below);
        }
        tp_preset(row, column, callsite);
    }
    tp_json_remove(row->object, "stack");
    return true;
}

static bool load_event(struct tp_loader *loader, enum tp_kind kind, struct tp_json_row *row,
                       struct tp_error *err)
{
    const struct tp_traits *columns = &tp_traits[kind];
    bool is_call = kind == TP_KIND_CALL || kind == TP_KIND_SLICE;

    if (kind == TP_KIND_CALL && (!tp_json_has(row, "action") || !tp_json_has(row, "ts")))
        return tp_fail(err, "a call needs a ts and an action");
    if (columns->event_id != TP_ABSENT)
        tp_preset(row, (size_t)columns->event_id,
                  resolve_event(loader, row, is_call ? TP_EVENT_CALLS : TP_EVENT_SAMPLES));
    else if (is_call)
        resolve_event(loader, row, TP_EVENT_CALLS);
    if (columns->method_id != TP_ABSENT)
        resolve_method(loader, row, (size_t)columns->method_id);
    if (columns->weight != TP_ABSENT && columns->ts != TP_ABSENT && !tp_json_has(row, "weight"))
        tp_preset(row, (size_t)columns->weight, 1); /* a row with a time is one sample */
    if (columns->cpu != TP_ABSENT && !tp_json_has(row, "cpu"))
        tp_preset(row, (size_t)columns->cpu, (uint64_t)-1);
    if (columns->thread_id != TP_ABSENT && !resolve_thread(loader, row, columns, err))
        return false;
    if (kind != TP_KIND_SLICE)
        return columns->callsite == TP_ABSENT ||
               resolve_stack(loader, row, (size_t)columns->callsite, err);
    if (tp_json_has(row, "name") &&
        tp_loaded_id(loader, TP_KIND_CALLSITE, row->object, "callsite") == 0)
        return tp_keep_loose_slice(loader, row, err);
    tp_json_remove(row->object, "name");
    return true;
}

static bool preset_from_view(struct tp_loader *loader, const struct tp_view *view,
                             enum tp_kind kind, struct tp_json_row *row, struct tp_error *err);

/* Makes the definition that a view's keys spell out. *id stays 0 if they say nothing about it, but
 * a `cpu` of 0 does say something. */
static bool define_from_view(struct tp_loader *loader, const struct tp_view *view,
                             enum tp_kind kind, struct tp_json *object, uint64_t *id,
                             struct tp_error *err)
{
    static const uint64_t zeros[TP_MAX_COLUMNS];
    struct tp_json_row definition = {.object = object};

    if (!preset_from_view(loader, view, kind, &definition, err))
        return false;
    if (memcmp(definition.presets, zeros, sizeof zeros) == 0 && tp_traits[kind].cpu == TP_ABSENT)
        return true;

    struct tp_new_row added = tp_add_row(loader->out, kind);

    for (size_t column = 0; column < tp_schemas[kind].column_count; column++)
        tp_set_number(added, column, definition.presets[column]);
    *id = tp_intern_last_row(loader->out, kind);
    return true;
}

/* Presets the columns of `kind` that a view has keys for. */
static bool preset_from_view(struct tp_loader *loader, const struct tp_view *view,
                             enum tp_kind kind, struct tp_json_row *row, struct tp_error *err)
{
    for (const struct tp_view_key *key = view->keys; key < view->keys + view->key_count; key++) {
        if (key->kind != kind || row->is_preset[key->column])
            continue;

        const struct tp_column_type *type = tp_type_of_key(key);
        const struct tp_json *json = tp_json_get(row->object, key->name);
        uint64_t value = tp_traits[kind].cpu == (int)key->column ? UINT64_MAX : 0;

        if (json == NULL && key->is_required)
            return tp_fail(err, "a %s needs the key \"%s\"", view->name, key->name);
        if (type->base == TP_TYPE_REF) {
            value = tp_loaded_id(loader, type->target, row->object, key->name);
            if (value == 0 &&
                !define_from_view(loader, view, type->target, row->object, &value, err))
                return false;
        } else if (type->base == TP_TYPE_STRING) {
            const char *text = tp_json_text(row->object, key->name);

            value = text[0] != '\0' ? tp_intern(&loader->out->strings, text, strlen(text)) : 0;
        } else if (json != NULL && !tp_json_cell(loader, type, json, &value, err)) {
            return false;
        }
        tp_preset(row, key->column, value + (uint64_t)key->addend);
    }
    return true;
}

static bool load_view(struct tp_loader *loader, const struct tp_view *view, enum tp_kind kind,
                      struct tp_json_row *row, struct tp_error *err)
{
    if (!preset_from_view(loader, view, kind, row, err))
        return false;
    if (view->list != TP_ABSENT) /* an item has no columns of its own for other keys to go in */
        row->object->count = 0;
    for (size_t i = 0; i < view->key_count; i++)
        tp_json_remove(row->object, view->keys[i].name);
    return true;
}

enum key_role { AMOUNT, NAME, OTHER };

/* If one of these keys were misspelt and so ignored, the profile would be silently wrong. */
static const struct {
    const char *key;
    enum key_role role;
} vital_keys[] = {
    {"weight", AMOUNT},   {"count", AMOUNT}, {"cpu_time", AMOUNT}, {"ts", AMOUNT},
    {"dur", AMOUNT},      {"self", AMOUNT},  {"cpu_ts", AMOUNT},   {"cpu_dur", AMOUNT},
    {"cpu_self", AMOUNT}, {"thread", NAME},  {"event", NAME},      {"method", NAME},
    {"name", NAME},       {"stack", OTHER},  {"depth", OTHER},     {"tid", OTHER},
    {"pid", OTHER},
};

static bool is_mistyped(const char *typed, const char *key)
{
    const char *start = typed + strspn(typed, " ");
    size_t size = strlen(key);

    return strncasecmp(start, key, size) == 0 && start[size + strspn(start + size, " ")] == '\0' &&
           !tp_equal(typed, key);
}

/* jq writes null for a key that its input lacks. For an amount that is an error, since it would
 * read as 0. Any other null key is dropped. */
static bool check_keys(struct tp_json *object, struct tp_error *err)
{
    uint32_t kept = 0;

    for (size_t member = 0; member < object->count; member++) {
        const struct tp_json *value = &object->items[member];
        const char *typed = value->key;

        for (size_t i = 0; i < TP_COUNT_OF(vital_keys); i++) {
            const char *key = vital_keys[i].key;

            if (*typed != ' ' && tolower((unsigned char)*typed) != *key)
                continue;
            if (is_mistyped(typed, key))
                return tp_fail(err, "the key \"%s\" must be spelt \"%s\"", typed, key);
            if (!tp_equal(typed, key))
                continue;
            if (vital_keys[i].role == AMOUNT &&
                (tp_json_is(value, TP_JSON_NULL) || tp_json_is(value, TP_JSON_BOOL)))
                return tp_fail(err, "%s is %s, not a whole number", key,
                               tp_json_is(value, TP_JSON_NULL) ? "null" : "a boolean");
            if (vital_keys[i].role == NAME && !tp_json_is(value, TP_JSON_NULL) &&
                !tp_json_is(value, TP_JSON_STRING))
                return tp_fail(err, "%s is not a string", key);
        }
        if (!tp_json_is(value, TP_JSON_NULL) || tp_equal(typed, "stack"))
            object->items[kept++] = *value;
    }
    object->count = kept;
    return true;
}

bool tp_apply_load_view(struct tp_loader *loader, const char **kind, struct tp_json_row *row,
                        struct tp_error *err)
{
    enum tp_kind built_in = tp_kind_named(*kind);
    const struct tp_view *view = tp_views[built_in].added;

    if (built_in == TP_KIND_THREAD)
        return check_keys(row->object, err) && note_thread(loader, row, err);
    if (built_in == TP_KIND_EVENT)
        return check_keys(row->object, err) && note_event(loader, row);
    for (enum tp_kind owner = 0; owner < TP_KIND_COUNT && built_in == TP_KIND_UNKNOWN; owner++) {
        if (tp_views[owner].items != NULL && tp_equal(tp_views[owner].items->name, *kind)) {
            built_in = owner;
            view = tp_views[owner].items;
            *kind = tp_schemas[owner].name;
        }
    }

    const struct tp_traits *columns = &tp_traits[built_in];
    bool has_names = columns->thread_id != TP_ABSENT || columns->event_id != TP_ABSENT ||
                     columns->callsite != TP_ABSENT;

    if (has_names && tp_schemas[built_in].role == TP_ROLE_EVENT &&
        !(check_keys(row->object, err) && load_event(loader, built_in, row, err)))
        return false;
    return view == NULL || load_view(loader, view, built_in, row, err);
}
