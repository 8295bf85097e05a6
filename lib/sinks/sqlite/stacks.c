/* The stack_profile tables, and jit_frame. */
#include "model/functions.h"
#include "model/names.h"
#include "sinks/sqlite/export.h"

void tp_sql_add_mapping(struct tp_sql_input *input, const struct tp_batch *batch, size_t row)
{
    struct tp_mapping mapping = tp_mapping_at(batch, row);

    TP_INSERT(input->database,
              "stack_profile_mapping (id, input_id, name, build_id, start, \"end\","
              " exact_offset, start_offset, load_bias)",
              tp_sql_reference(input, TP_KIND_MAPPING, mapping.id), input->id,
              tp_sql_text(mapping.name), tp_sql_text(mapping.build_id),
              tp_sql_integer(mapping.start), tp_sql_integer(mapping.end),
              tp_sql_integer(mapping.exact_offset), tp_sql_integer(mapping.start_offset),
              tp_sql_integer(mapping.load_bias));
}

/* Returns the id of the set, which is that of its first row; or NULL if it would add nothing. */
static struct tp_sql_value add_symbols(struct tp_sql_input *input, const struct tp_frame *frame,
                                       const char *name)
{
    uint64_t *last_id = &input->exporter->last_ids[TP_KIND_SYMBOL];
    struct tp_sql_value set = tp_sql_integer(*last_id + 1);

    if (frame->inline_names.count == 0 && frame->file[0] == '\0' && frame->line == 0)
        return (struct tp_sql_value){0};
    for (size_t level = tp_frame_levels(frame); level-- > 0;) {
        struct tp_source_line place = tp_frame_level(frame, name, level);
        uint64_t id = ++*last_id;

        TP_INSERT(input->database,
                  "stack_profile_symbol (id, input_id, symbol_set_id, name, source_file,"
                  " line_number, inlined)",
                  tp_sql_integer(id), input->id, set, tp_sql_text(place.function),
                  tp_sql_nonempty(place.file), tp_sql_nonzero(place.line),
                  tp_sql_integer(level > 0));
    }
    return set;
}

void tp_sql_add_frame(struct tp_sql_input *input, const struct tp_batch *batch, size_t row)
{
    struct tp_frame frame = tp_frame_at(batch, row);
    struct tp_database *database = input->database;

    input->text.size = 0;
    tp_append_frame_name(&input->text, input->stream, &frame);
    if (input->exporter->signatures)
        tp_append_string(&input->text, frame.signature);

    const char *name = tp_buffer_string(&input->text);
    bool is_deobfuscated = frame.type == TP_FRAME_MANAGED && frame.original_name[0] != '\0';
    struct tp_sql_value id = tp_sql_reference(input, TP_KIND_FRAME, frame.id);
    struct tp_sql_value symbols = add_symbols(input, &frame, name);
    struct tp_sql_frame kept = {
        .name = tp_sql_keep(database, &input->arena, tp_sql_text(name)),
        .file = tp_sql_keep(database, &input->arena, tp_sql_nonempty(frame.file)),
        .line = tp_sql_nonzero(frame.line),
        .category = tp_sql_keep(database, &input->arena, tp_sql_nonempty(frame.category)),
    };

    TP_PUSH(&input->frames, kept);
    TP_INSERT(database,
              "stack_profile_frame (id, input_id, name, mapping, rel_pc, symbol_set_id,"
              " deobfuscated_name, type, signature, original_name)",
              id, input->id, kept.name, tp_sql_reference(input, TP_KIND_MAPPING, frame.mapping),
              tp_sql_integer(frame.rel_pc), symbols, tp_sql_if(is_deobfuscated, kept.name),
              tp_sql_enum(TP_KIND_FRAME, TP_COLUMN_FRAME_TYPE, frame.type),
              tp_sql_nonempty(frame.signature), tp_sql_nonempty(frame.original_name));
    if (frame.code != 0)
        TP_INSERT(database, "jit_frame (input_id, jit_code_id, frame_id)", input->id,
                  tp_sql_reference(input, TP_KIND_JIT_CODE, frame.code), id);
}

void tp_sql_add_callsite(struct tp_sql_input *input, const struct tp_batch *batch, size_t row)
{
    struct tp_callsite callsite = tp_callsite_at(batch, row);
    uint32_t depth = input->callsites.items[callsite.parent].frame_count;
    struct tp_sql_value id = tp_sql_reference(input, TP_KIND_CALLSITE, callsite.id);

    TP_PUSH(&input->callsites, (struct tp_sql_callsite){callsite.frame, depth + 1});
    TP_INSERT(input->database, "stack_profile_callsite (id, input_id, depth, parent_id, frame_id)",
              id, input->id, tp_sql_integer(depth),
              tp_sql_reference(input, TP_KIND_CALLSITE, callsite.parent),
              tp_sql_reference(input, TP_KIND_FRAME, callsite.frame));
}
