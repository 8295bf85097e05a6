/* The etm tables. */
#include "sinks/sqlite/input.h"

enum { CAN_COUNT_CYCLES = 1, HAS_TIMESTAMPS = 2 }; /* etm_v4_configuration.bool_flags */

static void add_ranges(struct tp_sql_input *input, const struct tp_etm_element *element)
{
    struct tp_sql_value *gap = &input->chunk_gaps.items[element->chunk];
    struct tp_sql_value chunk = tp_sql_reference(input, TP_KIND_ETM_CHUNK, element->chunk);
    struct tp_sql_value utid = tp_sql_utid(input, element->thread_id);

    for (size_t i = 0; i < element->blocks.count; i++) {
        const struct tp_etm_block *block =
            tp_etm_block_of(input->stream, (uint32_t)element->blocks.items[i]);
        struct tp_sql_value branch =
            tp_sql_enum(TP_KIND_ETM_BLOCK, TP_COLUMN_ETM_BLOCK_BRANCH, block->branch);

        TP_INSERT(input->database,
                  "etm_range (input_id, chunk_id, utid, mapping_id, start_address, end_address,"
                  " rel_pc, instructions, isa, branch, taken, gap_before)",
                  input->id, chunk, utid, tp_sql_reference(input, TP_KIND_MAPPING, block->mapping),
                  tp_sql_integer(block->start), tp_sql_integer(block->end),
                  tp_sql_integer(block->rel_pc), tp_sql_integer(block->instructions),
                  tp_sql_enum(TP_KIND_ETM_BLOCK, TP_COLUMN_ETM_BLOCK_ISA, block->isa),
                  tp_sql_if(block->branch != 0, branch), tp_sql_integer(block->taken), *gap);
        *gap = (struct tp_sql_value){0};
    }
}

bool tp_sql_add_etm_elements(void *state, const struct tp_batch *batch, struct tp_error *err)
{
    struct tp_sql_input *input = state;

    TP_EXTEND(&input->chunk_gaps, (size_t)input->stream->defined[TP_KIND_ETM_CHUNK] + 1);
    for (size_t row = 0; row < batch->count; row++) {
        struct tp_etm_element element = tp_etm_element_at(batch, row);

        if (element.type == TP_ETM_ELEMENT_RANGES)
            add_ranges(input, &element);
        else if (element.type == TP_ETM_ELEMENT_GAP)
            input->chunk_gaps.items[element.chunk] =
                tp_sql_enum(TP_KIND_ETM_ELEMENT, TP_COLUMN_ETM_ELEMENT_REASON, element.reason);
    }
    return tp_database_ok(input->database, err);
}

/* A set is named by the id of its first member, in a column that the reader has not checked. */
static struct tp_sql_value set_of(const struct tp_sql_input *input, enum tp_kind kind, uint32_t id)
{
    return tp_sql_reference(input, kind, id <= input->stream->defined[kind] ? id : 0);
}

static void add_configuration(struct tp_sql_input *input, const struct tp_etm_configuration *unit)
{
    static const char *const profiles[] = {"CORTEX_A", "CORTEX_R", "CORTEX_M"};
    unsigned flags = (unit->can_count_cycles ? CAN_COUNT_CYCLES : 0) |
                     (unit->has_timestamps ? HAS_TIMESTAMPS : 0);

    input->text.size = 0;
    tp_append_format(&input->text, "V%u", unit->arch_version);
    TP_INSERT(input->database,
              "etm_v4_configuration (id, input_id, set_id, cpu, cs_trace_stream_id, core_profile,"
              " arch_version, major_version, minor_version, max_speculation_depth, bool_flags)",
              tp_sql_reference(input, TP_KIND_ETM_CONFIGURATION, unit->id), input->id,
              set_of(input, TP_KIND_ETM_CONFIGURATION, unit->set_id),
              tp_sql_if(unit->cpu >= 0, tp_sql_integer(unit->cpu)), tp_sql_integer(unit->trace_id),
              tp_sql_text(profiles[unit->profile]), tp_sql_text(tp_buffer_string(&input->text)),
              tp_sql_integer(unit->major_version), tp_sql_integer(unit->minor_version),
              tp_sql_integer(unit->max_speculation_depth), tp_sql_integer(flags));
}

static void add_session(struct tp_sql_input *input, const struct tp_etm_session *session)
{
    TP_INSERT(input->database, "etm_v4_session (id, input_id, configuration_id, start_ts, name)",
              tp_sql_reference(input, TP_KIND_ETM_SESSION, session->id), input->id,
              tp_sql_reference(input, TP_KIND_ETM_CONFIGURATION, session->configuration),
              tp_sql_time_if_known(input, session->start_ts), tp_sql_nonempty(session->name));
}

static void add_chunk(struct tp_sql_input *input, const struct tp_etm_chunk *chunk)
{
    TP_INSERT(input->database, "etm_v4_chunk (id, input_id, session_id, chunk_set_id, size)",
              tp_sql_reference(input, TP_KIND_ETM_CHUNK, chunk->id), input->id,
              tp_sql_reference(input, TP_KIND_ETM_SESSION, chunk->session),
              set_of(input, TP_KIND_ETM_CHUNK, chunk->chunk_set_id), tp_sql_integer(chunk->size));
}

void tp_sql_add_etm_definitions(struct tp_sql_input *input)
{
    const struct tp_stream *stream = input->stream;

    for (uint32_t id = 1; id <= stream->defined[TP_KIND_ETM_CONFIGURATION]; id++)
        add_configuration(input, tp_etm_configuration_of(stream, id));
    for (uint32_t id = 1; id <= stream->defined[TP_KIND_ETM_SESSION]; id++)
        add_session(input, tp_etm_session_of(stream, id));
    for (uint32_t id = 1; id <= stream->defined[TP_KIND_ETM_CHUNK]; id++)
        add_chunk(input, tp_etm_chunk_of(stream, id));
}
