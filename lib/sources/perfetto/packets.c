#include "sources/perfetto/packets.h"

#include <inttypes.h>

#include "base/decompress.h"
#include "base/limits.h"
#include "sources/common/tally.h"
#include "sources/perfetto/wire.h"

/* Fields of TracePacket. */
enum {
    TIMESTAMP = 8,
    SEQUENCE_ID = 10,
    INTERNED_DATA = 12,
    SEQUENCE_FLAGS = 13,
    STATE_CLEARED = 41,
    PREVIOUS_DROPPED = 42,
    DEFLATE_PACKETS = 50,
    CLOCK_ID = 58,
    DEFAULTS = 59,
    FIRST_ON_SEQUENCE = 87,
    MACHINE_ID = 98,
    ZSTD_PACKETS = 133,
};

#define INFLATE_STEP (256 * TP_KIB)

const struct tp_cause tp_perfetto_malformed = {
    .name = "perfetto_malformed_packet",
    .severity = TP_WARNING,
    .message = "{#packet} {is|are} malformed, and {was|were} skipped.",
};

static const struct tp_cause oversized = {
    .name = "perfetto_oversized_packet",
    .severity = TP_WARNING,
    .message = "{#packet} {is|are} over the size limit of {detail}, and {was|were} skipped.",
};

static const struct tp_cause bad_compression = {
    .name = "perfetto_bad_compressed_packet",
    .severity = TP_WARNING,
    .message = "{#compressed packet} could not be read to the end.",
};

struct splitter {
    tp_perfetto_on_packet *on_packet;
    void *context;
    struct tp_losses *losses;
    struct tp_buffer inflated;
    uint64_t count; /* of packets, compressed or not */
    uint64_t compressed_count;
    uint64_t unpacked_size; /* of all compressed packets so far */
};

static void take_number(struct tp_perfetto_packet *packet, uint32_t number, uint64_t value)
{
    switch (number) {
    case TIMESTAMP:
        packet->timestamp = value;
        packet->has_timestamp = true;
        break;
    case SEQUENCE_ID:
        packet->sequence_id = (uint32_t)value;
        break;
    case SEQUENCE_FLAGS:
        packet->flags |= (uint32_t)value;
        break;
    case STATE_CLEARED:
        packet->flags |= value != 0 ? TP_PERFETTO_STATE_CLEARED : 0;
        break;
    case PREVIOUS_DROPPED:
        packet->follows_loss = value != 0;
        break;
    case FIRST_ON_SEQUENCE:
        packet->is_first = value != 0;
        break;
    case CLOCK_ID:
        packet->clock_id = (uint32_t)value;
        break;
    case MACHINE_ID:
        packet->machine_id = (uint32_t)value;
        break;
    default:
        break;
    }
}

static TP_ALWAYS_INLINE bool read_outer_fields(struct tp_cursor bytes,
                                               struct tp_perfetto_packet *packet)
{
    struct tp_proto_field field;

    *packet = (struct tp_perfetto_packet){0};
    while (tp_proto_next_field(&bytes, &field)) {
        struct tp_bytes part = {field.bytes.next, field.bytes.left};

        if (field.wire_type != PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED) {
            take_number(packet, field.number, field.value);
        } else if (field.number == INTERNED_DATA) {
            packet->interned_data = part;
        } else if (field.number == DEFAULTS) {
            packet->defaults = part;
        } else {
            packet->kind = field.number;
            packet->payload = part;
        }
    }
    return !bytes.overrun;
}

static bool is_packet(const struct tp_proto_field *field)
{
    return field->number == TP_PERFETTO_PACKET_FIELD && field->value > 0 &&
           field->wire_type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED;
}

static bool is_compressed(const struct tp_perfetto_packet *packet)
{
    return packet->kind == DEFLATE_PACKETS || packet->kind == ZSTD_PACKETS;
}

/* Returns false if the data is damaged or too large. `inflated` has what came out until then. */
static bool inflate_packets(const struct tp_perfetto_packet *wrapper, struct tp_buffer *inflated)
{
    struct tp_decompressor *decompressor =
        tp_decompressor_create(wrapper->kind == ZSTD_PACKETS ? TP_CODEC_ZSTD : TP_CODEC_DEFLATE);
    struct tp_cursor input = tp_perfetto_part(wrapper->payload);
    size_t size;

    inflated->size = 0;
    do {
        uint8_t *room = tp_buffer_extend(inflated, INFLATE_STEP);

        size = tp_decompress(decompressor, &input, room, INFLATE_STEP);
        inflated->size -= INFLATE_STEP - size;
    } while (size > 0 && inflated->size <= TP_MAX_PERFETTO_PACKET_BYTES);

    bool whole = size == 0 && tp_decompressor_damage(decompressor) == NULL &&
                 tp_decompressor_is_complete(decompressor);
    tp_decompressor_destroy(decompressor);
    return whole;
}

static void read_compressed(struct splitter *splitter, const struct tp_perfetto_packet *wrapper)
{
    bool whole = inflate_packets(wrapper, &splitter->inflated);
    struct tp_cursor rest = tp_cursor_over(splitter->inflated.bytes, splitter->inflated.size);
    struct tp_proto_field field;
    struct tp_perfetto_packet packet;

    splitter->compressed_count++;
    splitter->unpacked_size += splitter->inflated.size;
    while (tp_proto_next_field(&rest, &field)) {
        if (!is_packet(&field))
            continue;
        splitter->count++;
        if (read_outer_fields(field.bytes, &packet) && !is_compressed(&packet))
            splitter->on_packet(splitter->context, &packet);
        else
            tp_lose(splitter->losses, &tp_perfetto_malformed, 1);
    }
    if (splitter->inflated.size > TP_MAX_PERFETTO_PACKET_BYTES)
        tp_lose_because(splitter->losses, &bad_compression, 1, "past the limit of %zu MiB",
                        TP_MAX_PERFETTO_PACKET_BYTES / TP_MIB);
    else
        tp_lose(splitter->losses, &bad_compression, !whole || rest.overrun);
}

/* Reads one field of the trace. Returns false if it is incomplete or malformed. */
static bool read_field(struct splitter *splitter, struct tp_source *source)
{
    struct tp_cursor head = tp_source_peek(source, (size_t)2 * TP_LEB_MAX_BYTES);
    size_t buffered = head.left;
    struct tp_proto_field field;
    struct tp_perfetto_packet packet;

    if (!tp_proto_field_head(&head, &field))
        return false;
    tp_source_take(source, buffered - head.left);
    if (field.wire_type != PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED)
        return true;
    splitter->count += is_packet(&field);
    if (!is_packet(&field) || field.value > TP_MAX_PERFETTO_PACKET_BYTES) {
        bool present = tp_source_skip(source, field.value);

        tp_lose_because(splitter->losses, &oversized, present && is_packet(&field), "%zu MiB",
                        TP_MAX_PERFETTO_PACKET_BYTES / TP_MIB);
        return present;
    }

    struct tp_cursor bytes = tp_source_take(source, field.value);
    if (bytes.overrun)
        return false;
    if (!read_outer_fields(bytes, &packet))
        tp_lose(splitter->losses, &tp_perfetto_malformed, 1);
    else if (is_compressed(&packet))
        read_compressed(splitter, &packet);
    else
        splitter->on_packet(splitter->context, &packet);
    return true;
}

void tp_perfetto_read_packets(struct tp_source *source, tp_perfetto_on_packet *on_packet,
                              void *context, struct tp_losses *losses)
{
    struct splitter splitter = {.on_packet = on_packet, .context = context, .losses = losses};

    while (!tp_source_at_end(source)) {
        uint64_t offset = tp_source_offset(source);

        if (tp_is_past_ratio(offset, splitter.unpacked_size)) {
            tp_lose_because(losses, &tp_cut_input, 1, "byte %" PRIu64 ": " TP_RATIO_TEXT, offset);
            break;
        }
        if (!read_field(&splitter, source)) {
            tp_lose_because(losses, &tp_cut_input, 1, "at byte %" PRIu64, offset);
            break;
        }
    }
    tp_set_loss_totals(losses, "packet", splitter.count - splitter.compressed_count);
    tp_loss_out_of(losses, &bad_compression, splitter.compressed_count);
    tp_buffer_deinit(&splitter.inflated);
}
