#include "sources/etm/decoder.h"

#include <inttypes.h>

#include "sources/etm/speculation.h"

static const struct tp_cause unsynchronised_bytes = {
    .name = "etm_unsynchronised_bytes",
    .severity = TP_NOTE,
    .message = "{#byte} of trace {was|were} skipped to reach a synchronisation point.",
};

static const struct tp_cause damage = {
    .name = "etm_damage",
    .severity = TP_WARNING,
    .message = "{#damaged place} in the trace {loses|each lose} everything up to the next "
               "synchronisation point: {detail}.",
};

static const struct tp_cause overflows = {
    .name = "etm_overflows",
    .severity = TP_WARNING,
    .message = "{#overflow} in the trace unit {loses|each lose} everything up to the next "
               "synchronisation point: {detail}.",
};

static const struct tp_cause barriers = {
    .name = "etm_barriers",
    .severity = TP_NOTE,
    .message = "{#break} in the trace {was|were} marked by the kernel, or left by bytes "
               "that the file lacks.",
};

static const struct tp_cause uncommitted = {
    .name = "etm_uncommitted",
    .severity = TP_NOTE,
    .message = "{#speculative trace element} {was|were} never committed, and {is|are} left out.",
};

enum { ATOM_RUNS_AT_ONCE = 64 };

enum phase { SEEKING_SYNC, SEEKING_TRACE_INFO, DECODING };

struct tp_etm_decoder {
    enum phase phase;
    size_t zeros;       /* just passed, while seeking */
    bool follows_zeros; /* sync was lost to a run of zeros, which is damage unless it is the end */
    struct tp_buffer rest; /* not yet parsed */
    uint64_t end_offset;   /* of the end of `rest`, in the chunk */

    struct tp_etm_parser parser;
    struct tp_etm_packet incomplete; /* if it `needs_address` */
    struct tp_etm_speculation speculation;
    struct tp_etm_walk walk;
};

struct tp_etm_decoder *tp_etm_decoder_create(struct tp_etm_rows *rows,
                                             const struct tp_etm_chunk *chunk, struct tp_error *err)
{
    const struct tp_stream *stream = rows->graph.code.stream;
    struct tp_etm_features features;

    if (!tp_etm_features_of(tp_etm_configuration_of(stream, chunk->configuration), &features, err))
        return NULL;

    struct tp_etm_decoder *decoder = TP_NEW(struct tp_etm_decoder);

    decoder->parser.features = features;
    decoder->speculation.max_depth = features.max_speculation;
    decoder->speculation.walk = &decoder->walk;
    tp_etm_walk_init(&decoder->walk, rows, &decoder->parser.features, chunk);
    return decoder;
}

void tp_etm_decoder_destroy(struct tp_etm_decoder *decoder)
{
    if (decoder == NULL)
        return;
    free(decoder->speculation.queue.items);
    tp_buffer_deinit(&decoder->rest);
    free(decoder);
}

uint32_t tp_etm_decoder_chunk(const struct tp_etm_decoder *decoder)
{
    return decoder->walk.origin.chunk.id;
}

static struct tp_losses *losses_of(const struct tp_etm_decoder *decoder)
{
    return &decoder->walk.rows->graph.code.stream->losses;
}

/* Losing and finding sync */

static void stop_decoding(struct tp_etm_decoder *decoder, struct tp_etm_element report)
{
    uint64_t offset = decoder->walk.offset;

    tp_lose(losses_of(decoder), &uncommitted, decoder->speculation.depth);
    tp_etm_speculation_abandon(&decoder->speculation);
    decoder->walk.offset = offset;
    if (decoder->phase == DECODING || report.type == TP_ETM_ELEMENT_END)
        tp_etm_walk_report(&decoder->walk, report);
    tp_etm_walk_reset(&decoder->walk);
    decoder->incomplete.needs_address = false;
    decoder->phase = SEEKING_SYNC;
    decoder->zeros = 0;
    decoder->follows_zeros = false;
}

static void lose_sync(struct tp_etm_decoder *decoder, enum tp_etm_element_reason reason)
{
    stop_decoding(decoder, (struct tp_etm_element){.type = TP_ETM_ELEMENT_GAP, .reason = reason});
}

static void count_here(struct tp_etm_decoder *decoder, const struct tp_cause *cause)
{
    const struct tp_etm_chunk *chunk = &decoder->walk.origin.chunk;

    tp_lose_because(losses_of(decoder), cause, 1,
                    "the first is at byte %" PRIu64 " of chunk %u, trace id 0x%x",
                    decoder->walk.offset, chunk->id, chunk->trace_id);
}

static void lose_to_damage(struct tp_etm_decoder *decoder)
{
    if (tp_etm_speculation_is_full(&decoder->speculation))
        tp_lose_because(losses_of(decoder), &damage, 1,
                        "more than the limit of %d packets wait for a commit",
                        TP_MAX_ETM_SPECULATION);
    else
        count_here(decoder, &damage);
    lose_sync(decoder, TP_ETM_ELEMENT_DAMAGE);
}

static void seek_sync(struct tp_etm_decoder *decoder, struct tp_cursor *input)
{
    uint64_t skipped = 0;

    while (input->left > 0 && decoder->phase == SEEKING_SYNC) {
        uint8_t byte = tp_u8(input);

        if (byte == TP_ETM_SYNC_END && decoder->zeros >= TP_ETM_SYNC_ZEROS)
            decoder->phase = SEEKING_TRACE_INFO;
        else if (byte != 0)
            skipped += 1 + (decoder->zeros < TP_ETM_SYNC_ZEROS ? decoder->zeros : 0);
        decoder->zeros = byte == 0 ? decoder->zeros + 1 : 0;
    }
    if (decoder->follows_zeros && skipped > 0) {
        count_here(decoder, &damage);
        decoder->follows_zeros = false;
    }
    tp_lose(losses_of(decoder), &unsynchronised_bytes, skipped);
}

/* Packets */

/* Gives an exception or a Q the context and address that follow it. Returns the element that is now
 * whole, which may be `packet` itself; NULL if there is none yet. */
static const struct tp_etm_packet *complete(struct tp_etm_packet *incomplete,
                                            const struct tp_etm_packet *packet)
{
    if (packet->has_context) {
        incomplete->has_context = true;
        incomplete->context = packet->context;
    }
    if (packet->type != TP_ETM_ADDRESS)
        return packet->has_context ? NULL : packet;
    incomplete->location = packet->location;
    incomplete->needs_address = false;
    return incomplete;
}

/* Returns false if the packet makes no sense where it is. */
static bool accept(struct tp_etm_decoder *decoder, const struct tp_etm_packet *packet)
{
    if (decoder->incomplete.needs_address) {
        if (packet->p0 > 0)
            return false;
        packet = complete(&decoder->incomplete, packet);
    } else if (packet->needs_address) {
        decoder->incomplete = *packet;
        packet = NULL;
    }
    return packet == NULL || tp_etm_speculate(&decoder->speculation, packet);
}

/* The elements that were speculative when the trace began are unknown, but later packets commit or
 * cancel them, so placeholders stand in for them. */
static bool start_decoding(struct tp_etm_decoder *decoder, const struct tp_etm_packet *trace_info)
{
    struct tp_etm_packet unknown = {.type = TP_ETM_PLACEHOLDER, .p0 = (uint32_t)trace_info->value};

    decoder->phase = DECODING;
    return accept(decoder, trace_info) && accept(decoder, &unknown);
}

static void take_packet(struct tp_etm_decoder *decoder, const struct tp_etm_packet *packet)
{
    bool makes_sense = true;

    decoder->walk.offset = packet->offset;
    switch (packet->type) {
    case TP_ETM_OVERFLOW:
        count_here(decoder, &overflows);
        lose_sync(decoder, TP_ETM_ELEMENT_OVERFLOW);
        break;
    case TP_ETM_DISCARD:
        lose_sync(decoder, TP_ETM_ELEMENT_DISCARD);
        break;
    case TP_ETM_RESET:
        lose_sync(decoder, TP_ETM_ELEMENT_RESET);
        break;
    case TP_ETM_ZEROS:
        lose_sync(decoder, TP_ETM_ELEMENT_DISCARD);
        decoder->follows_zeros = true;
        break;
    case TP_ETM_BAD_PACKET:
        makes_sense = false;
        break;
    default:
        if (decoder->phase == DECODING)
            makes_sense = accept(decoder, packet);
        else if (packet->type == TP_ETM_TRACE_INFO)
            makes_sense = start_decoding(decoder, packet);
        else if (packet->type == TP_ETM_EVENT) /* a unit that traces only events sends no more */
            tp_etm_walk_element(&decoder->walk, packet);
    }
    if (!makes_sense) {
        decoder->walk.offset = packet->offset;
        lose_to_damage(decoder);
    }
}

static void decode_packet(struct tp_etm_decoder *decoder, struct tp_cursor *input)
{
    struct tp_cursor start = *input;
    struct tp_etm_packet packet;

    tp_etm_parse_packet(&decoder->parser, input, &packet);
    packet.offset = decoder->end_offset - start.left;
    if (input->overrun && start.left < TP_ETM_MAX_PACKET_SIZE) {
        *input = tp_cursor_over(start.next + start.left, 0); /* the capture ended inside it */
        return;
    }
    if (input->overrun)
        packet.type = TP_ETM_BAD_PACKET;
    take_packet(decoder, &packet);

    /* What looked like this packet's payload may be the start of an A-sync. */
    if (packet.type == TP_ETM_BAD_PACKET || packet.type == TP_ETM_ZEROS)
        *input = tp_cursor_over(start.next + 1, start.left - 1);
}

/* For a unit that does not speculate, takes atoms and addresses straight to the walk. */
static void decode_atom_runs(struct tp_etm_decoder *decoder, struct tp_cursor *input,
                             size_t reserve)
{
    struct tp_etm_atom_run atom_runs[ATOM_RUNS_AT_ONCE];
    size_t count;

    do {
        count =
            tp_etm_parse_atom_runs(&decoder->parser, input, reserve, atom_runs, ATOM_RUNS_AT_ONCE);
        tp_etm_walk_atom_runs(&decoder->walk, atom_runs, count, decoder->end_offset);
    } while (count == ATOM_RUNS_AT_ONCE);
}

static bool is_plain(const struct tp_etm_decoder *decoder)
{
    return decoder->phase == DECODING && decoder->speculation.max_depth == 0 &&
           !decoder->incomplete.needs_address;
}

void tp_etm_decode(struct tp_etm_decoder *decoder, struct tp_bytes piece,
                   enum tp_etm_data_then then)
{
    /* Holding back the size of the longest packet means that none is ever parsed in two parts. */
    size_t reserve = then == TP_ETM_DATA_MORE ? TP_ETM_MAX_PACKET_SIZE : 0;
    struct tp_buffer *rest = &decoder->rest;

    tp_etm_graph_refresh(&decoder->walk.rows->graph);
    tp_append(rest, piece.items, piece.count);
    decoder->end_offset += piece.count;

    struct tp_cursor input = tp_cursor_over(tp_buffer_string(rest), rest->size);

    while (input.left > reserve) {
        if (is_plain(decoder))
            decode_atom_runs(decoder, &input, reserve);
        if (decoder->phase == SEEKING_SYNC)
            seek_sync(decoder, &input);
        else if (input.left > reserve)
            decode_packet(decoder, &input);
    }
    memmove(rest->bytes, input.next, input.left);
    rest->size = input.left;

    if (then != TP_ETM_DATA_MORE)
        decoder->walk.offset = decoder->end_offset;
    if (then == TP_ETM_DATA_BARRIER) {
        tp_lose(losses_of(decoder), &barriers, decoder->phase == DECODING);
        lose_sync(decoder, TP_ETM_ELEMENT_BARRIER);
    } else if (then == TP_ETM_DATA_LAST) {
        stop_decoding(decoder, (struct tp_etm_element){.type = TP_ETM_ELEMENT_END});
    }
    tp_etm_walk_pause(&decoder->walk);
}
