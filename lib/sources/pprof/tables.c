#include "sources/pprof/tables.h"

#include <inttypes.h>

#include "base/limits.h"
#include "base/platform.h"

/* The fields of a Profile that can be many. */
enum { MAPPING_FIELD = 3, LOCATION_FIELD = 4, FUNCTION_FIELD = 5, STRING_FIELD = 6 };

/* With this many locations or functions, the tables will need enough memory for huge pages to
 * pay. */
enum { LARGE_TABLE = 4096 };

const struct tp_cause tp_pprof_malformed = {
    .name = "pprof_malformed_message",
    .severity = TP_WARNING,
    .message = "{#field} of the profile {was|were} skipped: {it is|they are} malformed, or past "
               "the limit on memory for one field.",
};

const struct tp_cause tp_pprof_dangling_id = {
    .name = "pprof_dangling_id",
    .severity = TP_WARNING,
    .message = "{#reference} {is|are} to a location, function or string that the profile does "
               "not have.",
};

/* Mappings, locations and functions all have their id as their first field. */
static uint64_t id_of(const ProtobufCMessage *message)
{
    uint64_t id;

    memcpy(&id, (const char *)message + message->descriptor->fields[0].offset, sizeof id);
    return id;
}

const char *tp_pprof_string(const struct tp_pprof_tables *tables, int64_t index)
{
    if ((uint64_t)index < tables->strings.count)
        return tables->strings.items[index];
    tp_lose(tables->losses, &tp_pprof_dangling_id, index != 0);
    return "";
}

static void keep_location(struct tp_pprof_tables *tables, const Pprof__Location *location)
{
    TP_PUSH(&tables->locations,
            (struct tp_pprof_location){.mapping_id = location->mapping_id,
                                       .address = location->address,
                                       .first_line = (uint32_t)tables->lines.count,
                                       .line_count = (uint32_t)location->n_line});
    for (size_t i = 0; i < location->n_line; i++)
        TP_PUSH(&tables->lines,
                (struct tp_pprof_line){location->line[i]->function_id, location->line[i]->line});
}

static void keep_entry(struct tp_pprof_tables *tables, const ProtobufCMessage *message)
{
    if (message->descriptor == &pprof__location__descriptor) {
        keep_location(tables, (const Pprof__Location *)message);
    } else if (message->descriptor == &pprof__function__descriptor) {
        const Pprof__Function *function = (const Pprof__Function *)message;

        TP_PUSH(&tables->functions,
                (struct tp_pprof_function){function->name, function->system_name,
                                           function->filename, function->start_line});
    } else {
        TP_PUSH(&tables->mappings, *(const Pprof__Mapping *)message);
    }
}

static bool add_entry(struct tp_pprof_tables *tables, struct tp_pprof_ids *ids,
                      const ProtobufCMessageDescriptor *descriptor, struct tp_cursor bytes,
                      struct tp_error *err)
{
    tp_arena_reset(&tables->scratch);

    const ProtobufCMessage *message = tp_proto_unpack(descriptor, bytes, &tables->scratch);
    uint64_t id = message != NULL ? id_of(message) : 0;

    if (id == 0) {
        tp_lose(tables->losses, &tp_pprof_malformed, 1);
        return true;
    }
    if (tp_pprof_position(ids, id) != 0)
        return tp_fail(err,
                       "%s %" PRIu64 " is defined twice; if profiles were joined with cat, give "
                       "them as separate files",
                       descriptor->short_name, id);
    keep_entry(tables, message);
    if (++ids->count == LARGE_TABLE)
        tp_prefer_huge_pages(64 * TP_MIB);
    if (id == ids->count && ids->others.count == 0)
        ids->in_order++;
    else
        tp_map_set(&ids->others, id, ids->count);
    return true;
}

static bool add_field(struct tp_pprof_tables *tables, const struct tp_proto_field *field,
                      struct tp_cursor whole, struct tp_buffer *others, struct tp_error *err)
{
    switch (field->number) {
    case TP_PPROF_SAMPLE_FIELD:
        return true;
    case MAPPING_FIELD:
        return add_entry(tables, &tables->mapping_ids, &pprof__mapping__descriptor, field->bytes,
                         err);
    case LOCATION_FIELD:
        return add_entry(tables, &tables->location_ids, &pprof__location__descriptor, field->bytes,
                         err);
    case FUNCTION_FIELD:
        return add_entry(tables, &tables->function_ids, &pprof__function__descriptor, field->bytes,
                         err);
    case STRING_FIELD:
        TP_PUSH(&tables->strings,
                tp_arena_copy(&tables->arena, field->bytes.next, field->bytes.left));
        return true;
    default:
        /* Any one field of a Profile is itself a Profile, so it can be checked alone. */
        tp_arena_reset(&tables->scratch);
        if (tp_proto_unpack(&pprof__profile__descriptor, whole, &tables->scratch) != NULL)
            tp_append(others, whole.next, whole.left);
        else
            tp_lose(tables->losses, &tp_pprof_malformed, 1);
        return true;
    }
}

bool tp_pprof_next_field(struct tp_source *file, struct tp_proto_field *field,
                         struct tp_cursor *whole)
{
    struct tp_cursor head = tp_source_peek(file, (size_t)2 * TP_LEB_MAX_BYTES);
    size_t buffered = head.left;

    if (!tp_proto_field_head(&head, field))
        return false;

    size_t head_size = buffered - head.left;
    uint64_t length = field->wire_type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED ? field->value : 0;

    if (length > TP_MAX_PPROF_FIELD_BYTES)
        return false;
    *whole = tp_source_take(file, head_size + length);
    if (whole->overrun)
        return false;
    field->bytes = tp_cursor_over(whole->next + head_size, length);
    return true;
}

bool tp_pprof_read_tables(struct tp_pprof_tables *tables, struct tp_source *file,
                          struct tp_error *err)
{
    struct tp_proto_field field;
    struct tp_cursor whole;
    struct tp_buffer others = {0};
    bool ok = true;

    for (; ok && tp_pprof_next_field(file, &field, &whole); tables->field_count++)
        ok = add_field(tables, &field, whole, &others, err);
    tables->profile = tp_proto_unpack(&pprof__profile__descriptor,
                                      tp_cursor_over(others.bytes, others.size), &tables->arena);
    tp_buffer_deinit(&others);
    if (!ok) {
        tp_error_at(err, tp_source_offset(file) - whole.left);
        return false;
    }
    if (tables->profile == NULL)
        return tp_fail(err, "the profile's sample types and comments are past the limit on memory");
    if (!tp_source_at_end(file))
        tp_lose_because(tables->losses, &tp_cut_input, 1,
                        "the field at byte %" PRIu64 " is incomplete, or over the limit of %zu MiB",
                        tp_source_offset(file), TP_MAX_PPROF_FIELD_BYTES / TP_MIB);
    return true;
}

void tp_pprof_tables_deinit(struct tp_pprof_tables *tables)
{
    tp_map_deinit(&tables->mapping_ids.others);
    tp_map_deinit(&tables->location_ids.others);
    tp_map_deinit(&tables->function_ids.others);
    free(tables->mappings.items);
    free(tables->locations.items);
    free(tables->functions.items);
    free(tables->lines.items);
    free(tables->strings.items);
    tp_arena_deinit(&tables->arena);
    tp_arena_deinit(&tables->scratch);
}
