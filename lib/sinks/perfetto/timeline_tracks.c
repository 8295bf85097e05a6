/* The descriptors of processes, threads and their CPU time.
 *
 * Perfetto knows a thread by its id alone, so two threads with one id, from two inputs or from one
 * that reuses it, would share a track and lose their nesting. The later one gets a spare id.
 *
 * Perfetto also gives a thread only its last name. A sampled thread that takes a new name, as each
 * does at an exec, therefore starts a new track with the same id, which means a new thread. */
#include "base/text.h"
#include "model/names.h"
#include "sinks/perfetto/timeline.h"
#include "sources/perfetto/wire.h"

static int32_t claim_id(struct tp_timeline *timeline, int32_t wanted)
{
    while (tp_map_get(&timeline->taken_ids, (uint32_t)wanted) != 0)
        wanted = TP_FIRST_SPARE_ID + timeline->spare_ids_tried++;
    tp_map_set(&timeline->taken_ids, (uint32_t)wanted, true);
    return wanted;
}

/* A descriptor has the time of the event that needs it, so that sorting keeps them together. */
void tp_timeline_describe(struct tp_timeline_input *input, Perfetto__TrackDescriptor *descriptor)
{
    Perfetto__TracePacket packet = PERFETTO__TRACE_PACKET__INIT;

    TP_SET(packet, timestamp, tp_timeline_time(input, input->now));
    packet.track_descriptor = descriptor;
    tp_timeline_put(input, input->sequence, &packet);
}

static void describe_process(struct tp_timeline_input *input, uint32_t index)
{
    const struct tp_process_track *track = &input->processes.items[index];
    const char *name = input->lifetimes.processes.items[index].name;
    const struct tp_header *header = &input->stream->header;
    Perfetto__ProcessDescriptor process = PERFETTO__PROCESS_DESCRIPTOR__INIT;
    Perfetto__TrackDescriptor descriptor = PERFETTO__TRACK_DESCRIPTOR__INIT;

    TP_SET(process, pid, track->pid);
    if (name[0] != '\0')
        process.process_name = tp_timeline_text(input, name);
    process.n_process_labels = 1 + header->labels.count;
    process.process_labels =
        tp_arena_alloc(&input->scratch, process.n_process_labels * sizeof(char *));
    process.process_labels[0] = tp_timeline_text(input, header->input);
    for (size_t i = 0; i < header->labels.count; i++)
        process.process_labels[1 + i] = tp_timeline_text(input, header->labels.items[i]);

    TP_SET(descriptor, uuid, track->uuid);
    descriptor.process = &process;
    tp_timeline_describe(input, &descriptor);
}

static uint32_t process_of(struct tp_timeline_input *input, const struct tp_thread *row)
{
    uint32_t index = tp_process_index(&input->lifetimes, row);

    if (index == input->processes.count) {
        bool is_unknown = row->pid == 0 && row->tid != 0; /* to Perfetto, 0 is the idle task */
        struct tp_process_track process = {
            .uuid = ++input->timeline->last_uuid,
            .pid = claim_id(input->timeline, is_unknown ? TP_FIRST_SPARE_ID : row->pid),
        };

        TP_PUSH(&input->processes, process);
        describe_process(input, index);
    }
    return index;
}

uint32_t tp_timeline_process(struct tp_timeline_input *input, uint32_t thread_id)
{
    return process_of(input, tp_thread_of(input->stream, thread_id));
}

static void open_track(struct tp_timeline_input *input, struct tp_thread_track *track,
                       const struct tp_thread *row)
{
    track->process = process_of(input, row);
    track->is_async = false; /* a sample needs a thread, whatever its labels */
    track->uuid = ++input->timeline->last_uuid;

    struct tp_process_track *process = &input->processes.items[track->process];
    int32_t tid = tp_exported_tid(row);

    if (tid == row->pid && !process->has_main_thread) {
        process->has_main_thread = true;
        track->tid = process->pid;
    } else {
        track->tid = claim_id(input->timeline, tid);
    }
}

static void describe_thread(struct tp_timeline_input *input, const struct tp_thread_track *track,
                            const struct tp_thread *row)
{
    Perfetto__ThreadDescriptor thread = PERFETTO__THREAD_DESCRIPTOR__INIT;
    Perfetto__TrackDescriptor descriptor = PERFETTO__TRACK_DESCRIPTOR__INIT;

    if (tp_name_process(&input->lifetimes.processes.items[track->process], row))
        describe_process(input, track->process);
    TP_SET(thread, pid, input->processes.items[track->process].pid);
    TP_SET(thread, tid, track->tid);
    input->text.size = 0;
    tp_append_thread_name(&input->text, row);
    thread.thread_name = tp_timeline_text(input, tp_buffer_string(&input->text));
    TP_SET(descriptor, uuid, track->uuid);
    descriptor.thread = &thread;
    tp_timeline_describe(input, &descriptor);
}

/* The track is a child of its process, if it has one. */
static void describe_async_track(struct tp_timeline_input *input, struct tp_thread_track *track,
                                 const struct tp_thread *row)
{
    Perfetto__TrackDescriptor descriptor = PERFETTO__TRACK_DESCRIPTOR__INIT;

    if (row->pid != 0) {
        uint32_t process = process_of(input, row);

        TP_SET(descriptor, parent_uuid, input->processes.items[process].uuid);
    }
    track->uuid = ++input->timeline->last_uuid;
    track->is_async = true;
    TP_SET(descriptor, uuid, track->uuid);
    descriptor.name = tp_timeline_text(input, row->name);
    tp_timeline_describe(input, &descriptor);
}

static struct tp_thread_track *track_of(struct tp_timeline_input *input, uint32_t thread_id)
{
    return &input->tracks.items[tp_thread_index(&input->lifetimes, thread_id)];
}

struct tp_thread_track *tp_timeline_slice_track(struct tp_timeline_input *input, uint32_t thread_id)
{
    struct tp_thread_track *track = track_of(input, thread_id);

    if (track->uuid == 0 && tp_is_async_track(tp_thread_of(input->stream, thread_id)))
        describe_async_track(input, track, tp_thread_of(input->stream, thread_id));
    return track->is_async ? track : tp_timeline_track(input, thread_id);
}

struct tp_thread_track *tp_timeline_track(struct tp_timeline_input *input, uint32_t thread_id)
{
    struct tp_thread_track *track = track_of(input, thread_id);

    if (track->uuid == 0 || thread_id > track->named_by) {
        const struct tp_thread *row = tp_thread_of(input->stream, thread_id);

        if (track->uuid == 0 || track->is_async)
            open_track(input, track, row);
        else if (!track->has_slices)
            track->uuid = ++input->timeline->last_uuid;
        describe_thread(input, track, row);
        track->named_by = thread_id;
    }
    return track;
}

/* Perfetto takes the counter for thread time only while it has no name. */
void tp_timeline_add_cpu_counter(struct tp_timeline_input *input, struct tp_thread_track *track)
{
    Perfetto__CounterDescriptor counter = PERFETTO__COUNTER_DESCRIPTOR__INIT;
    Perfetto__TrackDescriptor descriptor = PERFETTO__TRACK_DESCRIPTOR__INIT;

    track->cpu_uuid = ++input->timeline->last_uuid;
    TP_SET(counter, type, TP_PERFETTO_COUNTER_THREAD_TIME);
    TP_SET(descriptor, uuid, track->cpu_uuid);
    TP_SET(descriptor, parent_uuid, track->uuid);
    descriptor.counter = &counter;
    tp_timeline_describe(input, &descriptor);
}

bool tp_timeline_note_threads(void *state, const struct tp_batch *batch,
                              TP_UNUSED struct tp_error *err)
{
    struct tp_timeline_input *input = state;

    for (size_t i = 0; i < batch->count; i++) {
        struct tp_thread row = tp_thread_at(batch, i);

        if (tp_lifetimes_add_row(&input->lifetimes, &row))
            TP_EXTEND(&input->tracks, input->lifetimes.threads.count);
        else if (track_of(input, row.id)->named_by == row.id)
            describe_thread(input, track_of(input, row.id), tp_thread_of(input->stream, row.id));
    }
    return true;
}
