#include "filters/intern/live_code.h"

static struct tp_live_code *code_at(uint64_t address)
{
    return (struct tp_live_code *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
}

static void add_code(struct tp_live_codes *codes, struct tp_jit_code row)
{
    size_t line_count = TP_MIN(row.line_offsets.count, row.lines.count);
    struct tp_live_code *code = tp_alloc(1, sizeof *code + line_count * sizeof *code->lines);

    *code = (struct tp_live_code){.start = row.start,
                                  .name = row.name,
                                  .tier = row.tier,
                                  .file = row.file,
                                  .first_line = row.line,
                                  .line_count = (uint32_t)line_count};
    for (size_t i = 0; i < line_count; i++)
        code->lines[i] = (struct tp_code_line){(uint32_t)row.line_offsets.items[i],
                                               (uint32_t)row.lines.items[i]};
    tp_map_set(&codes->by_id, row.id, (uintptr_t)code);
}

static void move_code(const struct tp_live_codes *codes, struct tp_jit_move move)
{
    struct tp_live_code *code = code_at(tp_map_get(&codes->by_id, move.code));

    if (code != NULL)
        code->start = move.start;
}

static void release_code(struct tp_live_codes *codes, uint32_t id)
{
    free(code_at(tp_map_get(&codes->by_id, id)));
    tp_map_set(&codes->by_id, id, 0);
}

void tp_live_codes_apply(struct tp_live_codes *codes, const struct tp_batch *batch)
{
    for (size_t row = 0; row < batch->count; row++) {
        if (batch->schema->kind == TP_KIND_JIT_CODE)
            add_code(codes, tp_jit_code_at(batch, row));
        else if (batch->schema->kind == TP_KIND_JIT_MOVE)
            move_code(codes, tp_jit_move_at(batch, row));
        else
            release_code(codes, tp_jit_release_at(batch, row).code);
    }
}

const struct tp_live_code *tp_live_code_of(const struct tp_live_codes *codes, uint32_t id)
{
    return code_at(tp_map_get(&codes->by_id, id));
}

uint32_t tp_code_line_at(const struct tp_live_code *code, uint64_t address)
{
    size_t low = 0;
    size_t high = code->line_count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (code->lines[middle].offset <= address - code->start)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 ? code->lines[low - 1].number : code->first_line;
}

void tp_live_codes_deinit(struct tp_live_codes *codes)
{
    const struct tp_map_entry *entry;
    size_t position = 0;

    while ((entry = tp_map_next(&codes->by_id, &position)) != NULL)
        free(code_at(entry->value));
    tp_map_deinit(&codes->by_id);
}
