#include "sinks/perfetto/timeline_input.h"

#include "base/protobuf.h"
#include "base/text.h"
#include "model/names.h"
#include "sources/perfetto/wire.h"

void tp_timeline_put(struct tp_timeline_input *input, uint32_t sequence,
                     Perfetto__TracePacket *packet)
{
    TP_SET(*packet, trusted_packet_sequence_id, sequence);
    tp_proto_pack_field(&input->timeline->packets, TP_PERFETTO_PACKET_FIELD, &packet->base);
}

char *tp_timeline_text(struct tp_timeline_input *input, const char *text)
{
    input->valid_text.size = 0;
    tp_append_utf8(&input->valid_text, text, strlen(text));
    return tp_arena_strdup(&input->scratch, tp_buffer_string(&input->valid_text));
}

char *tp_timeline_frame_name(struct tp_timeline_input *input, const struct tp_frame *frame)
{
    input->text.size = 0;
    tp_append_frame_name(&input->text, input->stream, frame);
    if (input->timeline->signatures)
        tp_append_string(&input->text, frame->signature);
    return tp_timeline_text(input, tp_buffer_string(&input->text));
}
