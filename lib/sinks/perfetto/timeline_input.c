/* Packets and their strings, for every kind of event. */
#include "base/text.h"
#include "model/names.h"
#include "model/short_name.h"
#include "sinks/perfetto/timeline.h"
#include "sources/perfetto/wire.h"

void tp_timeline_put(struct tp_timeline_input *input, uint32_t sequence,
                     Perfetto__TracePacket *packet)
{
    TP_SET(*packet, trusted_packet_sequence_id, sequence);
    tp_proto_pack_field(&input->timeline->packets, TP_PERFETTO_PACKET_FIELD, &packet->base);
}

void tp_timeline_put_interned(struct tp_timeline_input *input, uint32_t sequence,
                              Perfetto__InternedData *data)
{
    Perfetto__TracePacket packet = PERFETTO__TRACE_PACKET__INIT;

    packet.interned_data = data;
    tp_timeline_put(input, sequence, &packet);
}

void tp_timeline_put_ftrace(struct tp_timeline_input *input, int32_t cpu, int64_t ts, int32_t tid,
                            Perfetto__FtraceEvent *event)
{
    Perfetto__FtraceEventBundle bundle = PERFETTO__FTRACE_EVENT_BUNDLE__INIT;
    Perfetto__TracePacket packet = PERFETTO__TRACE_PACKET__INIT;

    TP_SET(*event, pid, (uint32_t)tid); /* Perfetto needs this and the processor even if 0 */
    TP_SET(*event, timestamp, tp_timeline_time(input, ts));
    TP_SET(bundle, cpu, (uint32_t)cpu);
    bundle.n_event = 1;
    bundle.event = &event;
    packet.ftrace_events = &bundle;
    tp_timeline_put(input, input->sequence, &packet);
}

bool tp_timeline_write(struct tp_timeline *timeline, struct tp_error *err)
{
    size_t size = timeline->packets.size;

    timeline->packets.size = 0;
    if (fwrite(tp_buffer_extend(&timeline->packets, 0), 1, size, timeline->output->file) != size ||
        fflush(timeline->output->file) != 0)
        return tp_fail_errno(err, timeline->output->name, "cannot write");
    return true;
}

char *tp_timeline_text(struct tp_timeline_input *input, const char *text)
{
    input->valid_text.size = 0;
    tp_append_utf8(&input->valid_text, text, strlen(text));
    return tp_arena_strdup(&input->scratch, tp_buffer_string(&input->valid_text));
}

char *tp_timeline_function_name(struct tp_timeline_input *input, const char *name)
{
    if (!input->timeline->short_names)
        return tp_timeline_text(input, name);

    struct tp_buffer short_name = {0};

    tp_append_short_name(&short_name, name);

    char *text = tp_timeline_text(input, tp_buffer_string(&short_name));

    tp_buffer_deinit(&short_name);
    return text;
}

char *tp_timeline_frame_name(struct tp_timeline_input *input, const struct tp_frame *frame)
{
    input->text.size = 0;
    tp_append_frame_name(&input->text, input->stream, frame);
    if (input->timeline->signatures)
        tp_append_string(&input->text, frame->signature);
    return tp_timeline_function_name(input, tp_buffer_string(&input->text));
}
