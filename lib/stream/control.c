#include "stream/control.h"

#include <inttypes.h>

#include "stream/warning.h"

static void pack_text_field(msgpack_packer *packer, const char *key, const char *text)
{
    tp_pack_text(packer, key);
    tp_pack_text(packer, text);
}

static const char *text_field(msgpack_object map, const char *key, struct tp_arena *arena)
{
    return tp_object_text(tp_object_field(map, key), arena);
}

void tp_pack_header(msgpack_packer *packer, const struct tp_header *header)
{
    msgpack_pack_map(packer, 7);
    tp_pack_text(packer, "version");
    msgpack_pack_array(packer, 2);
    msgpack_pack_int(packer, TP_FORMAT_MAJOR);
    msgpack_pack_int(packer, TP_FORMAT_MINOR);
    pack_text_field(packer, "source", header->source);
    pack_text_field(packer, "input", header->input);
    pack_text_field(packer, "clock", header->clock);
    tp_pack_text(packer, "origin");
    msgpack_pack_int64(packer, header->origin);
    pack_text_field(packer, "order", tp_order_names[header->order]);
    tp_pack_text(packer, "labels");
    msgpack_pack_array(packer, header->labels.count);
    for (size_t i = 0; i < header->labels.count; i++)
        tp_pack_text(packer, header->labels.items[i]);
}

bool tp_check_version(uint64_t major, uint64_t minor, struct tp_error *err)
{
    if (major > TP_FORMAT_MAJOR)
        return tp_fail(err,
                       "the stream has format version %" PRIu64 ".%" PRIu64
                       " and this release reads up to version %d; use a newer tracepipe",
                       major, minor, TP_FORMAT_MAJOR);
    return true;
}

bool tp_unpack_header(msgpack_object body, struct tp_header *header, struct tp_arena *arena,
                      struct tp_error *err)
{
    msgpack_object_array version = tp_object_items(tp_object_field(body, "version"));
    msgpack_object_array labels = tp_object_items(tp_object_field(body, "labels"));
    const char **label_texts = tp_arena_alloc(arena, labels.size * sizeof *label_texts);

    for (uint32_t i = 0; i < labels.size; i++)
        label_texts[i] = tp_object_text(labels.ptr[i], arena);
    *header = (struct tp_header){
        .source = text_field(body, "source", arena),
        .input = text_field(body, "input", arena),
        .clock = text_field(body, "clock", arena),
        .origin = (int64_t)tp_object_number(tp_object_field(body, "origin")),
        .order = tp_order_named(text_field(body, "order", arena)),
        .labels = {label_texts, labels.size},
    };
    if (version.size < 2)
        return tp_fail(err, "the header has no format version");
    return tp_check_version(tp_object_number(version.ptr[0]), tp_object_number(version.ptr[1]),
                            err);
}

void tp_pack_schema(msgpack_packer *packer, const struct tp_schema *schema)
{
    msgpack_pack_map(packer, 2);
    pack_text_field(packer, "kind", schema->name);
    tp_pack_text(packer, "columns");
    msgpack_pack_map(packer, schema->column_count);
    for (size_t i = 0; i < schema->column_count; i++)
        pack_text_field(packer, schema->columns[i].name, schema->columns[i].notation);
}

bool tp_unpack_columns(msgpack_object body, struct tp_schema *schema, struct tp_arena *arena,
                       struct tp_error *err)
{
    msgpack_object columns = tp_object_field(body, "columns");

    if (columns.type != MSGPACK_OBJECT_MAP)
        return tp_fail(err, "the schema of %s has no map of columns", schema->name);
    for (uint32_t i = 0; i < columns.via.map.size; i++) {
        const msgpack_object_kv *column = &columns.via.map.ptr[i];

        if (!tp_schema_declare(schema, arena, tp_object_text(column->key, arena),
                               tp_object_text(column->val, arena), err))
            return false;
    }
    return true;
}

static void pack_counter(msgpack_packer *packer, const struct tp_loss_counter *counter)
{
    char *message = tp_warning_message(counter);

    msgpack_pack_map(packer, 9);
    pack_text_field(packer, "stage", counter->stage);
    pack_text_field(packer, "name", counter->cause.name);
    pack_text_field(packer, "severity", counter->cause.severity == TP_NOTE ? "note" : "warning");
    pack_text_field(packer, "message", message);
    pack_text_field(packer, "template", counter->cause.message);
    pack_text_field(packer, "detail", counter->detail);
    tp_pack_text(packer, "count");
    msgpack_pack_uint64(packer, counter->count);
    tp_pack_text(packer, "total");
    msgpack_pack_uint64(packer, counter->total);
    tp_pack_text(packer, "uncounted");
    if (counter->cause.uncounted)
        msgpack_pack_true(packer);
    else
        msgpack_pack_false(packer);
    free(message);
}

static void unpack_counter(msgpack_object map, struct tp_loss_counters *counters)
{
    struct tp_arena *arena = &counters->arena;
    bool is_note = tp_object_is(tp_object_field(map, "severity"), "note");
    const char *template = text_field(map, "template", arena);
    struct tp_loss_counter counter = {
        .stage = text_field(map, "stage", arena),
        .cause.name = text_field(map, "name", arena),
        .cause.severity = is_note ? TP_NOTE : TP_WARNING,
        .cause.message = template[0] != '\0' ? template : text_field(map, "message", arena),
        .cause.uncounted = tp_object_number(tp_object_field(map, "uncounted")) != 0,
        .detail = text_field(map, "detail", arena),
        .count = tp_object_number(tp_object_field(map, "count")),
        .total = tp_object_number(tp_object_field(map, "total")),
    };

    tp_loss_counters_add(counters, &counter);
}

void tp_pack_end(msgpack_packer *packer, const struct tp_loss_counters *counters,
                 const char *failure)
{
    size_t count = counters != NULL ? counters->list.count : 0;

    msgpack_pack_map(packer, 3);
    pack_text_field(packer, "status", failure == NULL ? "ok" : "failed");
    pack_text_field(packer, "error", failure);
    tp_pack_text(packer, "losses");
    msgpack_pack_array(packer, count);
    for (size_t i = 0; i < count; i++)
        pack_counter(packer, &counters->list.items[i]);
}

const char *tp_unpack_end(msgpack_object body, struct tp_loss_counters *counters)
{
    msgpack_object_array losses = tp_object_items(tp_object_field(body, "losses"));

    if (losses.size > TP_MAX_LOSS_COUNTERS)
        return "its end record is over the limit of 4096 loss counters";
    for (uint32_t i = 0; i < losses.size; i++)
        unpack_counter(losses.ptr[i], counters);
    if (tp_object_is(tp_object_field(body, "status"), "ok"))
        return NULL;
    return text_field(body, "error", &counters->arena);
}
