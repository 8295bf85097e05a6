#include "merge/timed.h"

#include "base/text.h"
#include "profile/weights.h"

static const struct tp_cause other_clock = {
    .name = "merged_clocks_differ",
    .severity = TP_NOTE,
    .message = "inputs on another clock than the first, whose times cannot be compared with its",
};

struct input {
    struct tp_stream *stream;
    int64_t shift;            /* from its times to the merged stream's */
    struct tp_map pid_reuses; /* its pid and pid_reuse to the merged pid_reuse + 1 */
    bool has_events;
};

static struct tp_timed_merge *the_merge;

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

static void join(struct input *input, struct tp_stream *stream)
{
    if (input->stream != NULL)
        return;
    if (the_merge->out == NULL)
        open_output(the_merge, stream->header.clock, stream->header.origin);
    tp_lose(&stream->losses, &other_clock, !tp_equal(the_merge->clock, stream->header.clock));
    stream->out = the_merge->out;
    input->stream = stream;
    input->shift = tp_difference(stream->header.origin, the_merge->origin);
}

/* Processes of different inputs stay apart, as if they had had the pid one after another. */
static uint32_t merged_pid_reuse(struct input *input, const struct tp_thread *thread)
{
    uint32_t pid = (uint32_t)thread->pid;
    uint64_t key = tp_pair(pid, thread->pid_reuse);

    if (tp_map_get(&input->pid_reuses, key) == 0) {
        uint64_t uses = tp_map_get(&the_merge->pid_uses, pid) + 1;

        tp_map_set(&the_merge->pid_uses, pid, uses);
        tp_map_set(&input->pid_reuses, key, uses);
    }
    return (uint32_t)tp_map_get(&input->pid_reuses, key) - 1;
}

static void put_thread(struct input *input, struct tp_thread thread)
{
    struct tp_stream *stream = input->stream;
    uint32_t own_id = thread.id;

    thread.id = tp_renumbered(stream, TP_KIND_THREAD, own_id);
    if (thread.previous != 0)
        thread.previous = tp_renumbered(stream, TP_KIND_THREAD, thread.previous);
    if (thread.since != 0)
        thread.since = tp_sum(thread.since, input->shift);
    thread.pid_reuse = merged_pid_reuse(input, &thread);
    thread.labels = tp_gather_labels(&the_merge->labels, stream, &thread, &the_merge->options);

    if (thread.id != 0)
        tp_put_thread(stream->out, &thread);
    else
        tp_renumber(stream, TP_KIND_THREAD, own_id, tp_define_thread(stream->out, &thread));
}

static bool on_threads(void *input, const struct tp_batch *batch, struct tp_error *err)
{
    join(input, batch->stream);
    for (size_t row = 0; row < batch->count; row++) {
        put_thread(input, tp_thread_at(batch, row));
        if (!tp_carry(TP_KIND_THREAD, batch, row, err))
            return false;
    }
    return true;
}

static bool on_frames(void *input, const struct tp_batch *batch, struct tp_error *err TP_UNUSED)
{
    struct tp_stream *stream = batch->stream;

    join(input, stream);
    for (size_t row = 0; row < batch->count; row++) {
        struct tp_placed_frame placed = tp_without_randomisation(stream, tp_frame_at(batch, row));
        struct tp_frame *frame = &placed.frame;

        if (frame->mapping != 0)
            frame->mapping = tp_intern_mapping(stream->out, &placed.mapping);
        frame->code = tp_renumbered(stream, TP_KIND_JIT_CODE, frame->code);
        tp_renumber(stream, TP_KIND_FRAME, frame->id, tp_intern_frame(stream->out, frame));
    }
    return true;
}

/* Frames bring their own mappings. ETM blocks hold run-time addresses, and need theirs unchanged.
 */
static bool on_blocks(void *input, const struct tp_batch *batch, struct tp_error *err)
{
    struct tp_stream *stream = batch->stream;

    join(input, stream);
    for (size_t row = 0; row < batch->count; row++) {
        uint32_t id = tp_etm_block_at(batch, row).mapping;

        if (id != 0 && tp_renumbered(stream, TP_KIND_MAPPING, id) == 0)
            tp_renumber(stream, TP_KIND_MAPPING, id,
                        tp_intern_mapping(stream->out, tp_mapping_of(stream, id)));
    }
    return tp_forward(batch, err);
}

static bool drop(void *input TP_UNUSED, const struct tp_batch *batch TP_UNUSED,
                 struct tp_error *err TP_UNUSED)
{
    return true;
}

static void shift_last_row(struct tp_table *table, int64_t shift)
{
    for (size_t column = 0; column < table->schema->column_count; column++) {
        const struct tp_column_type *type = &table->schema->columns[column];

        if (type->base == TP_TYPE_TIME && type->shape == TP_SHAPE_NUMBER)
            table->cells[column * TP_TABLE_STRIDE + table->rows - 1] += (uint64_t)shift;
    }
}

static bool on_other(void *state, const struct tp_batch *batch, struct tp_error *err)
{
    struct input *input = state;

    if (!tp_refuse_unresolved(NULL, batch, err))
        return false;
    if (batch->schema->role == TP_ROLE_STATE) /* it has done its work, and is no other input's */
        return true;
    join(input, batch->stream);
    input->has_events |= batch->schema->role == TP_ROLE_EVENT;
    if (input->shift == 0 || batch->schema->interned)
        return tp_forward(batch, err);

    struct tp_table *table = tp_writer_table(batch->stream->out, batch->schema, err);
    for (size_t row = 0; table != NULL && row < batch->count; row++) {
        if (!tp_forward_row(batch, row, err))
            return false;
        shift_last_row(table, input->shift);
    }
    return table != NULL;
}

/* Labels travel on threads, so weight that has no thread gets one that holds only labels. */
static bool on_weights(void *input, const struct tp_batch *batch, struct tp_error *err)
{
    join(input, batch->stream);
    for (size_t row = 0; row < batch->count; row++) {
        if (tp_weight_at(batch, row).thread_id == 0 &&
            tp_renumbered(batch->stream, TP_KIND_THREAD, 0) == 0)
            put_thread(input, (struct tp_thread){0});
    }
    return on_other(input, batch, err);
}

static void on_close(void *state)
{
    struct input *input = state;

    if (input->has_events && input->stream->failure != NULL && the_merge->spoiled_by == NULL)
        the_merge->spoiled_by = tp_strdup(input->stream->header.input);
    tp_map_deinit(&input->pid_reuses);
}

const struct tp_stage *tp_timed_merge_stage(struct tp_timed_merge *merge)
{
    static const struct tp_stage stage = {
        .state_size = sizeof(struct input),
        .keeps = TP_KINDS(MAPPING),
        .renumbers = TP_ALL_KINDS,
        .handlers =
            {
                [TP_KIND_FACT] = drop, /* true of one recording only */
                [TP_KIND_SYMBOL] = drop,
                [TP_KIND_MAPPING] = drop,
                [TP_KIND_THREAD] = on_threads,
                [TP_KIND_FRAME] = on_frames,
                [TP_KIND_ETM_BLOCK] = on_blocks,
                [TP_KIND_SLICE] = on_weights,
                [TP_KIND_SAMPLE] = on_weights,
                [TP_KIND_TOTAL] = on_weights,
            },
        .otherwise = on_other,
        .close = on_close,
    };

    the_merge = merge;
    return &stage;
}

bool tp_timed_merge_finish(struct tp_timed_merge *merge, const struct tp_tallies *tallies,
                           struct tp_error *err)
{
    if (merge->spoiled_by != NULL)
        return tp_fail_in(err, merge->spoiled_by,
                          "it failed after some of its rows were merged; only --aggregate can "
                          "leave out such an input");
    if (merge->out == NULL)
        open_output(merge, "", 0);
    tp_writer_close(merge->out, tallies, NULL);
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
}
