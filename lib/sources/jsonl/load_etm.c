/* `etm_element` and `range` rows that spell out their chunk and block get definitions made for
 * them. */
#include "sources/jsonl/loader.h"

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
            tp_named_id(loader, TP_KIND_ETM_CHUNK, tp_pair(chunk.trace_id, chunk.cpu), "");

        if (*known == 0)
            *known = tp_define_etm_chunk(loader->out, &chunk);
        tp_preset(row, TP_COLUMN_ETM_ELEMENT_CHUNK, *known);
    }
    tp_json_remove(row->object, "trace_id");
    tp_json_remove(row->object, "cpu");
    return true;
}

bool tp_load_etm_element(struct tp_loader *loader, struct tp_json_row *row, struct tp_error *err)
{
    return resolve_chunk(loader, row, err) &&
           tp_resolve_thread_keys(loader, row, TP_COLUMN_ETM_ELEMENT_THREAD_ID, err);
}

/* Reads a key that means what a column of `kind` does. An absent key leaves *value alone. */
static bool read_as_column(struct tp_loader *loader, const struct tp_json_row *row,
                           enum tp_kind kind, size_t column, uint64_t *value, struct tp_error *err)
{
    const struct tp_column_type *type = &tp_schemas[kind].columns[column];

    return !tp_json_has(row, type->name) ||
           tp_json_cell(loader, type, tp_json_get(row->object, type->name), value, err);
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
    if (!tp_json_has(row, "start") || !tp_json_has(row, "end") || !tp_json_has(row, "instructions"))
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
bool tp_load_range(struct tp_loader *loader, struct tp_json_row *row, struct tp_error *err)
{
    uint64_t block = 0;
    uint64_t level = 0;
    uint64_t security = 0;

    if (!tp_load_etm_element(loader, row, err) || !resolve_block(loader, row, &block, err) ||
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
