#include "sources/pprof/tables.h"

#include <inttypes.h>

#include "base/limits.h"
#include "base/platform.h"

/* The fields of a Profile that can be many. */
enum { MAPPING_FIELD = 3, LOCATION_FIELD = 4, FUNCTION_FIELD = 5, STRING_FIELD = 6 };

/* A profile with this many locations or functions will fill some MiB with them and its stacks. */
enum { LARGE_TABLE = 4096 };

const struct tp_cause tp_pprof_malformed = {
    .name = "pprof_malformed_message",
    .severity = TP_WARNING,
    .message = "{#message} in the profile {was|were} skipped: {it is|they are} malformed, or past "
               "the limit on memory for one message.",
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

/* Any one field of a Profile is itself a Profile. */
static void add_rare_field(struct tp_pprof_tables *tables, struct tp_cursor field)
{
    const Pprof__Profile *part =
        tp_proto_unpack(&pprof__profile__descriptor, field, &tables->arena);
    Pprof__Profile *scalars = &tables->scalars;

    if (part == NULL) {
        tp_lose(tables->losses, &tp_pprof_malformed, 1);
        return;
    }
    for (size_t i = 0; i < part->n_sample_type; i++)
        TP_PUSH(&tables->sample_types, part->sample_type[i]);
    for (size_t i = 0; i < part->n_comment; i++)
        TP_PUSH(&tables->comments, part->comment[i]);
    if (part->has_time_nanos)
        scalars->time_nanos = part->time_nanos;
    if (part->has_duration_nanos)
        scalars->duration_nanos = part->duration_nanos;
    if (part->period_type != NULL)
        scalars->period_type = part->period_type;
    if (part->has_period)
        scalars->period = part->period;
    if (part->has_drop_frames)
        scalars->drop_frames = part->drop_frames;
    if (part->has_keep_frames)
        scalars->keep_frames = part->keep_frames;
    if (part->has_default_sample_type)
        scalars->default_sample_type = part->default_sample_type;
}

static bool add_field(struct tp_pprof_tables *tables, const struct tp_proto_field *field,
                      struct tp_cursor whole, struct tp_error *err)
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
        add_rare_field(tables, whole);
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

    while (tp_pprof_next_field(file, &field, &whole)) {
        if (!add_field(tables, &field, whole, err)) {
            tp_error_at(err, tp_source_offset(file) - whole.left);
            return false;
        }
    }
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
    free(tables->sample_types.items);
    free(tables->comments.items);
    tp_arena_deinit(&tables->arena);
    tp_arena_deinit(&tables->scratch);
}
