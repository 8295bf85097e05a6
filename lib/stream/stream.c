#include "stream/stream.h"

#include "stream/dispatch.h"
#include "stream/records.h"

static void keep_row(struct tp_stream *stream, const struct tp_batch *batch, size_t row)
{
    const struct tp_schema *schema = batch->schema;
    size_t id = tp_number_at(batch, 0, row);
    char *rows = tp_reserve(stream->kept[schema->kind].items, &stream->kept[schema->kind].capacity,
                            id + 1, schema->row_size);

    stream->kept[schema->kind].items = rows;
    schema->keep(rows + id * schema->row_size, batch, row, &stream->arena);
}

static bool is_kept(const struct tp_stage *stage, const struct tp_schema *schema)
{
    return schema->role == TP_ROLE_DEFINITION && tp_kinds_have(stage->keeps, schema->kind);
}

void tp_stream_init(struct tp_stream *stream, const struct tp_stage *stage)
{
    struct tp_batch blank;

    stream->state = tp_alloc(stage->state_size, 1);
    stream->context = stage->context;
    stream->stage = stage;
    stream->renumbered_kinds = stage->renumbers;
    for (enum tp_kind kind = 0; kind < TP_KIND_COUNT; kind++) {
        if (is_kept(stage, &tp_schemas[kind])) {
            tp_blank_batch(&blank, &tp_schemas[kind]);
            keep_row(stream, &blank, 0);
        }
    }
}

void tp_stream_deinit(struct tp_stream *stream)
{
    for (enum tp_kind kind = 0; kind < TP_KIND_COUNT; kind++) {
        free(stream->kept[kind].items);
        free(stream->renumbered[kind].items);
    }
    tp_interner_deinit(&stream->fact_keys);
    free(stream->fact_values.items);
    tp_losses_deinit(&stream->losses);
    tp_tallies_deinit(&stream->upstream);
    tp_arena_deinit(&stream->arena);
    free(stream->state);
}

static void remember_fact(struct tp_stream *stream, struct tp_fact fact)
{
    uint32_t id = tp_intern(&stream->fact_keys, fact.key, strlen(fact.key));

    TP_EXTEND(&stream->fact_values, id);
    stream->fact_values.items[id - 1] = fact.value;
}

void tp_stream_remember(struct tp_stream *stream, const struct tp_stage *stage,
                        const struct tp_batch *batch)
{
    if (batch->schema->kind == TP_KIND_FACT) {
        for (size_t row = 0; row < batch->count; row++)
            remember_fact(stream, tp_fact_at(batch, row));
    } else if (is_kept(stage, batch->schema)) {
        for (size_t row = 0; row < batch->count; row++)
            keep_row(stream, batch, row);
    }
}

const char *tp_fact(const struct tp_stream *stream, const char *key)
{
    uint32_t id = tp_intern_find(&stream->fact_keys, key, strlen(key));

    return id != 0 ? stream->fact_values.items[id - 1] : "";
}

void tp_renumber(struct tp_stream *stream, enum tp_kind kind, uint32_t id, uint32_t new_id)
{
    TP_EXTEND(&stream->renumbered[kind], (size_t)id + 1);
    stream->renumbered[kind].items[id] = new_id;
}
