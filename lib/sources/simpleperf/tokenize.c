#include "sources/simpleperf/tokenize.h"

#include <inttypes.h>

#include "base/protobuf.h"
#include "base/text.h"
#include "model/mapping_name.h"
#include "schemas/simpleperf_report.pb-c.h"
#include "sources/common/kit.h"
#include "sources/common/named_stacks.h"
#include "sources/common/wait_weights.h"

#define MAGIC "SIMPLEPERF"

enum { VERSION = 1 };
enum { EXECUTION_INTERPRETED = 1, EXECUTION_JIT = 2 };
enum state { STATE_UNKNOWN, STATE_ON_CPU, STATE_OFF_CPU };

static const struct tp_cause malformed = {
    .name = "simpleperf_malformed_record",
    .severity = TP_WARNING,
    .message = "{#record} {is|are} malformed, and {was|were} skipped.",
};

static const struct tp_cause missing_file = {
    .name = "simpleperf_missing_file_mapping",
    .severity = TP_WARNING,
    .message = "{#frame} {has|have} no name: the record that describes {its|their} file is "
               "missing.",
};

struct reader {
    struct tp_losses *losses;
    struct tp_sorter *events; /* whole records of samples and switches, by time */
    struct tp_span span;
    uint64_t record_count;
    uint64_t sample_count;
    bool has_switches;
    struct tp_wait_weights waits;

    struct tp_threads threads;
    TP_VEC(const SimpleperfReport__File *) files;
    struct tp_map file_numbers;                  /* by id: an index in `files`, plus 1 */
    const SimpleperfReport__MetaInfo *meta_info; /* NULL if there is none */
    struct tp_arena kept_arena;
    struct tp_arena arena; /* for one record */

    struct tp_writer *out;
    struct tp_map event_rows;
    struct tp_map states;                 /* by tid: an enum state */
    struct tp_interner entries;           /* of call chains, each with its process */
    TP_VEC(struct tp_named_frame) frames; /* by entry, minus 1 */
    struct tp_named_stack stack;
};

/* In file order */

static const SimpleperfReport__Record *unpack(struct tp_cursor bytes, struct tp_arena *arena)
{
    return tp_proto_unpack(&simpleperf_report__record__descriptor, bytes, arena);
}

/* A process has the name of its main thread. */
static void add_thread(struct tp_threads *threads, const SimpleperfReport__Thread *thread)
{
    uint32_t process = tp_process_track(threads, (int32_t)thread->process_id);
    uint32_t track = tp_tid_track(threads, (int32_t)thread->thread_id, 0);

    tp_track_at(threads, track)->parent = process;
    tp_name_track(threads, track, thread->thread_name);
    if (thread->thread_id == thread->process_id)
        tp_name_track(threads, process, thread->thread_name);
}

static void keep(struct reader *reader, const SimpleperfReport__Record *record)
{
    if (record->file != NULL) {
        TP_PUSH(&reader->files, record->file);
        tp_map_set(&reader->file_numbers, record->file->id, reader->files.count);
    }
    if (record->thread != NULL)
        add_thread(&reader->threads, record->thread);
    if (record->meta_info != NULL)
        reader->meta_info = record->meta_info;
}

static void queue(struct reader *reader, uint64_t time, struct tp_cursor bytes)
{
    if (time > INT64_MAX) {
        tp_lose(reader->losses, &malformed, 1);
        return;
    }
    tp_sorter_add(reader->events, time, bytes.next, bytes.left);
    reader->span.start = TP_MIN(reader->span.start, (int64_t)time);
    reader->span.end = TP_MAX(reader->span.end, (int64_t)time);
}

static void read_record(struct reader *reader, struct tp_cursor bytes)
{
    tp_arena_reset(&reader->arena);

    const SimpleperfReport__Record *record = unpack(bytes, &reader->arena);

    reader->record_count++;
    if (record == NULL) {
        tp_lose(reader->losses, &malformed, 1);
    } else if (record->sample != NULL && record->sample->n_callchain > TP_MAX_STACK_DEPTH) {
        tp_lose_because(reader->losses, &malformed, 1, TP_DEEP_STACK_TEXT);
    } else if (record->sample != NULL) {
        reader->sample_count++;
        queue(reader, record->sample->time, bytes);
    } else if (record->context_switch != NULL) {
        reader->has_switches = true;
        queue(reader, record->context_switch->time, bytes);
    } else if (record->lost != NULL) {
        tp_lose(reader->losses, &tp_lost_samples, record->lost->lost_count);
    } else if (record->file != NULL || record->thread != NULL || record->meta_info != NULL) {
        keep(reader, unpack(bytes, &reader->kept_arena));
    }
}

/* Returns no bytes after the last record. It does the same at damage, and counts the input as
 * cut. */
static struct tp_cursor next_record(struct reader *reader, struct tp_source *source)
{
    uint64_t offset = tp_source_offset(source);
    struct tp_cursor prefix = tp_source_take(source, sizeof(uint32_t));
    uint32_t size = tp_u32(&prefix);

    if (size > TP_MAX_PERF_RECORD_BYTES) {
        tp_lose_because(reader->losses, &tp_cut_input, 1,
                        "the record at byte %" PRIu64 " is over the limit of %zu MiB", offset,
                        TP_MAX_PERF_RECORD_BYTES / TP_MIB);
        return (struct tp_cursor){0};
    }

    struct tp_cursor record = tp_source_take(source, size);

    if (prefix.overrun || record.overrun)
        tp_lose_because(reader->losses, &tp_cut_input, 1, "at byte %" PRIu64, offset);
    return record;
}

static bool read_records(struct reader *reader, struct tp_source *source, struct tp_error *err)
{
    struct tp_cursor header = tp_source_take(source, strlen(MAGIC) + sizeof(uint16_t));

    tp_skip(&header, strlen(MAGIC));

    unsigned version = tp_u16(&header);
    if (!header.overrun && version != VERSION)
        return tp_fail(err, "version %u of simpleperf's protobuf export is not supported", version);
    if (header.overrun)
        return true; /* it has no samples, which is an error of its own */
    for (struct tp_cursor record; (record = next_record(reader, source)).left > 0;)
        read_record(reader, record);
    if (tp_loss_count(reader->losses, &tp_cut_input) == 0 && !tp_source_at_end(source))
        tp_lose_because(reader->losses, &tp_cut_input, 1, "more follows the end at byte %" PRIu64,
                        tp_source_offset(source));
    return true;
}

/* In time order */

static const SimpleperfReport__Record *unpack_event(struct reader *reader, struct tp_sorted item)
{
    tp_arena_reset(&reader->arena);
    return unpack(tp_cursor_over(item.bytes, item.size), &reader->arena);
}

static bool traces_off_cpu(const struct reader *reader)
{
    return reader->meta_info != NULL && reader->meta_info->trace_offcpu;
}

static bool is_off_cpu(const struct reader *reader, uint32_t type)
{
    return traces_off_cpu(reader) && type < reader->meta_info->n_event_type &&
           tp_equal(reader->meta_info->event_type[type], TP_SWITCH_TRACEPOINT);
}

/* A sorter can be read only once, so this pass moves the events to a new one. */
static bool measure_waits(struct reader *reader, struct tp_error *err)
{
    struct tp_sorter *events = reader->events;
    struct tp_sorted item;

    reader->events = tp_sorter_create(TP_SORTER_MEMORY / 4);
    while (tp_sorter_next(events, &item)) {
        const SimpleperfReport__Record *record = unpack_event(reader, item);
        const SimpleperfReport__Sample *sample = record->sample;

        if (sample != NULL && is_off_cpu(reader, sample->event_type_id))
            tp_note_switch_sample(&reader->waits, sample->thread_id, item.key);
        else if (sample != NULL)
            tp_note_running(&reader->waits, sample->thread_id, item.key);
        else if (record->context_switch->switch_on)
            tp_note_running(&reader->waits, (int32_t)record->context_switch->thread_id, item.key);
        tp_sorter_add(reader->events, item.key, item.bytes, item.size);
    }

    bool ok = tp_sorter_check(events, err);

    tp_sorter_destroy(events);
    return ok;
}

static uint32_t event_row(struct reader *reader, uint32_t type)
{
    const SimpleperfReport__MetaInfo *meta = reader->meta_info;

    if (meta == NULL || type >= meta->n_event_type)
        type = UINT32_MAX;
    if (tp_map_get(&reader->event_rows, type) == 0) {
        const char *name = type != UINT32_MAX ? meta->event_type[type] : "samples";
        bool is_time = is_off_cpu(reader, type) || tp_starts_with(name, "cpu-clock") ||
                       tp_starts_with(name, "task-clock");
        struct tp_event event = {.name = name,
                                 .type = TP_EVENT_SAMPLES,
                                 .unit = is_time ? "nanoseconds" : "",
                                 .has_weight = true,
                                 .at_switch = tp_equal(name, TP_SWITCH_TRACEPOINT)};

        tp_map_set(&reader->event_rows, type, tp_define_event(reader->out, &event));
    }
    return (uint32_t)tp_map_get(&reader->event_rows, type);
}

/* Returns the thread's track, which then has a row. */
static const struct tp_track *thread_of(struct reader *reader, int32_t tid)
{
    uint32_t track = tp_tid_track(&reader->threads, tid, 0);
    struct tp_track *thread = tp_track_at(&reader->threads, track);

    if (thread->row == 0) {
        struct tp_thread row = tp_describe_track(&reader->threads, track);

        if (row.process == NULL && reader->meta_info != NULL)
            row.process = reader->meta_info->app_package_name;
        thread->row = tp_define_thread(reader->out, &row);
    }
    return thread;
}

static enum tp_frame_type type_of(const char *path, int32_t execution_type)
{
    if (tp_starts_with(path, "[kernel") || tp_ends_with(path, ".ko"))
        return TP_FRAME_KERNEL;
    if (execution_type == EXECUTION_JIT)
        return TP_FRAME_JIT;
    if (execution_type == EXECUTION_INTERPRETED || tp_holds_managed_code(path))
        return TP_FRAME_MANAGED;
    return TP_FRAME_NATIVE;
}

static struct tp_named_frame write_frame(struct reader *reader, int32_t pid,
                                         const SimpleperfReport__CallChainEntry *entry)
{
    uint64_t number = tp_map_get(&reader->file_numbers, entry->file_id);
    const SimpleperfReport__File *file = number != 0 ? reader->files.items[number - 1] : NULL;
    struct tp_frame frame = {.rel_pc = entry->vaddr_in_file};

    if (file != NULL && file->path != NULL) {
        struct tp_mapping mapping = {.name = file->path, .type = TP_MAPPING_USER, .pid = pid};

        frame.type = type_of(file->path, entry->execution_type);
        if (frame.type == TP_FRAME_KERNEL)
            mapping = (struct tp_mapping){.name = file->path, .type = TP_MAPPING_KERNEL};
        frame.mapping = tp_intern_mapping(reader->out, &mapping);
        if ((size_t)entry->symbol_id < file->n_symbol)
            frame.name = file->symbol[entry->symbol_id];
    }
    tp_lose(reader->losses, &missing_file, frame.mapping == 0);
    return (struct tp_named_frame){frame.rel_pc, tp_intern_frame(reader->out, &frame),
                                   frame.type == TP_FRAME_KERNEL};
}

static struct tp_named_frame frame_of(struct reader *reader, int32_t pid,
                                      const SimpleperfReport__CallChainEntry *entry)
{
    const uint64_t key[] = {entry->vaddr_in_file,
                            tp_pair(entry->file_id, (uint32_t)entry->symbol_id),
                            tp_pair((uint32_t)pid, (uint32_t)entry->execution_type)};
    uint32_t id = tp_intern(&reader->entries, key, sizeof key);

    if (id > reader->frames.count)
        TP_PUSH(&reader->frames, write_frame(reader, pid, entry));
    return reader->frames.items[id - 1];
}

static void write_switch(struct reader *reader, uint64_t time, int32_t tid, enum state to)
{
    struct tp_sched_event row = {
        .ts = (int64_t)time,
        .action = to == STATE_ON_CPU ? TP_SCHED_EVENT_SWITCH_IN : TP_SCHED_EVENT_SWITCH_OUT,
        .thread_id = tid != 0 ? thread_of(reader, tid)->row : 0,
        .cpu = -1,
    };

    tp_map_set(&reader->states, (uint32_t)tid, to);
    tp_put_sched_event(reader->out, &row);
}

/* A sample shows that its thread is running, even before its first switch. Early versions of
 * simpleperf record no switches, so there a wait lasts from its sample to the thread's next
 * sample. */
static void infer_switches(struct reader *reader, const SimpleperfReport__Sample *sample)
{
    uint64_t state = tp_map_get(&reader->states, (uint32_t)sample->thread_id);
    bool stops = is_off_cpu(reader, sample->event_type_id);

    if (reader->has_switches ? state == STATE_UNKNOWN && !stops : state != STATE_ON_CPU)
        write_switch(reader, sample->time, sample->thread_id, STATE_ON_CPU);
    if (!reader->has_switches && stops)
        write_switch(reader, sample->time, sample->thread_id, STATE_OFF_CPU);
}

static void write_sample(struct reader *reader, const SimpleperfReport__Sample *message)
{
    struct tp_raw_sample sample = {.ts = (int64_t)message->time,
                                   .tid = message->thread_id,
                                   .event_id = event_row(reader, message->event_type_id),
                                   .weight =
                                       message->has_event_count ? (int64_t)message->event_count : 1,
                                   .cpu = -1,
                                   .adjusted = true};
    const struct tp_track *thread = thread_of(reader, sample.tid);

    sample.pid = tp_track_at(&reader->threads, thread->parent)->id;
    sample.thread_id = thread->row;
    if (is_off_cpu(reader, message->event_type_id))
        sample.weight = (int64_t)tp_take_wait_weight(&reader->waits, reader->losses);
    tp_begin_named_stack(&reader->stack, &sample, message->n_callchain);
    for (size_t i = 0; i < message->n_callchain; i++)
        tp_set_named_frame(&reader->stack, &sample, i,
                           frame_of(reader, sample.pid, message->callchain[i]));
    sample.mode = sample.kernel_pcs > 0 ? TP_RAW_SAMPLE_KERNEL : TP_RAW_SAMPLE_USER;
    tp_put_raw_sample(reader->out, &sample);
    if (traces_off_cpu(reader))
        infer_switches(reader, message);
}

static bool write_events(struct reader *reader, struct tp_input *input, struct tp_error *err)
{
    struct tp_sorted item;

    if (reader->span.start > reader->span.end)
        return tp_fail(err, "this protobuf export of simpleperf has no whole sample");
    if (traces_off_cpu(reader) && !measure_waits(reader, err))
        return false;
    reader->out = tp_input_begin(
        input,
        (struct tp_header){.source = "studio", .clock = "monotonic", .order = TP_ORDER_GLOBAL});
    tp_put_span(reader->out, &reader->span);
    while (tp_sorter_next(reader->events, &item)) {
        const SimpleperfReport__Record *record = unpack_event(reader, item);
        const SimpleperfReport__ContextSwitch *change = record->context_switch;

        if (record->sample != NULL)
            write_sample(reader, record->sample);
        else
            write_switch(reader, change->time, (int32_t)change->thread_id,
                         change->switch_on ? STATE_ON_CPU : STATE_OFF_CPU);
    }
    tp_loss_out_of(reader->losses, &malformed, reader->record_count);
    tp_loss_out_of(reader->losses, &missing_file, reader->frames.count);
    tp_loss_out_of(reader->losses, &tp_lost_samples,
                   reader->sample_count + tp_loss_count(reader->losses, &tp_lost_samples));
    return tp_sorter_check(reader->events, err) && tp_check_wait_weights(&reader->waits, err);
}

bool tp_studio_tokenize(struct tp_input *input, struct tp_error *err)
{
    struct reader reader = {.losses = &input->losses,
                            .events = tp_sorter_create(TP_SORTER_MEMORY),
                            .span.start = INT64_MAX};
    bool ok = read_records(&reader, input->source, err) && write_events(&reader, input, err);

    tp_sorter_destroy(reader.events);
    tp_wait_weights_deinit(&reader.waits);
    tp_map_deinit(&reader.states);
    tp_map_deinit(&reader.file_numbers);
    tp_threads_deinit(&reader.threads);
    tp_map_deinit(&reader.event_rows);
    tp_named_stack_deinit(&reader.stack);
    tp_arena_deinit(&reader.kept_arena);
    tp_arena_deinit(&reader.arena);
    tp_interner_deinit(&reader.entries);
    free(reader.files.items);
    free(reader.frames.items);
    return ok;
}
