#include "sources/pprof/tables.h"

#include <inttypes.h>

#include "base/limits.h"
#include "base/platform.h"

/* The fields of a Profile that can be many. */
enum { MAPPING_FIELD = 3, LOCATION_FIELD = 4, FUNCTION_FIELD = 5, STRING_FIELD = 6 };

/* Mappings, locations and functions have their id in this field. */
enum { ID = 1 };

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

const char *tp_pprof_string(const struct tp_pprof_tables *tables, int64_t index)
{
    if ((uint64_t)index < tables->strings.count)
        return tables->strings.items[index];
    tp_lose(tables->losses, &tp_pprof_dangling_id, index != 0);
    return "";
}

/* Reads the fields up to `last`, by their numbers. Returns false if the message is malformed. */
static inline bool read_numbers(struct tp_cursor message, uint32_t last, int64_t *numbers)
{
    for (struct tp_proto_field field; tp_proto_next_field(&message, &field);) {
        if (field.number > last)
            continue;
        if (field.wire_type != PROTOBUF_C_WIRE_TYPE_VARINT)
            return false;
        numbers[field.number] = (int64_t)field.value;
    }
    return !message.overrun;
}

/* Each of these three keeps an entry and returns its id, or returns 0 if it is malformed. */

static uint64_t keep_mapping(struct tp_pprof_tables *tables, struct tp_cursor message)
{
    enum { START = 2, LIMIT, OFFSET, FILE_NAME, BUILD_ID };
    int64_t numbers[BUILD_ID + 1] = {0};

    if (!read_numbers(message, BUILD_ID, numbers) || numbers[ID] == 0)
        return 0;
    TP_PUSH(&tables->mappings,
            (struct tp_pprof_mapping){numbers[START], numbers[LIMIT], numbers[OFFSET],
                                      numbers[FILE_NAME], numbers[BUILD_ID]});
    return numbers[ID];
}

static uint64_t keep_function(struct tp_pprof_tables *tables, struct tp_cursor message)
{
    enum { NAME = 2, SYSTEM_NAME, FILE_NAME, START_LINE };
    int64_t numbers[START_LINE + 1] = {0};

    if (!read_numbers(message, START_LINE, numbers) || numbers[ID] == 0)
        return 0;
    TP_PUSH(&tables->functions,
            (struct tp_pprof_function){numbers[NAME], numbers[SYSTEM_NAME], numbers[FILE_NAME],
                                       numbers[START_LINE]});
    return numbers[ID];
}

static uint64_t keep_location(struct tp_pprof_tables *tables, struct tp_cursor message)
{
    enum { MAPPING_ID = 2, ADDRESS, LINES };
    enum { FUNCTION_ID = 1, LINE };
    int64_t numbers[ADDRESS + 1] = {0};
    size_t first_line = tables->lines.count;

    if (!read_numbers(message, ADDRESS, numbers) || numbers[ID] == 0)
        return 0;
    for (struct tp_proto_field field; tp_proto_next_field(&message, &field);) {
        int64_t line[LINE + 1] = {0};

        if (field.number != LINES)
            continue;
        if (field.wire_type != PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED ||
            !read_numbers(field.bytes, LINE, line) ||
            tables->lines.count - first_line == TP_MAX_STACK_DEPTH)
            return 0;
        TP_PUSH(&tables->lines, (struct tp_pprof_line){line[FUNCTION_ID], line[LINE]});
    }
    TP_PUSH(&tables->locations,
            (struct tp_pprof_location){numbers[MAPPING_ID], numbers[ADDRESS], first_line,
                                       tables->lines.count - first_line});
    return numbers[ID];
}

static bool add_id(struct tp_pprof_tables *tables, struct tp_pprof_ids *ids, const char *table,
                   uint64_t id, struct tp_error *err)
{
    if (id == 0) {
        tp_lose(tables->losses, &tp_pprof_malformed, 1);
        return true;
    }
    if (tp_pprof_position(ids, id) != 0)
        return tp_fail(err,
                       "%s %" PRIu64 " is defined twice; if profiles were joined with cat, give "
                       "them as separate files",
                       table, id);
    if (++ids->count == LARGE_TABLE)
        tp_prefer_huge_pages(64 * TP_MIB);
    if (id == ids->count && ids->others.count == 0)
        ids->in_order++;
    else
        tp_map_set(&ids->others, id, ids->count);
    return true;
}

static bool add_field(struct tp_pprof_tables *tables, const struct tp_proto_field *field,
                      struct tp_bytes whole, struct tp_buffer *others, struct tp_error *err)
{
    switch (field->number) {
    case TP_PPROF_SAMPLE_FIELD:
        return true;
    case MAPPING_FIELD:
        return add_id(tables, &tables->mapping_ids, "Mapping", keep_mapping(tables, field->bytes),
                      err);
    case LOCATION_FIELD:
        return add_id(tables, &tables->location_ids, "Location",
                      keep_location(tables, field->bytes), err);
    case FUNCTION_FIELD:
        return add_id(tables, &tables->function_ids, "Function",
                      keep_function(tables, field->bytes), err);
    case STRING_FIELD:
        TP_PUSH(&tables->strings,
                tp_arena_copy(&tables->arena, field->bytes.next, field->bytes.left));
        return true;
    default:
        /* Any one field of a Profile is itself a Profile, so it can be checked alone. */
        tp_arena_reset(&tables->scratch);
        if (tp_proto_unpack(&pprof__profile__descriptor, tp_cursor_over(whole.items, whole.count),
                            &tables->scratch) != NULL)
            tp_append(others, whole.items, whole.count);
        else
            tp_lose(tables->losses, &tp_pprof_malformed, 1);
        return true;
    }
}

bool tp_pprof_next_field(struct tp_source *file, struct tp_proto_field *field,
                         struct tp_bytes *whole)
{
    struct tp_cursor head = tp_source_peek(file, (size_t)2 * TP_LEB_MAX_BYTES);
    size_t buffered = head.left;

    if (!tp_proto_field_head(&head, field))
        return false;

    size_t head_size = buffered - head.left;
    uint64_t length = field->wire_type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED ? field->value : 0;

    if (length > TP_MAX_PPROF_FIELD_BYTES)
        return false;

    struct tp_cursor taken = tp_source_take(file, head_size + length);

    if (taken.overrun)
        return false;
    *whole = (struct tp_bytes){taken.next, taken.left};
    field->bytes.next = taken.next + head_size;
    field->bytes.left = length;
    return true;
}

bool tp_pprof_read_tables(struct tp_pprof_tables *tables, struct tp_source *file,
                          struct tp_error *err)
{
    struct tp_proto_field field;
    struct tp_bytes whole;
    struct tp_buffer others = {0};
    bool ok = true;

    for (; ok && tp_pprof_next_field(file, &field, &whole); tables->field_count++)
        ok = add_field(tables, &field, whole, &others, err);
    tables->profile = tp_proto_unpack(&pprof__profile__descriptor,
                                      tp_cursor_over(others.bytes, others.size), &tables->arena);
    tp_buffer_deinit(&others);
    if (!ok) {
        tp_error_at(err, tp_source_offset(file) - whole.count);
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
