#include "sources/etm/capture.h"

#include "sources/etm/frames.h"

/* Small enough for the decoder to start early, and for every buffer on the way to stay in cache. */
enum { PIECE_SIZE = 64 * TP_KIB };

static const struct tp_cause foreign_bytes = {
    .name = "etm_foreign_bytes",
    .severity = TP_NOTE,
    .message = "{#byte} of trace {is|are} left out for coming from a source that is not ETMv4 or"
               " ETE, such as {detail}.",
};

static const struct tp_cause unframed_bytes = {
    .name = "etm_unframed_bytes",
    .severity = TP_NOTE,
    .message = "{#byte} from the trace port {is|are} outside any whole frame, and left out.",
};

static const struct tp_cause cut_frame = {
    .name = "etm_cut_frame",
    .severity = TP_WARNING,
    .message = "{#trace buffer} {ends|end} in the middle of a frame, which is left out.",
};

struct share {
    struct tp_etm_chunk chunk; /* its id is 0 until it is written */
    struct tp_buffer bytes;    /* not yet written */
};

struct tp_etm_capture {
    enum tp_etm_framing framing;
    struct tp_writer *out;
    struct tp_etm_deframer deframer;
    struct tp_etm_chunk *units;
    struct share *shares; /* one for each unit */
    size_t unit_count;
};

struct tp_etm_capture *tp_etm_capture_begin(enum tp_etm_framing framing, struct tp_etm_chunk *units,
                                            size_t unit_count, struct tp_writer *out)
{
    struct tp_etm_capture *capture = TP_NEW(struct tp_etm_capture);

    capture->framing = framing;
    capture->out = out;
    capture->deframer.from_port = framing == TP_ETM_PORT_FRAMES;
    capture->units = units;
    capture->shares = tp_alloc(unit_count, sizeof *capture->shares);
    capture->unit_count = unit_count;
    for (size_t unit = unit_count; unit-- > 0;) {
        uint32_t id = units[unit].trace_id;

        if (id > 0 && id < TP_ETM_FIRST_RESERVED_ID)
            capture->deframer.outputs[id] = &capture->shares[unit].bytes;
    }
    return capture;
}

static void write_piece(struct tp_etm_capture *capture, size_t unit, enum tp_etm_data_then then)
{
    struct share *share = &capture->shares[unit];
    struct tp_writer *out = capture->out;

    if (share->chunk.id == 0 && share->bytes.size == 0)
        return;
    if (share->chunk.id == 0) {
        if (capture->units[unit].chunk_set_id == 0)
            capture->units[unit].chunk_set_id = out->tables[TP_KIND_ETM_CHUNK].defined + 1;
        share->chunk = capture->units[unit];
        share->chunk.size = share->bytes.size;
        share->chunk.id = tp_define_etm_chunk(out, &share->chunk);
    } else {
        share->chunk.size += share->bytes.size;
        if (then == TP_ETM_DATA_LAST)
            tp_put_etm_chunk(out, &share->chunk);
    }
    tp_put_etm_data(out, &(struct tp_etm_data){
                             .chunk = share->chunk.id,
                             .bytes = {share->bytes.bytes, share->bytes.size},
                             .then = then,
                         });
    share->bytes.size = 0;
}

static void write_pieces(struct tp_etm_capture *capture, enum tp_etm_data_then then)
{
    for (size_t unit = 0; unit < capture->unit_count; unit++)
        write_piece(capture, unit, then);
}

void tp_etm_capture_add(struct tp_etm_capture *capture, struct tp_cursor input)
{
    while (input.left > 0 && capture->unit_count > 0) {
        struct tp_cursor slice = tp_take_cursor(&input, TP_MIN(input.left, PIECE_SIZE));

        if (capture->framing == TP_ETM_UNFRAMED) {
            tp_append(&capture->shares[0].bytes, slice.next, slice.left);
        } else {
            while (tp_etm_deframe(&capture->deframer, &slice))
                write_pieces(capture, TP_ETM_DATA_BARRIER);
        }
        for (size_t unit = 0; unit < capture->unit_count; unit++) {
            if (capture->shares[unit].bytes.size >= PIECE_SIZE / 2) {
                write_piece(capture, unit, TP_ETM_DATA_MORE);
                tp_writer_flush(capture->out);
            }
        }
    }
}

void tp_etm_capture_break(struct tp_etm_capture *capture)
{
    write_pieces(capture, TP_ETM_DATA_BARRIER);
    capture->deframer.id = 0;
    capture->deframer.filled = 0;
}

static void count_losses(const struct tp_etm_deframer *deframer, struct tp_losses *losses)
{
    for (unsigned id = 1; id < TP_ETM_FIRST_RESERVED_ID; id++)
        if (deframer->dropped[id] > 0)
            tp_lose_because(losses, &foreign_bytes, deframer->dropped[id], "trace id 0x%x", id);
    if (deframer->from_port)
        tp_lose(losses, &unframed_bytes, deframer->unframed + deframer->filled);
    else
        tp_lose(losses, &cut_frame, deframer->filled > 0);
}

void tp_etm_capture_end(struct tp_etm_capture *capture, struct tp_losses *losses)
{
    write_pieces(capture, TP_ETM_DATA_LAST);
    tp_writer_flush(capture->out);
    count_losses(&capture->deframer, losses);
    for (size_t unit = 0; unit < capture->unit_count; unit++)
        tp_buffer_deinit(&capture->shares[unit].bytes);
    free(capture->shares);
    free(capture);
}
