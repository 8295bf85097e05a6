#include "base/protobuf.h"
#include "catalog/entries.h"

const struct tp_option_spec tp_followers_option = {
    "followers", NULL,
    .help = "also write the follower counters of Perfetto samples, each as an event of its own"};

/* A trace is a list of packets in field 1. A pprof profile usually starts with field 1 too, but
 * there it is a sample type, whose fields 1 and 2 are numbers. In a packet they are messages. */
static enum tp_confidence recognise(const struct tp_excerpt *start)
{
    enum { LAST_SAMPLE_TYPE_FIELD = 2 };
    struct tp_cursor bytes = start->bytes;
    struct tp_proto_field field;

    do {
        if (!start->is_binary || !tp_next_is(&bytes, "\n") || !tp_proto_field_head(&bytes, &field))
            return TP_NOT_THIS;
    } while (field.value == 0);

    bool is_whole = field.value <= bytes.left;
    struct tp_cursor packet = tp_take_cursor(&bytes, TP_MIN(field.value, bytes.left));
    struct tp_cursor first = packet;

    if (!tp_proto_field_head(&first, &field) ||
        (field.number <= LAST_SAMPLE_TYPE_FIELD && field.wire_type == PROTOBUF_C_WIRE_TYPE_VARINT))
        return TP_NOT_THIS;
    while (tp_proto_next_field(&packet, &field))
        continue;
    return is_whole && packet.overrun ? TP_NOT_THIS : TP_LIKELY;
}

const struct tp_format tp_perfetto_format = {
    .name = "a Perfetto trace",
    .recognise = recognise,
    .tool = "perfetto-tokenize",
    .options = TP_OPTIONS(&tp_followers_option),
    .resolving = "jit-resolve frame-intern frame-symbolize",
};
