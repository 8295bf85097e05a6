#include "sinks/perfetto/timeline.h"

#include "schemas/timeline.pb-c.h"
#include "sources/perfetto/wire.h"

static const struct tp_cause untimed_weight = {
    .name = "timeline_untimed_weight",
    .severity = TP_WARNING,
    .message = "{#total} {was|were} left out of the timeline, because {it has|they have} no time. "
               "Write .pb.gz or .html to include {it|them}.",
};

static const struct tp_cause removed_time = {
    .name = "timeline_removed_time",
    .severity = TP_WARNING,
    .message = "the time that a filter removed shows as self time of the callers, because a "
               "timeline draws each call whole. Write .tps or .pb.gz to keep the filtered weights.",
    .uncounted = true,
};

/* Sizing a message costs as much as packing it, so an edge is packed into room for the largest. */
enum {
    EDGE_FIELDS = 10,
    LARGEST_TAG = 2,
    LARGEST_EDGE = EDGE_FIELDS * (LARGEST_TAG + TP_LEB_MAX_BYTES)
};

static bool open_input(void *state, struct tp_stream *stream, TP_UNUSED struct tp_error *err)
{
    struct tp_timeline_input *input = state;
    Perfetto__TracePacket first = PERFETTO__TRACE_PACKET__INIT;

    input->timeline = stream->context;
    input->stream = stream;
    input->sequence = ++input->timeline->last_sequence;
    TP_EXTEND(&input->tracks, 1); /* for the blank thread */
    tp_lifetimes_init(&input->lifetimes);

    TP_SET(first, sequence_flags, TP_PERFETTO_STATE_CLEARED);
    tp_timeline_put(input, input->sequence, &first);
    return true;
}

static void put_name(struct tp_timeline_input *input, uint32_t iid, char *text, bool is_category)
{
    Perfetto__EventName name = PERFETTO__EVENT_NAME__INIT;
    Perfetto__EventName *list = &name;
    Perfetto__InternedData data = PERFETTO__INTERNED_DATA__INIT;

    TP_SET(name, iid, iid);
    name.name = text;
    data.event_categories = data.event_names = &list;
    data.n_event_categories = is_category;
    data.n_event_names = !is_category;
    tp_timeline_put_interned(input, input->sequence, &data);
}

/* Returns the iid of a frame's name. The first time, it interns the name and the category. */
static uint32_t slice_name(struct tp_timeline_input *input, uint32_t frame_id)
{
    uint32_t iid = frame_id + 1;

    if (!input->named_frames.items[frame_id]) {
        const struct tp_frame *frame = tp_frame_of(input->stream, frame_id);
        size_t known = input->categories.keys.count, size = strlen(frame->category);
        uint32_t category = size > 0 ? tp_intern(&input->categories, frame->category, size) : 0;

        put_name(input, iid, tp_timeline_frame_name(input, frame), false);
        if (category > known)
            put_name(input, category, tp_timeline_text(input, frame->category), true);
        input->named_frames.items[frame_id] = true;
        input->category_iids.items[iid] = category;
    }
    return iid;
}

static void put_ready_edges(struct tp_timeline_input *input, const struct tp_thread_track *track)
{
    Timeline__Event event = TIMELINE__EVENT__INIT;
    Timeline__Packet packet = TIMELINE__PACKET__INIT;
    Timeline__Trace trace = TIMELINE__TRACE__INIT;
    struct tp_buffer *packets = &input->timeline->packets;

    event.track_uuid = track->uuid;
    event.extra_counter_track_uuid = track->cpu_uuid;
    packet.trusted_packet_sequence_id = input->sequence;
    packet.track_event = &event;
    trace.packet = &packet;
    for (size_t i = 0; i < input->ready.count; i++) {
        const struct tp_edge *edge = &input->ready.items[i];

        packet.timestamp = tp_timeline_time(input, edge->ts);
        event.type = edge->name != 0 ? TP_PERFETTO_SLICE_BEGIN : TP_PERFETTO_SLICE_END;
        event.has_name_iid = edge->name != 0;
        event.name_iid = edge->name;
        event.category_iid = input->category_iids.items[edge->name];
        event.has_category_iid = event.category_iid != 0;
        event.has_extra_counter_track_uuid = edge->has_cpu;
        event.has_extra_counter_value = edge->has_cpu;
        event.extra_counter_value = edge->cpu_ts;

        size_t size = timeline__trace__pack(&trace, tp_buffer_extend(packets, LARGEST_EDGE));

        packets->size -= LARGEST_EDGE - size;
    }
    input->ready.count = 0;
}

static void put_slice(struct tp_timeline_input *input, const struct tp_slice *slice)
{
    struct tp_thread_track *track = tp_timeline_slice_track(input, slice->thread_id);
    bool has_cpu = !track->is_async && tp_event_of(input->stream, slice->event_id)->has_cpu;
    struct tp_edge begin = {
        .ts = slice->ts,
        .cpu_ts = slice->cpu_ts,
        .name = slice_name(input, tp_callsite_of(input->stream, slice->callsite)->frame),
        .has_cpu = has_cpu,
    };
    struct tp_edge end = {
        .ts = tp_sum(slice->ts, slice->dur),
        .cpu_ts = tp_sum(slice->cpu_ts, slice->cpu_dur),
        .has_cpu = has_cpu,
    };

    input->removed_time += (slice->depth == 0 ? (uint64_t)slice->dur : 0) - (uint64_t)slice->self;
    if (has_cpu)
        input->removed_cpu_time +=
            (slice->depth == 0 ? (uint64_t)slice->cpu_dur : 0) - (uint64_t)slice->cpu_self;
    track->has_slices = true;
    if (has_cpu && track->cpu_uuid == 0)
        tp_timeline_add_cpu_counter(input, track);
    tp_nesting_add(&track->nesting, slice->depth, begin, end, &input->ready);
    put_ready_edges(input, track);
}

static void put_row(struct tp_timeline_input *input, const struct tp_batch *batch, size_t row)
{
    enum tp_kind kind = batch->schema->kind;

    input->now = (int64_t)tp_number_at(batch, (size_t)tp_traits[kind].ts, row);
    if (kind == TP_KIND_SLICE) {
        struct tp_slice slice = tp_slice_at(batch, row);

        put_slice(input, &slice);
    } else if (kind == TP_KIND_SAMPLE) {
        struct tp_sample sample = tp_sample_at(batch, row);

        if (!tp_timeline_take_heap_sample(input, &sample))
            tp_timeline_put_sample(input, &sample);
    } else if (kind == TP_KIND_THREAD_STATE) {
        struct tp_thread_state state = tp_thread_state_at(batch, row);

        tp_timeline_take_state(input, &state);
    } else {
        struct tp_counter counter = tp_counter_at(batch, row);

        tp_timeline_put_counter(input, &counter);
    }
}

static bool put_rows(void *state, const struct tp_batch *batch, struct tp_error *err)
{
    struct tp_timeline_input *input = state;

    TP_EXTEND(&input->named_frames, (size_t)input->stream->defined[TP_KIND_FRAME] + 1);
    TP_EXTEND(&input->category_iids, input->named_frames.count + 1);
    input->timed_events += batch->count;
    for (size_t row = 0; row < batch->count; row++) {
        put_row(input, batch, row);
        tp_arena_reset(&input->scratch);
        if (input->timeline->packets.size > TP_MIB && !tp_timeline_write(input->timeline, err))
            return false; /* new stacks can be long */
    }
    return tp_timeline_write(input->timeline, err);
}

static bool count_totals(void *state, const struct tp_batch *batch, TP_UNUSED struct tp_error *err)
{
    struct tp_timeline_input *input = state;

    input->untimed_events += batch->count;
    return true;
}

static bool release_edges(struct tp_timeline_input *input, struct tp_error *err)
{
    for (size_t i = 0; i < input->tracks.count; i++) {
        tp_nesting_release(&input->tracks.items[i].nesting, &input->ready);
        put_ready_edges(input, &input->tracks.items[i]);
    }
    return tp_timeline_write(input->timeline, err);
}

static bool end_input(void *state, struct tp_error *err)
{
    struct tp_timeline_input *input = state;

    if (input->timed_events == 0 && input->untimed_events > 0)
        return tp_fail(err, "it holds totals with no times, so it has no timeline; try "
                            "pprof-export or flame-render");
    tp_lose(&input->stream->losses, &untimed_weight, input->untimed_events);
    tp_lose(&input->stream->losses, &removed_time,
            input->removed_time != 0 || input->removed_cpu_time != 0);
    input->ended_well = true;
    tp_timeline_end_heap_dump(input);
    return tp_timeline_put_states(input, err) && release_edges(input, err);
}

static void close_input(void *state)
{
    struct tp_timeline_input *input = state;

    if (!input->ended_well && input->timed_events > 0) {
        struct tp_error ignored = {0}; /* committing the output reports a failed write */

        input->timeline->partial_inputs++;
        release_edges(input, &ignored); /* some of their ends are written already */
    }
    for (size_t i = 0; i < input->tracks.count; i++)
        tp_nesting_deinit(&input->tracks.items[i].nesting);
    for (size_t i = 0; i < input->sample_sequences.count; i++)
        tp_sample_sequence_destroy(input->sample_sequences.items[i]);
    tp_timeline_heaps_destroy(input->heaps);
    tp_timeline_states_destroy(input->states);
    free(input->counter_uuids.items);
    free(input->processes.items);
    free(input->tracks.items);
    tp_lifetimes_deinit(&input->lifetimes);
    free(input->named_frames.items);
    free(input->category_iids.items);
    tp_interner_deinit(&input->categories);
    free(input->ready.items);
    free(input->sample_sequences.items);
    tp_buffer_deinit(&input->text);
    tp_buffer_deinit(&input->valid_text);
    tp_arena_deinit(&input->scratch);
}

struct tp_stage tp_timeline_stage(struct tp_timeline *timeline)
{
    return (struct tp_stage){
        .context = timeline,
        .state_size = sizeof(struct tp_timeline_input),
        .keeps = TP_KINDS(EVENT) | TP_KINDS(THREAD) | TP_KINDS(MAPPING) | TP_KINDS(FRAME) |
                 TP_KINDS(CALLSITE) | TP_KINDS(COUNTER_TRACK),
        .open = open_input,
        .handlers =
            {
                [TP_KIND_THREAD] = tp_timeline_note_threads,
                [TP_KIND_SLICE] = put_rows,
                [TP_KIND_SAMPLE] = put_rows,
                [TP_KIND_TOTAL] = count_totals,
                [TP_KIND_THREAD_STATE] = put_rows,
                [TP_KIND_STATE_TOTAL] = count_totals,
                [TP_KIND_COUNTER] = put_rows,
            },
        .otherwise = tp_refuse_unresolved,
        .end = end_input,
        .close = close_input,
    };
}

void tp_timeline_deinit(struct tp_timeline *timeline)
{
    tp_buffer_deinit(&timeline->packets);
    tp_map_deinit(&timeline->taken_ids);
}
