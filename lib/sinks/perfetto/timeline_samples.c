/* Samples, and the mappings, frames and stacks that they intern on first use. */
#include "base/text.h"
#include "model/functions.h"
#include "sinks/perfetto/timeline.h"
#include "sources/perfetto/wire.h"

enum string_table { FUNCTION_NAMES, SOURCE_PATHS, MAPPING_PATHS, BUILD_IDS, STRING_TABLE_COUNT };

/* Mappings and call stacks keep the stream's ids as their iids. */
struct tp_sample_sequence {
    uint32_t id;
    TP_VEC(bool) has_mapping;
    TP_VEC(bool) has_callsite;
    TP_VEC(uint64_t) first_frame_iids; /* an inlined function is a frame too; theirs follow */
    uint64_t last_frame_iid;
    struct tp_interner strings[STRING_TABLE_COUNT];
    struct tp_map counts; /* the weights so far, by processor */
    struct tp_map latest; /* the time of each processor's latest sample */
};

const struct tp_cause tp_timeline_wrong_weight = {
    .name = "timeline_misweighed_sample",
    .severity = TP_WARNING,
    .message = "{#sample} will show the wrong weight: a timeline stores a running count, and {this "
               "one is|these are} negative or out of time order. Write .tps or .pb.gz to keep the "
               "weights.",
};

/* Timebase.counter, which is all that tells a reader that the counts are nanoseconds. */
enum { COUNTER_CPU_CLOCK = 1, COUNTER_TASK_CLOCK = 3 };

static uint64_t intern_bytes(struct tp_timeline_input *input, struct tp_sample_sequence *sequence,
                             enum string_table table, void *bytes, size_t size)
{
    size_t known = sequence->strings[table].keys.count;
    uint32_t iid = tp_intern(&sequence->strings[table], bytes, size);

    if (iid > known) {
        Perfetto__InternedString string = PERFETTO__INTERNED_STRING__INIT;
        Perfetto__InternedString *list = &string;
        Perfetto__InternedData data = PERFETTO__INTERNED_DATA__INIT;

        TP_SET(string, iid, iid);
        TP_SET(string, str, ((ProtobufCBinaryData){.len = size, .data = bytes}));
        data.function_names = data.source_paths = data.mapping_paths = data.build_ids = &list;
        data.n_function_names = table == FUNCTION_NAMES;
        data.n_source_paths = table == SOURCE_PATHS;
        data.n_mapping_paths = table == MAPPING_PATHS;
        data.n_build_ids = table == BUILD_IDS;
        tp_timeline_put_interned(input, sequence->id, &data);
    }
    return iid;
}

static uint64_t intern_text(struct tp_timeline_input *input, struct tp_sample_sequence *sequence,
                            enum string_table table, const char *text)
{
    char *valid = tp_timeline_text(input, text);

    return intern_bytes(input, sequence, table, valid, strlen(valid));
}

static uint64_t intern_build_id(struct tp_timeline_input *input,
                                struct tp_sample_sequence *sequence, const char *hex)
{
    size_t size = strlen(hex) / 2;
    uint8_t *bytes = tp_arena_alloc(&input->scratch, size);

    for (size_t i = 0; i < size; i++) {
        const char digits[] = {hex[2 * i], hex[2 * i + 1], '\0'};

        bytes[i] = (uint8_t)strtoul(digits, NULL, 16);
    }
    return intern_bytes(input, sequence, BUILD_IDS, bytes, size);
}

static void intern_mapping(struct tp_timeline_input *input, struct tp_sample_sequence *sequence,
                           uint32_t id)
{
    const struct tp_mapping *row = tp_mapping_of(input->stream, id);
    Perfetto__Mapping mapping = PERFETTO__MAPPING__INIT;
    Perfetto__InternedData data = PERFETTO__INTERNED_DATA__INIT;

    TP_EXTEND(&sequence->has_mapping, (size_t)id + 1);
    if (sequence->has_mapping.items[id])
        return;
    sequence->has_mapping.items[id] = true;

    /* A reader puts a slash before each part of a path. */
    uint64_t path = intern_text(input, sequence, MAPPING_PATHS, row->name + (row->name[0] == '/'));

    TP_SET(mapping, iid, id);
    TP_SET(mapping, build_id, intern_build_id(input, sequence, row->build_id));
    TP_SET(mapping, start, row->start);
    TP_SET(mapping, end, row->end);
    TP_SET(mapping, exact_offset, row->exact_offset);
    TP_SET(mapping, start_offset, row->start_offset);
    TP_SET(mapping, load_bias, row->load_bias);
    mapping.n_path_string_ids = 1;
    mapping.path_string_ids = &path;
    data.n_mappings = 1;
    data.mappings = (Perfetto__Mapping *[]){&mapping};
    tp_timeline_put_interned(input, sequence->id, &data);
}

static void put_frame(struct tp_timeline_input *input, struct tp_sample_sequence *sequence,
                      const struct tp_frame *row, struct tp_source_line place)
{
    static const int32_t kinds[] = {
        [TP_FRAME_NATIVE] = TP_PERFETTO_FRAME_NATIVE,
        [TP_FRAME_KERNEL] = TP_PERFETTO_FRAME_KERNEL,
        [TP_FRAME_JIT] = TP_PERFETTO_FRAME_JIT,
        [TP_FRAME_MANAGED] = TP_PERFETTO_FRAME_INTERPRETED,
    };
    Perfetto__Frame frame = PERFETTO__FRAME__INIT;
    Perfetto__InternedData data = PERFETTO__INTERNED_DATA__INIT;

    TP_SET(frame, iid, ++sequence->last_frame_iid);
    TP_SET(frame, function_name_id,
           intern_text(input, sequence, FUNCTION_NAMES,
                       tp_timeline_function_name(input, place.function)));
    if (row->mapping != 0) {
        intern_mapping(input, sequence, row->mapping);
        TP_SET(frame, mapping_id, row->mapping);
        TP_SET(frame, rel_pc, row->rel_pc);
    }
    if (place.file[0] != '\0')
        TP_SET(frame, source_path_iid, intern_text(input, sequence, SOURCE_PATHS, place.file));
    if (place.line != 0)
        TP_SET(frame, line_number, place.line);
    if (row->type < TP_COUNT_OF(kinds))
        TP_SET(frame, kind, kinds[row->type]);
    data.n_frames = 1;
    data.frames = (Perfetto__Frame *[]){&frame};
    tp_timeline_put_interned(input, sequence->id, &data);
}

/* Returns the iid of the frame's own function. */
static uint64_t intern_frame(struct tp_timeline_input *input, struct tp_sample_sequence *sequence,
                             uint32_t id)
{
    TP_EXTEND(&sequence->first_frame_iids, (size_t)id + 1);
    if (sequence->first_frame_iids.items[id] == 0) {
        const struct tp_frame *row = tp_frame_of(input->stream, id);
        const char *name = tp_timeline_frame_name(input, row);

        sequence->first_frame_iids.items[id] = sequence->last_frame_iid + 1;
        for (size_t level = 0; level < tp_frame_levels(row); level++)
            put_frame(input, sequence, row, tp_frame_level(row, name, level));
    }
    return sequence->first_frame_iids.items[id];
}

static void intern_stack(struct tp_timeline_input *input, struct tp_sample_sequence *sequence,
                         uint32_t leaf)
{
    const struct tp_stream *stream = input->stream;
    Perfetto__Callstack stack = PERFETTO__CALLSTACK__INIT;
    Perfetto__InternedData data = PERFETTO__INTERNED_DATA__INIT;

    TP_EXTEND(&sequence->has_callsite, (size_t)leaf + 1);
    if (sequence->has_callsite.items[leaf])
        return;
    sequence->has_callsite.items[leaf] = true;

    for (uint32_t id = leaf; id != 0; id = tp_callsite_of(stream, id)->parent)
        stack.n_frame_ids +=
            tp_frame_levels(tp_frame_of(stream, tp_callsite_of(stream, id)->frame));
    stack.frame_ids = tp_arena_alloc(&input->scratch, stack.n_frame_ids * sizeof(uint64_t));

    size_t unfilled = stack.n_frame_ids;

    for (uint32_t id = leaf; id != 0; id = tp_callsite_of(stream, id)->parent) {
        uint32_t frame = tp_callsite_of(stream, id)->frame;
        uint64_t first_iid = intern_frame(input, sequence, frame);

        for (size_t level = tp_frame_levels(tp_frame_of(stream, frame)); level-- > 0;)
            stack.frame_ids[--unfilled] = first_iid + level;
    }
    TP_SET(stack, iid, leaf);
    data.n_callstacks = 1;
    data.callstacks = (Perfetto__Callstack *[]){&stack};
    tp_timeline_put_interned(input, sequence->id, &data);
}

static struct tp_sample_sequence *create_sequence(struct tp_timeline_input *input,
                                                  const struct tp_event *event)
{
    struct tp_sample_sequence *sequence = TP_NEW(struct tp_sample_sequence);
    Perfetto__Timebase timebase = PERFETTO__TIMEBASE__INIT;
    Perfetto__PerfSampleDefaults sample_defaults = PERFETTO__PERF_SAMPLE_DEFAULTS__INIT;
    Perfetto__TracePacketDefaults defaults = PERFETTO__TRACE_PACKET_DEFAULTS__INIT;
    Perfetto__TracePacket packet = PERFETTO__TRACE_PACKET__INIT;

    sequence->id = ++input->timeline->last_sequence;
    timebase.name = tp_timeline_text(input, event->name);
    if (tp_starts_with(event->name, "cpu-clock"))
        TP_SET(timebase, counter, COUNTER_CPU_CLOCK);
    else if (tp_starts_with(event->name, "task-clock"))
        TP_SET(timebase, counter, COUNTER_TASK_CLOCK);
    sample_defaults.timebase = &timebase;
    defaults.perf_sample_defaults = &sample_defaults;
    packet.trace_packet_defaults = &defaults;
    TP_SET(packet, sequence_flags, TP_PERFETTO_STATE_CLEARED);
    tp_timeline_put(input, sequence->id, &packet);
    return sequence;
}

void tp_sample_sequence_destroy(struct tp_sample_sequence *sequence)
{
    if (sequence == NULL)
        return;
    free(sequence->has_mapping.items);
    free(sequence->has_callsite.items);
    free(sequence->first_frame_iids.items);
    for (size_t i = 0; i < TP_COUNT_OF(sequence->strings); i++)
        tp_interner_deinit(&sequence->strings[i]);
    tp_map_deinit(&sequence->counts);
    tp_map_deinit(&sequence->latest);
    free(sequence);
}

static struct tp_sample_sequence *sequence_of(struct tp_timeline_input *input, uint32_t event_id)
{
    TP_EXTEND(&input->sample_sequences, (size_t)event_id + 1);
    if (input->sample_sequences.items[event_id] == NULL)
        input->sample_sequences.items[event_id] =
            create_sequence(input, tp_event_of(input->stream, event_id));
    return input->sample_sequences.items[event_id];
}

uint32_t tp_timeline_heap_sequence(struct tp_timeline_input *input)
{
    return sequence_of(input, 0)->id;
}

void tp_timeline_intern_heap_stack(struct tp_timeline_input *input, uint32_t callsite)
{
    intern_stack(input, sequence_of(input, 0), callsite);
}

void tp_timeline_put_sample(struct tp_timeline_input *input, const struct tp_sample *row)
{
    const struct tp_event *event = tp_event_of(input->stream, row->event_id);
    const struct tp_thread_track *track = tp_timeline_track(input, row->thread_id);
    Perfetto__PerfSample sample = PERFETTO__PERF_SAMPLE__INIT;
    Perfetto__TracePacket packet = PERFETTO__TRACE_PACKET__INIT;
    struct tp_sample_sequence *sequence = sequence_of(input, row->event_id);

    TP_SET(sample, pid, (uint32_t)input->processes.items[track->process].pid);
    TP_SET(sample, tid, (uint32_t)track->tid);
    TP_SET(sample, cpu_mode, (int32_t)row->mode); /* the values are the same */
    if (row->cpu >= 0)
        TP_SET(sample, cpu, (uint32_t)row->cpu);
    if (row->callsite != 0) {
        intern_stack(input, sequence, row->callsite);
        TP_SET(sample, callstack_iid, row->callsite);
    }
    if (event->has_weight) {
        uint64_t time = tp_timeline_time(input, row->ts);

        tp_lose(&input->stream->losses, &tp_timeline_wrong_weight,
                row->weight < 0 || time < tp_map_get(&sequence->latest, (uint32_t)row->cpu));
        tp_map_set(&sequence->latest, (uint32_t)row->cpu, time);
        TP_SET(sample, timebase_count,
               tp_map_get(&sequence->counts, (uint32_t)row->cpu) + (uint64_t)row->weight);
        tp_map_set(&sequence->counts, (uint32_t)row->cpu, sample.timebase_count);
    }
    TP_SET(packet, timestamp, tp_timeline_time(input, row->ts));
    TP_SET(packet, sequence_flags, TP_PERFETTO_NEEDS_STATE);
    packet.perf_sample = &sample;
    tp_timeline_put(input, sequence->id, &packet);
}
