#include "filters/merge/timed.h"

#include "base/text.h"
#include "model/coverage.h"
#include "model/names.h"
#include "model/weights.h"

static const struct tp_cause other_clock = {
    .name = "merged_clocks_differ",
    .severity = TP_NOTE,
    .message =
        "{#input} {uses|use} another clock than the first input, so their times do not line up.",
};

struct input {
    struct tp_timed_merge *merge;
    struct tp_stream *stream;
    int64_t shift;            /* from its times to the merged stream's */
    struct tp_map pid_reuses; /* its pid and pid_reuse to the merged pid_reuse + 1 */
    struct tp_coverage coverage;
    bool has_events;
};

static void open_output(struct tp_timed_merge *merge, const char *clock, int64_t origin)
{
    struct tp_header header = {.source = TP_MERGED,
                               .input = TP_MERGED,
                               .clock = clock,
                               .origin = origin,
                               .order = TP_ORDER_THREAD};

    merge->out = tp_writer_open(merge->channel, &header);
    merge->clock = tp_strdup(clock);
    merge->origin = origin;
}

static bool on_open(void *state, struct tp_stream *stream, struct tp_error *err TP_UNUSED)
{
    *(struct input *)state = (struct input){.merge = stream->context, .stream = stream};
    return true;
}

/* Waits for an input's first rows, so that an input that fails at once does not set the clock. */
static void join(struct input *input)
{
    struct tp_stream *stream = input->stream;

    if (stream->out != NULL)
        return;
    if (input->merge->out == NULL)
        open_output(input->merge, stream->header.clock, stream->header.origin);
    tp_lose(&stream->losses, &other_clock, !tp_equal(input->merge->clock, stream->header.clock));
    stream->out = input->merge->out;
    input->shift = tp_difference(stream->header.origin, input->merge->origin);
}

static void put_mapping(struct tp_stream *stream, uint32_t id)
{
    if (id != 0 && tp_renumbered(stream, TP_KIND_MAPPING, id) == 0)
        tp_renumber(stream, TP_KIND_MAPPING, id,
                    tp_intern_mapping(stream->out, tp_mapping_of(stream, id)));
}

static void put_mappings_in(const struct tp_batch *batch, size_t column)
{
    bool is_list = tp_is_list(&batch->schema->columns[column]);

    for (size_t row = 0; row < batch->count; row++) {
        uint64_t cell = tp_number_at(batch, column, row);
        struct tp_numbers ids =
            is_list ? tp_numbers_at(batch, column, row) : (struct tp_numbers){&cell, 1};

        for (size_t i = 0; i < ids.count; i++)
            put_mapping(batch->stream, (uint32_t)ids.items[i]);
    }
}

/* Writes what a batch's rows refer to. on_frames() writes a frame's own mapping, without its load
 * address. Other mappings keep theirs, since rows such as ETM blocks hold run-time addresses. */
static void prepare(struct input *input, const struct tp_batch *batch)
{
    const struct tp_schema *schema = batch->schema;
    size_t first = schema->kind == TP_KIND_FRAME ? schema->known_count : 0;

    join(input);
    for (size_t column = first; column < schema->column_count; column++) {
        if (schema->columns[column].target == TP_KIND_MAPPING)
            put_mappings_in(batch, column);
    }
}

/* Processes of different inputs stay apart, as if they had had the pid one after another. */
static uint32_t merged_pid_reuse(struct input *input, const struct tp_thread *thread)
{
    uint32_t pid = (uint32_t)thread->pid;
    uint64_t key = tp_pair(pid, thread->pid_reuse);

    if (tp_map_get(&input->pid_reuses, key) == 0) {
        uint64_t uses = tp_map_get(&input->merge->pid_uses, pid) + 1;

        tp_map_set(&input->merge->pid_uses, pid, uses);
        tp_map_set(&input->pid_reuses, key, uses);
    }
    return (uint32_t)tp_map_get(&input->pid_reuses, key) - 1;
}

static void put_thread(struct input *input, struct tp_thread thread)
{
    struct tp_stream *stream = input->stream;
    uint32_t own_id = thread.id;

    if (own_id != 0 && thread.tid == 0) { /* without a name it would be read as no thread */
        input->merge->name.size = 0;
        tp_append_thread_name(&input->merge->name, &thread);
        thread.name = tp_buffer_string(&input->merge->name);
    }
    thread.id = tp_renumbered(stream, TP_KIND_THREAD, own_id);
    if (thread.previous != 0)
        thread.previous = tp_renumbered(stream, TP_KIND_THREAD, thread.previous);
    if (thread.since != 0)
        thread.since = tp_sum(thread.since, input->shift);
    thread.pid_reuse = merged_pid_reuse(input, &thread);
    thread.labels =
        tp_gather_labels(&input->merge->labels, stream, &thread, &input->merge->options);

    if (thread.id != 0)
        tp_put_thread(stream->out, &thread);
    else
        tp_renumber(stream, TP_KIND_THREAD, own_id, tp_define_thread(stream->out, &thread));
}

static bool on_threads(void *input, const struct tp_batch *batch, struct tp_error *err)
{
    prepare(input, batch);
    for (size_t row = 0; row < batch->count; row++) {
        put_thread(input, tp_thread_at(batch, row));
        if (!tp_carry(TP_KIND_THREAD, batch, row, err))
            return false;
    }
    return true;
}

static bool on_frames(void *input, const struct tp_batch *batch, struct tp_error *err)
{
    struct tp_stream *stream = batch->stream;

    prepare(input, batch);
    for (size_t row = 0; row < batch->count; row++) {
        struct tp_placed_frame placed = tp_without_randomisation(stream, tp_frame_at(batch, row));
        struct tp_frame frame = placed.frame;

        if (placed.has_mapping)
            frame.mapping = tp_intern_mapping(stream->out, &placed.mapping);
        frame.code = tp_renumbered(stream, TP_KIND_JIT_CODE, frame.code);
        frame.id = 0; /* interning gives it one */
        tp_put_frame(stream->out, &frame);

        bool carried = tp_carry(TP_KIND_FRAME, batch, row, err);
        tp_renumber(stream, TP_KIND_FRAME, placed.frame.id,
                    tp_intern_last_row(stream->out, TP_KIND_FRAME));
        if (!carried)
            return false;
    }
    return true;
}

/* A mapping is written with the first row that needs it. */
static bool on_mappings(void *input TP_UNUSED, const struct tp_batch *batch,
                        struct tp_error *err TP_UNUSED)
{
    tp_count_dropped_columns(batch, false);
    return true;
}

static bool on_coverage(void *input, const struct tp_batch *batch, struct tp_error *err TP_UNUSED)
{
    tp_count_dropped_columns(batch, false);
    tp_coverage_add(&((struct input *)input)->coverage, batch);
    return true;
}

static bool drop(void *input TP_UNUSED, const struct tp_batch *batch TP_UNUSED,
                 struct tp_error *err TP_UNUSED)
{
    return true;
}

static void shift_last_row(struct tp_table *table, const struct tp_schema *own_schema,
                           int64_t shift)
{
    for (size_t column = 0; column < table->schema->column_count; column++) {
        const struct tp_column_type *type = &table->schema->columns[column];

        if (type->base == TP_TYPE_TIME && type->shape == TP_SHAPE_NUMBER &&
            (column < own_schema->known_count || tp_column_named(own_schema, type->name) >= 0))
            *tp_last_cell(table, column) += (uint64_t)shift;
    }
}

/* Labels travel on threads, so an event that has no thread gets one that holds only labels. */
static void add_thread_if_missing(struct input *input, const struct tp_batch *batch, size_t column)
{
    join(input);
    for (size_t row = 0; row < batch->count; row++) {
        if (tp_number_at(batch, column, row) == 0 &&
            tp_renumbered(batch->stream, TP_KIND_THREAD, 0) == 0)
            put_thread(input, (struct tp_thread){0});
    }
}

static bool on_other(void *state, const struct tp_batch *batch, struct tp_error *err)
{
    struct input *input = state;
    const struct tp_schema *schema = batch->schema;
    const struct tp_traits *traits = &tp_traits[schema->kind];

    if (!tp_refuse_unmergeable(batch, err))
        return false;
    if (schema->role == TP_ROLE_STATE) /* it must not be applied to the other inputs */
        return true;
    if (traits->thread_id != TP_ABSENT && traits->pending == TP_PENDING_NOTHING)
        add_thread_if_missing(input, batch, (size_t)traits->thread_id);
    prepare(input, batch);
    input->has_events |= schema->role == TP_ROLE_EVENT;
    if ((input->shift == 0 && traits->set_id == TP_ABSENT) || schema->interned)
        return tp_forward(batch, err);

    struct tp_table *table = tp_writer_table(batch->stream->out, schema, err);
    for (size_t row = 0; table != NULL && row < batch->count; row++) {
        if (!tp_forward_row(batch, row, err))
            return false;
        shift_last_row(table, schema, input->shift);
        if (traits->set_id != TP_ABSENT)
            *tp_last_cell(table, (size_t)traits->set_id) =
                tp_renumbered(batch->stream, schema->kind,
                              (uint32_t)tp_number_at(batch, (size_t)traits->set_id, row));
    }
    return table != NULL;
}

/* Only an input that ends well adds to the time covered. */
static bool on_end(void *state, struct tp_error *err TP_UNUSED)
{
    struct input *input = state;
    struct tp_coverage *coverage = &input->coverage;

    join(input);
    tp_coverage_finish(coverage, input->stream);
    for (size_t i = 0; i < coverage->inputs.count; i++) {
        struct tp_merged_input merged = coverage->inputs.items[i];

        merged.start = tp_sum(merged.start, input->shift);
        merged.end = tp_sum(merged.end, input->shift);
        tp_put_merged_input(input->merge->out, &merged);
    }
    if (coverage->hull.known)
        tp_put_span(input->merge->out,
                    &(struct tp_span){.start = tp_sum(coverage->hull.start, input->shift),
                                      .end = tp_sum(coverage->hull.end, input->shift)});
    return true;
}

static void on_close(void *state)
{
    struct input *input = state;

    if (input->has_events && input->stream->failure != NULL && input->merge->spoiled_by == NULL)
        input->merge->spoiled_by = tp_strdup(input->stream->header.input);
    tp_map_deinit(&input->pid_reuses);
    tp_coverage_deinit(&input->coverage);
}

struct tp_stage tp_timed_merge_stage(struct tp_timed_merge *merge)
{
    return (struct tp_stage){
        .context = merge,
        .state_size = sizeof(struct input),
        .keeps = TP_KINDS(MAPPING),
        .renumbers = TP_ALL_KINDS,
        .open = on_open,
        .handlers =
            {
                [TP_KIND_FACT] = drop, /* true of one recording only */
                [TP_KIND_SPAN] = on_coverage,
                [TP_KIND_MERGED_INPUT] = on_coverage,
                [TP_KIND_MAPPING] = on_mappings,
                [TP_KIND_THREAD] = on_threads,
                [TP_KIND_FRAME] = on_frames,
            },
        .otherwise = on_other,
        .end = on_end,
        .close = on_close,
    };
}

bool tp_timed_merge_finish(struct tp_timed_merge *merge, const struct tp_loss_counters *counters,
                           struct tp_error *err)
{
    if (merge->spoiled_by != NULL)
        return tp_fail_in(err, merge->spoiled_by,
                          "it failed after some of its rows were merged; only --aggregate can "
                          "leave out such an input");
    if (merge->out == NULL)
        open_output(merge, "", 0);
    tp_writer_close(merge->out, counters, NULL);
    merge->out = NULL;
    return true;
}

void tp_timed_merge_deinit(struct tp_timed_merge *merge)
{
    if (merge->out != NULL)
        tp_writer_close(merge->out, NULL, "record-merge: an input failed");
    free(merge->clock);
    free(merge->spoiled_by);
    tp_map_deinit(&merge->pid_uses);
    tp_label_set_deinit(&merge->labels);
    tp_buffer_deinit(&merge->name);
}
