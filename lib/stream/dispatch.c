#include "stream/dispatch.h"

#include "stream/records.h"

enum { STATE_TIME_COLUMN = 0 };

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
    tp_loss_counters_deinit(&stream->upstream);
    tp_arena_deinit(&stream->arena);
    free(stream->state);
}

static void remember_fact(struct tp_stream *stream, struct tp_fact fact)
{
    uint32_t id = tp_intern(&stream->fact_keys, fact.key, strlen(fact.key));

    TP_EXTEND(&stream->fact_values, id);
    stream->fact_values.items[id - 1] = fact.value;
}

static void remember(struct tp_stream *stream, const struct tp_batch *batch)
{
    if (batch->schema->kind == TP_KIND_FACT) {
        for (size_t row = 0; row < batch->count; row++)
            remember_fact(stream, tp_fact_at(batch, row));
    } else if (is_kept(stream->stage, batch->schema)) {
        for (size_t row = 0; row < batch->count; row++)
            keep_row(stream, batch, row);
    }
}

static tp_handler *handler_for(const struct tp_stage *stage, enum tp_kind kind)
{
    if (kind != TP_KIND_UNKNOWN && stage->handlers[kind] != NULL)
        return stage->handlers[kind];
    return stage->otherwise;
}

static bool handle(const struct tp_dispatcher *dispatcher, const struct tp_batch *batch,
                   struct tp_error *err)
{
    tp_handler *handler = handler_for(dispatcher->stage, batch->schema->kind);

    if (handler != NULL)
        return handler(dispatcher->stream->state, batch, err);
    return dispatcher->stream->out == NULL || tp_forward(batch, err);
}

static bool handle_part(const struct tp_dispatcher *dispatcher, const struct tp_batch *batch,
                        size_t first, size_t end, struct tp_error *err)
{
    struct tp_batch part;

    tp_batch_part(&part, batch, first, end);
    return handle(dispatcher, &part, err);
}

/* A held row's place in the order: by time, and at one time by kind. */
struct place {
    int64_t time;
    enum tp_kind kind;
};

static bool comes_before(struct place a, struct place b)
{
    return a.time < b.time || (a.time == b.time && a.kind < b.kind);
}

static struct place place_of(const struct tp_waiting_batch *held, size_t row)
{
    return (struct place){(int64_t)tp_number_at(&held->batch, STATE_TIME_COLUMN, row),
                          held->schema.kind};
}

/* Returns the place of the first held row of any kind but `except`, or `limit` if that is sooner.
 */
static struct place first_held(const struct tp_dispatcher *dispatcher, enum tp_kind except,
                               struct place limit)
{
    for (enum tp_kind kind = 0; kind < TP_KIND_COUNT; kind++) {
        const struct tp_waiting_batch *held = dispatcher->held[kind].oldest;

        if (held != NULL && kind != except && comes_before(place_of(held, held->next_row), limit))
            limit = place_of(held, held->next_row);
    }
    return limit;
}

/* Handles the held rows up to and including `time`. */
static bool release(struct tp_dispatcher *dispatcher, int64_t time, struct tp_error *err)
{
    const struct place limit = {time, TP_KIND_UNKNOWN};
    enum tp_kind kind;

    while ((kind = first_held(dispatcher, TP_KIND_UNKNOWN, limit).kind) != TP_KIND_UNKNOWN) {
        struct tp_waiting_batch *held = dispatcher->held[kind].oldest;
        struct place turn_ends = first_held(dispatcher, kind, limit);
        size_t first = held->next_row++;

        while (held->next_row < held->batch.count &&
               comes_before(place_of(held, held->next_row), turn_ends))
            held->next_row++;

        bool ok = handle_part(dispatcher, &held->batch, first, held->next_row, err);
        if (held->next_row == held->batch.count) {
            tp_backlog_drop_oldest(&dispatcher->held[kind]);
            dispatcher->held_count--;
        }
        if (!ok)
            return false;
    }
    return true;
}

static bool merge_events(struct tp_dispatcher *dispatcher, const struct tp_batch *events,
                         size_t time_column, struct tp_error *err)
{
    const struct place never = {INT64_MAX, TP_KIND_UNKNOWN};
    const uint64_t *times = events->columns[time_column].cells;

    for (size_t row = 0; row < events->count;) {
        size_t first = row++;

        if (!release(dispatcher, (int64_t)times[first], err))
            return false;

        int64_t next_change = first_held(dispatcher, TP_KIND_UNKNOWN, never).time;
        while (row < events->count && (int64_t)times[row] < next_change)
            row++;
        if (!handle_part(dispatcher, events, first, row, err))
            return false;
    }
    return true;
}

bool tp_dispatch(struct tp_dispatcher *dispatcher, const struct tp_schema *schema,
                 const struct tp_record *record, struct tp_arena *scratch, struct tp_error *err)
{
    struct tp_stream *stream = dispatcher->stream;
    struct tp_decoding decoding = {
        .stream = stream, .schema = schema, .strings = &dispatcher->strings, .arena = scratch};
    bool merged = stream->header.order == TP_ORDER_GLOBAL &&
                  handler_for(dispatcher->stage, schema->kind) != NULL;
    struct tp_batch batch;

    if (!tp_decode_batch(&decoding, record, &batch, err))
        return false;
    if (batch.count == 0)
        return true;
    remember(stream, &batch);
    if (merged && schema->role == TP_ROLE_STATE) {
        tp_backlog_add(&dispatcher->held[schema->kind], &batch, 0);
        dispatcher->held_count++;
        return true;
    }
    if (merged && schema->role == TP_ROLE_EVENT && dispatcher->held_count > 0) {
        int time_column = tp_time_column(schema);

        if (time_column >= 0)
            return merge_events(dispatcher, &batch, (size_t)time_column, err);
    }
    return handle(dispatcher, &batch, err);
}

bool tp_dispatch_rest(struct tp_dispatcher *dispatcher, struct tp_error *err)
{
    return release(dispatcher, INT64_MAX, err);
}

void tp_dispatcher_deinit(struct tp_dispatcher *dispatcher)
{
    for (enum tp_kind kind = 0; kind < TP_KIND_COUNT; kind++)
        tp_backlog_deinit(&dispatcher->held[kind]);
    tp_string_table_deinit(&dispatcher->strings);
}
