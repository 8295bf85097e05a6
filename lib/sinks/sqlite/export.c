#include "sinks/sqlite/export.h"

#include "base/text.h"
#include "model/names.h"
#include "stream/view.h"
#include "stream/warning.h"

static const char tables[] = {
#include "sinks/sqlite/tables.sql.inc"
};

static const char indexes[] = {
#include "sinks/sqlite/indexes.sql.inc"
};

static const char views[] = {
#include "sinks/sqlite/views.sql.inc"
};

static const char derived[] = {
#include "sinks/sqlite/derived.sql.inc"
};

bool tp_sql_export_start(struct tp_sql_export *exporter, struct tp_output *output,
                         struct tp_error *err)
{
    exporter->database = tp_database_create(output, err);
    if (exporter->database == NULL)
        return false;
    tp_database_run(exporter->database, tables);
    tp_database_run(exporter->database, views);
    return tp_database_ok(exporter->database, err);
}

static bool open_input(void *state, struct tp_stream *stream, TP_UNUSED struct tp_error *err)
{
    struct tp_sql_input *input = state;
    struct tp_sql_value unknown = tp_sql_text(TP_UNKNOWN_NAME);

    input->exporter = stream->context;
    input->database = input->exporter->database;
    input->stream = stream;
    input->id = tp_sql_integer(++input->exporter->last_input_id);

    /* Id 0 stands for "none" in each of these. */
    TP_PUSH(&input->frames,
            (struct tp_sql_frame){.name = tp_sql_keep(input->database, &input->arena, unknown)});
    TP_EXTEND(&input->callsites, 1);
    TP_EXTEND(&input->heap_events, 1);
    tp_lifetimes_init(&input->lifetimes);
    TP_EXTEND(&input->call_stacks, 1);
    TP_EXTEND(&input->row_ids[TP_KIND_THREAD], 1);
    return true;
}

static void note_fact(struct tp_sql_input *input, const struct tp_batch *batch, size_t row)
{
    tp_intern_string(&input->fact_keys, tp_fact_at(batch, row).key);
}

static bool note_spans(void *state, const struct tp_batch *batch, TP_UNUSED struct tp_error *err)
{
    struct tp_sql_input *input = state;

    tp_hull_add_spans(&input->span, batch);
    return true;
}

/* Returns NULL unless the text is a plain whole number. Leading zeros mark an id or a hash. */
static struct tp_sql_value whole_number(const char *text)
{
    enum { DECIMAL = 10 };
    uint64_t number = 0;
    bool is_whole = (text[0] != '0' || text[1] == '\0') && tp_parse_u64(text, DECIMAL, &number);

    return tp_sql_if(is_whole && number <= INT64_MAX, tp_sql_integer(number));
}

static void add_facts(struct tp_sql_input *input)
{
    for (uint32_t id = 1; id <= input->fact_keys.keys.count; id++) {
        const char *key = tp_interned(&input->fact_keys, id);
        const char *value = tp_fact(input->stream, key);

        TP_INSERT(input->database, "metadata (input_id, name, str_value, int_value)", input->id,
                  tp_sql_text(key), tp_sql_text(value), whole_number(value));
    }
}

static void add_stats(struct tp_sql_input *input)
{
    const struct tp_loss_counters *counters = &input->stream->upstream;

    for (size_t i = 0; i < counters->list.count; i++) {
        const struct tp_loss_counter *counter = &counters->list.items[i];
        char *message = tp_warning_message(counter);

        TP_INSERT(input->database,
                  "stats (input_id, name, severity, source, value, description, detail)", input->id,
                  tp_sql_text(counter->cause.name),
                  tp_sql_text(counter->cause.severity == TP_WARNING ? "data_loss" : "info"),
                  tp_sql_text(counter->stage), tp_sql_integer(counter->count), tp_sql_text(message),
                  tp_sql_nonempty(counter->detail));
        free(message);
    }
}

static bool end_input(void *state, struct tp_error *err)
{
    struct tp_sql_input *input = state;
    const struct tp_header *header = &input->stream->header;

    TP_INSERT(input->database, "input (id, name, source, clock, origin, start_ts, end_ts)",
              input->id, tp_sql_text(header->input), tp_sql_nonempty(header->source),
              tp_sql_nonempty(header->clock), tp_sql_integer(header->origin),
              tp_sql_if(input->span.known, tp_sql_time(input, input->span.start)),
              tp_sql_if(input->span.known, tp_sql_time(input, input->span.end)));
    tp_sql_add_labels(input, (struct tp_sql_value){0}, header->labels);
    tp_sql_add_events(input);
    add_facts(input);
    add_stats(input);
    tp_sql_add_threads_and_code(input);
    tp_sql_add_other_tracks(input);
    input->exporter->last_upid += input->lifetimes.processes.count;
    input->ended_well = true;
    return tp_database_ok(input->database, err);
}

static void close_input(void *state)
{
    struct tp_sql_input *input = state;

    if (input->database == NULL) /* its header was refused */
        return;
    tp_database_flush(input->database); /* queued rows borrow from the arena */
    input->exporter->dropped_input |= !input->ended_well;
    for (size_t i = 0; i < input->call_stacks.count; i++) {
        input->exporter->missing_caller |= input->call_stacks.items[i].runs.count > 0;
        free(input->call_stacks.items[i].runs.items);
    }
    for (size_t kind = 0; kind < TP_KIND_COUNT; kind++)
        free(input->row_ids[kind].items);
    free(input->frames.items);
    free(input->callsites.items);
    tp_lifetimes_deinit(&input->lifetimes);
    free(input->call_stacks.items);
    free(input->code_deletions.items);
    tp_map_deinit(&input->carried);
    free(input->heap_events.items);
    tp_map_deinit(&input->frame_tracks);
    tp_interner_deinit(&input->fact_keys);
    tp_arena_deinit(&input->arena);
    tp_buffer_deinit(&input->text);
}

static tp_sql_adder *const adders[TP_KIND_COUNT] = {
    [TP_KIND_FACT] = note_fact,
    [TP_KIND_EVENT] = tp_sql_note_event,
    [TP_KIND_THREAD] = tp_sql_note_thread,
    [TP_KIND_JIT_DELETION] = tp_sql_note_deletion,
    [TP_KIND_MAPPING] = tp_sql_add_mapping,
    [TP_KIND_FRAME] = tp_sql_add_frame,
    [TP_KIND_CALLSITE] = tp_sql_add_callsite,
    [TP_KIND_SAMPLE] = tp_sql_add_sample,
    [TP_KIND_TOTAL] = tp_sql_add_total,
    [TP_KIND_THREAD_STATE] = tp_sql_add_thread_state,
    [TP_KIND_STATE_TOTAL] = tp_sql_add_state_total,
    [TP_KIND_COUNTER] = tp_sql_add_counter,
    [TP_KIND_TIMELINE_FRAME] = tp_sql_add_timeline_frame,
};

static bool add_rows(void *state, const struct tp_batch *batch, struct tp_error *err)
{
    struct tp_sql_input *input = state;
    enum tp_kind kind = batch->schema->kind;
    tp_sql_adder *add = tp_views[kind].sql != NULL ? tp_sql_add_declared : adders[kind];

    for (size_t row = 0; row < batch->count; row++) {
        if (batch->schema->role == TP_ROLE_DEFINITION && kind != TP_KIND_THREAD)
            tp_sql_define(input, kind, (uint32_t)tp_number_at(batch, 0, row));
        if (add != NULL)
            add(input, batch, row);
    }
    return tp_database_ok(input->database, err);
}

struct tp_stage tp_sql_export_stage(struct tp_sql_export *exporter)
{
    const uint64_t added_at_end =
        TP_KINDS(EVENT) | TP_KINDS(THREAD) | TP_KINDS(JIT_CODE) | TP_KINDS(COUNTER_TRACK);
    struct tp_stage stage = {
        .context = exporter,
        .state_size = sizeof(struct tp_sql_input),
        .keeps = added_at_end | TP_KINDS(MAPPING),
        .open = open_input,
        .handlers = {[TP_KIND_SPAN] = note_spans, [TP_KIND_SLICE] = tp_sql_add_slices},
        .otherwise = tp_refuse_unresolved,
        .end = end_input,
        .close = close_input,
    };

    for (enum tp_kind kind = 0; kind < TP_KIND_COUNT; kind++) {
        const struct tp_view *view = tp_views[kind].sql;

        if (adders[kind] != NULL || view != NULL || tp_kinds_have(added_at_end, kind))
            stage.handlers[kind] = add_rows;
        stage.keeps |= view != NULL ? view->keeps : 0;
    }
    return stage;
}

bool tp_sql_export_finish(struct tp_sql_export *exporter, struct tp_error *err)
{
    if (exporter->dropped_input)
        tp_database_delete(exporter->database, "input_id",
                           "input_id NOT IN (SELECT id FROM input)");
    if (exporter->missing_caller)
        tp_database_run(exporter->database, "UPDATE slice SET parent_id = NULL"
                                            " WHERE parent_id NOT IN (SELECT id FROM slice)");
    tp_database_run(exporter->database, indexes);
    tp_database_run(exporter->database, derived);
    return tp_database_finish(exporter->database, err);
}

void tp_sql_export_deinit(struct tp_sql_export *exporter)
{
    tp_database_destroy(exporter->database);
}
