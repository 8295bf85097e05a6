#include "sources/perfetto/tokenize.h"

#include <inttypes.h>

#include "base/platform.h"
#include "base/proto_decoder.h"
#include "catalog/recognise.h"
#include "sources/common/kit.h"
#include "sources/perfetto/frame_timeline.h"
#include "sources/perfetto/ftrace.h"
#include "sources/perfetto/heap_dumps.h"
#include "sources/perfetto/packet_counts.h"
#include "sources/perfetto/stack_samples.h"
#include "sources/perfetto/stats.h"
#include "sources/perfetto/track_events.h"
#include "sources/perfetto/v8.h"
#include "sources/perfetto/wire.h"

/* With this many packets, the sorter will soon need enough memory for huge pages to pay. */
enum { MANY_PACKETS = 1 << 11 };

static const struct tp_cause needs_state = {
    .name = "packet_skipped_seq_needs_incremental_state_invalid",
    .severity = TP_WARNING,
    .message = "{#packet} {was|were} skipped: {it depends|they depend} on earlier packets that "
               "were lost. Record with a larger buffer.",
};

static const struct tp_cause bad_snapshot = {
    .name = "invalid_clock_snapshots",
    .severity = TP_WARNING,
    .message = "{#clock snapshot} {has|have} too many clocks, and {was|were} skipped: {detail}.",
};

static const struct tp_cause other_machine = {
    .name = "perfetto_other_machine",
    .severity = TP_WARNING,
    .message = "{#packet} from other machines {was|were} skipped: those have their own clocks "
               "and process ids.",
};

struct reader {
    struct tp_perfetto_packet_counts counts;
    struct tp_perfetto_sequences sequences;
    struct tp_perfetto_tracks tracks;
    struct tp_perfetto_clocks clocks;
    struct tp_kit kit;
    struct tp_perfetto_ftrace ftrace;
    struct tp_perfetto_frames frames;
    struct tp_perfetto_callstacks callstacks;
    struct tp_perfetto_samples samples;
    struct tp_perfetto_heap_dumps heap_dumps;
    struct tp_perfetto_v8 v8;
    struct tp_proto_decoder *track_event_decoder;
    uint32_t machine_id;   /* of the first packet */
    struct tp_arena arena; /* for one packet */
};

static void reader_init(struct reader *reader, struct tp_losses *losses, bool followers)
{
    struct tp_kit *kit = &reader->kit;
    struct tp_perfetto_clocks *clocks = &reader->clocks;

    *reader = (struct reader){
        .track_event_decoder = tp_proto_decoder_create(&perfetto__track_event__descriptor),
        .tracks = {.threads = &kit->threads},
        .ftrace = {.kit = kit, .clocks = clocks, .counts = &reader->counts},
        .frames = {.kit = kit},
        .callstacks = {.tracks = &reader->tracks, .losses = losses},
        .samples = {.kit = kit,
                    .clocks = clocks,
                    .callstacks = &reader->callstacks,
                    .followers = followers},
        .heap_dumps = {.kit = kit, .clocks = clocks, .callstacks = &reader->callstacks},
        .v8 = {.kit = kit},
    };
    tp_kit_init(kit, TP_SORTER_MEMORY, losses);
    tp_perfetto_clocks_init(clocks, &kit->timeline);
}

static void reader_deinit(struct reader *reader)
{
    tp_perfetto_sequences_deinit(&reader->sequences);
    tp_perfetto_tracks_deinit(&reader->tracks);
    tp_perfetto_clocks_deinit(&reader->clocks);
    tp_tally_deinit(&reader->counts.events);
    tp_kit_deinit(&reader->kit);
    tp_perfetto_ftrace_deinit(&reader->ftrace);
    tp_perfetto_frames_deinit(&reader->frames);
    tp_perfetto_callstacks_deinit(&reader->callstacks);
    tp_perfetto_samples_deinit(&reader->samples);
    tp_perfetto_heap_dumps_deinit(&reader->heap_dumps);
    tp_perfetto_v8_deinit(&reader->v8);
    tp_proto_decoder_destroy(reader->track_event_decoder);
    tp_arena_deinit(&reader->arena);
}

/* In file order */

/* Returns NULL for a payload that the schema leaves out. */
static const ProtobufCFieldDescriptor *payload_field(uint32_t kind)
{
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field(&perfetto__trace_packet__descriptor, kind);

    return field != NULL && field->type == PROTOBUF_C_TYPE_MESSAGE ? field : NULL;
}

static bool is_read(uint32_t kind)
{
    return payload_field(kind) != NULL;
}

/* Returns NULL if the payload is not read, or is malformed. */
static const void *unpack_payload(struct reader *reader, const struct tp_perfetto_packet *packet)
{
    bool is_kept = packet->kind == TP_PERFETTO_MODULE_SYMBOLS ||
                   packet->kind == TP_PERFETTO_DEOBFUSCATION_MAPPING;
    struct tp_arena *arena = is_kept ? &reader->callstacks.symbols.arena : &reader->arena;
    const void *message;

    if (packet->kind == TP_PERFETTO_TRACK_EVENT)
        message = tp_proto_decode(reader->track_event_decoder, packet->payload.items,
                                  packet->payload.count, arena);
    else if (is_read(packet->kind))
        message = tp_proto_unpack(payload_field(packet->kind)->descriptor,
                                  tp_perfetto_part(packet->payload), arena);
    else
        return NULL;
    if (message == NULL)
        tp_lose(reader->kit.losses, &tp_perfetto_malformed, 1);
    return message;
}

static void set_thread(struct tp_perfetto_sequence *sequence,
                       const Perfetto__ThreadDescriptor *thread)
{
    if (thread == NULL)
        return;
    sequence->has_thread = sequence->has_running_times = true;
    sequence->pid = thread->pid;
    sequence->tid = (int32_t)thread->tid;
    sequence->monotonic_us = (uint64_t)thread->reference_timestamp_us;
    sequence->thread_time_us = (uint64_t)thread->reference_thread_time_us;
}

static void read_payload(struct reader *reader, struct tp_perfetto_sequence *sequence,
                         struct tp_time time, uint32_t kind, const void *message)
{
    switch (kind) {
    case TP_PERFETTO_TRACK_EVENT:
        tp_perfetto_read_track_event(&reader->kit, &reader->tracks, &reader->clocks, sequence, time,
                                     message);
        break;
    case TP_PERFETTO_PERF_SAMPLE:
        tp_perfetto_read_perf_sample(&reader->samples, sequence, time, message);
        break;
    case TP_PERFETTO_STREAMING_PROFILE:
        tp_perfetto_read_streaming_profile(&reader->samples, sequence, message);
        break;
    case TP_PERFETTO_HEAP_PROFILE:
        tp_perfetto_read_heap_dump(&reader->heap_dumps, sequence, time, message);
        break;
    case TP_PERFETTO_PROCESS_TREE:
        tp_perfetto_add_process_tree(&reader->tracks, message);
        break;
    case TP_PERFETTO_PROCESS_DESCRIPTOR:
        tp_perfetto_describe_process(&reader->tracks, message);
        break;
    case TP_PERFETTO_THREAD_DESCRIPTOR:
        tp_perfetto_describe_thread(&reader->tracks, message);
        set_thread(sequence, message);
        break;
    case TP_PERFETTO_TRACK_DESCRIPTOR:
        tp_perfetto_describe_track(&reader->tracks, message);
        set_thread(sequence, ((const Perfetto__TrackDescriptor *)message)->thread);
        break;
    case TP_PERFETTO_MODULE_SYMBOLS:
        tp_perfetto_add_symbols(&reader->callstacks.symbols, message);
        break;
    case TP_PERFETTO_DEOBFUSCATION_MAPPING:
        tp_perfetto_add_deobfuscation(&reader->callstacks.symbols, message);
        break;
    case TP_PERFETTO_PACKAGES_LIST:
        tp_perfetto_add_packages(&reader->callstacks.symbols, message);
        break;
    case TP_PERFETTO_V8_JS_CODE:
    case TP_PERFETTO_V8_INTERNAL_CODE:
    case TP_PERFETTO_V8_WASM_CODE:
    case TP_PERFETTO_V8_REG_EXP_CODE:
    case TP_PERFETTO_V8_CODE_MOVE:
        tp_perfetto_read_v8(&reader->v8, sequence, time, kind, message);
        break;
    case TP_PERFETTO_SYS_STATS:
        tp_timeline_extend(&reader->kit.timeline, time);
        tp_perfetto_read_sys_stats(&reader->kit, time, message);
        break;
    case TP_PERFETTO_PROCESS_STATS:
        tp_timeline_extend(&reader->kit.timeline, time);
        tp_perfetto_read_process_stats(&reader->kit, time, message);
        break;
    case TP_PERFETTO_FRAME_TIMELINE:
        tp_perfetto_read_frame_event(&reader->frames, time, message);
        break;
    case TP_PERFETTO_SERVICE_EVENT:
        tp_perfetto_read_service_event(&reader->ftrace, time, message);
        break;
    case TP_PERFETTO_FTRACE_STATS:
        reader->ftrace.keeps_old_events |=
            ((const Perfetto__FtraceStats *)message)->preserve_ftrace_buffer != 0;
        break;
    case TP_PERFETTO_SYSTEM_INFO:
        tp_perfetto_read_system_info(&reader->ftrace, message);
        break;
    default:
        break;
    }
}

static void read_snapshot(struct reader *reader, const struct tp_perfetto_sequence *sequence,
                          const struct tp_perfetto_packet *packet)
{
    const Perfetto__ClockSnapshot *snapshot = unpack_payload(reader, packet);

    if (snapshot != NULL && !tp_perfetto_add_snapshot(&reader->clocks, sequence->number, snapshot))
        tp_lose_because(reader->kit.losses, &bad_snapshot, 1, "the limit is %d",
                        TP_MAX_SNAPSHOT_CLOCKS);
}

/* A packet with no timestamp gets the latest time so far. */
static struct tp_time time_of(struct reader *reader, const struct tp_perfetto_sequence *sequence,
                              const struct tp_perfetto_packet *packet)
{
    if (!packet->has_timestamp)
        return (struct tp_time){.nanoseconds = (uint64_t)reader->kit.timeline.end};
    return tp_perfetto_read_clock(&reader->clocks, sequence->number,
                                  packet->clock_id != 0 ? packet->clock_id
                                                        : sequence->defaults->timestamp_clock_id,
                                  packet->timestamp);
}

static void read_packet(struct reader *reader, const struct tp_perfetto_packet *packet)
{
    size_t first_new;
    struct tp_perfetto_sequence *sequence =
        tp_perfetto_enter_sequence(&reader->sequences, packet, &first_new, reader->kit.losses);

    tp_arena_reset(&reader->arena);
    tp_perfetto_count(&reader->counts, packet->kind);
    if (reader->counts.packets == MANY_PACKETS)
        tp_prefer_huge_pages(64 * TP_MIB);
    if (packet->follows_loss && !packet->is_first && sequence->has_track_events) {
        tp_add_lost_events(&reader->kit.slices, sequence->last_event_time, sequence->number);
        sequence->has_track_events = false;
    }
    for (size_t i = first_new; i < sequence->interned.count; i++)
        if (sequence->interned.items[i].table == TP_PERFETTO_V8_ISOLATES)
            tp_perfetto_add_isolate(&reader->v8, sequence->interned.items[i].message);

    if (packet->kind == TP_PERFETTO_CLOCK_SNAPSHOT) {
        read_snapshot(reader, sequence, packet);
        return;
    }
    if ((packet->flags & TP_PERFETTO_NEEDS_STATE) && !sequence->valid) {
        tp_lose(reader->kit.losses, &needs_state, is_read(packet->kind));
        return;
    }

    struct tp_time time = time_of(reader, sequence, packet);

    if (packet->kind == TP_PERFETTO_FTRACE_EVENTS) {
        tp_perfetto_read_ftrace(&reader->ftrace, sequence, tp_perfetto_part(packet->payload),
                                packet->follows_loss && sequence->has_ftrace, &reader->arena);
        sequence->has_ftrace = true;
        return;
    }

    const void *message = unpack_payload(reader, packet);
    if (message != NULL)
        read_payload(reader, sequence, time, packet->kind, message);
}

static void on_packet(void *context, const struct tp_perfetto_packet *packet)
{
    struct reader *reader = context;

    if (reader->counts.packets == 0)
        reader->machine_id = packet->machine_id;
    if (packet->machine_id == reader->machine_id)
        read_packet(reader, packet);
    else
        tp_lose(reader->kit.losses, &other_machine, 1);
}

/* In time order */

static void write_item(void *context, int64_t ts, struct tp_cursor item, struct tp_writer *out)
{
    struct reader *reader = context;

    if (item.next[0] == TP_ITEM_SAMPLE)
        tp_perfetto_write_sample(&reader->samples, ts, item, out);
    else if (item.next[0] == TP_ITEM_HEAP)
        tp_perfetto_write_heap_change(&reader->heap_dumps, ts, item, out);
    else if (item.next[0] == TP_ITEM_RSS)
        tp_perfetto_write_rss(&reader->ftrace, ts, item, out);
    else if (item.next[0] == TP_ITEM_FRAME)
        tp_perfetto_write_frame(&reader->frames, ts, item, out);
    else
        tp_perfetto_write_code(&reader->v8, ts, item, out);
}

static void set_loss_totals(const struct reader *reader)
{
    struct tp_losses *losses = reader->kit.losses;
    const uint64_t *packets = reader->counts.payloads;
    uint64_t samples = reader->samples.count;
    uint64_t v8_events = 0;

    for (int kind = TP_PERFETTO_V8_JS_CODE; kind <= TP_PERFETTO_V8_CODE_MOVE; kind++)
        v8_events += packets[kind];
    tp_loss_out_of(losses, &tp_lost_samples, samples + tp_loss_count(losses, &tp_lost_samples));
    tp_set_loss_totals(losses, "sample", samples + reader->heap_dumps.sample_count);
    tp_set_loss_totals(losses, "stack", samples);
    tp_set_loss_totals(losses, "heap sample", reader->heap_dumps.sample_count);
    tp_set_loss_totals(losses, "heap dump", reader->heap_dumps.dump_count);
    tp_set_loss_totals(losses, "track event", packets[TP_PERFETTO_TRACK_EVENT]);
    tp_set_loss_totals(losses, "clock snapshot", packets[TP_PERFETTO_CLOCK_SNAPSHOT]);
    tp_set_loss_totals(losses, "V8 event", v8_events);
    tp_set_loss_totals(losses, "interned entry|interned entries", reader->sequences.entry_count);
}

static bool write_timeline(struct reader *reader, struct tp_input *input, struct tp_error *err)
{
    struct tp_writer *out = tp_input_begin(
        input, (struct tp_header){.source = "perfetto",
                                  .clock = tp_perfetto_trace_clock_name(&reader->clocks),
                                  .order = TP_ORDER_GLOBAL});
    char *packets = tp_format("%" PRIu64, reader->counts.packets);

    tp_put_fact(out, &(struct tp_fact){"packets", packets});
    free(packets);
    tp_perfetto_write_caches(&reader->v8, out);
    if (!tp_kit_write(&reader->kit, write_item, reader, out, err))
        return false;
    set_loss_totals(reader);
    return true;
}

static bool fail_for_nothing_usable(const struct reader *reader, struct tp_error *err)
{
    struct tp_buffer text = {0};

    tp_append_string(&text, "the trace has no samples, slices or JIT code; its packets are ");
    tp_perfetto_append_packet_counts(&text, &reader->counts);
    tp_kit_fail_as_empty(&reader->kit, tp_buffer_string(&text), err);
    tp_buffer_deinit(&text);
    return false;
}

static bool read_trace(struct reader *reader, struct tp_input *input, struct tp_error *err)
{
    tp_perfetto_read_packets(input->source, on_packet, reader, reader->kit.losses);
    tp_perfetto_finish_heap_dumps(&reader->heap_dumps, &reader->sequences);
    tp_perfetto_frames_finish(&reader->frames);
    tp_perfetto_ftrace_finish(&reader->ftrace);
    if (!tp_perfetto_add_unconverted(&reader->clocks, err) || !tp_kit_end_input(&reader->kit, err))
        return false;
    if (reader->kit.timeline.count == 0)
        return fail_for_nothing_usable(reader, err);
    tp_perfetto_note_unread(&reader->counts, is_read, reader->kit.losses);
    return write_timeline(reader, input, err);
}

bool tp_perfetto_tokenize(struct tp_input *input, bool followers, struct tp_error *err)
{
    if (!tp_expect_format(input->source, &tp_perfetto_format, err))
        return false;

    struct reader reader;
    reader_init(&reader, &input->losses, followers);

    bool ok = read_trace(&reader, input, err);
    reader_deinit(&reader);
    return ok;
}
