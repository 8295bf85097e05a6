#include "sources/etm/frames.h"

enum { DATA_SIZE = TP_ETM_FRAME_SIZE - 1, FRAME_SYNC = 0x7fffffff, HALF_SYNC = 0x7fff };

/* Bit 0 of each x in half a frame. */
static const uint64_t x_bits = 0x0001000100010001;

static void deliver(struct tp_etm_deframer *deframer, uint8_t id, uint8_t byte)
{
    if (deframer->outputs[id] != NULL)
        tp_append_byte(deframer->outputs[id], byte);
    else
        deframer->dropped[id]++;
}

static void unpack_with_ids(struct tp_etm_deframer *deframer, const uint8_t *frame)
{
    for (size_t position = 0; position < DATA_SIZE; position += 2) {
        uint8_t flag = frame[DATA_SIZE] >> position / 2 & 1;
        uint8_t old_id = deframer->id;

        if (frame[position] & 1)
            deframer->id = frame[position] >> 1;
        else
            deliver(deframer, old_id, frame[position] | flag);
        if (position + 1 < DATA_SIZE)
            deliver(deframer, flag ? old_id : deframer->id, frame[position + 1]);
    }
}

/* Moves four flags to the places of `x_bits`. */
static uint64_t spread(uint64_t flags)
{
    return flags * 0x0000200040008001 & x_bits;
}

/* Returns true for a barrier. */
static bool unpack(struct tp_etm_deframer *deframer, const uint8_t *frame)
{
    const uint64_t two_syncs = (uint64_t)FRAME_SYNC << 32 | FRAME_SYNC;
    struct tp_buffer *output = deframer->outputs[deframer->id];
    uint64_t halves[2];

    memcpy(halves, frame, sizeof halves);

    /* Most frames change no id, and need only their flags put back. */
    if (((halves[0] | halves[1]) & x_bits) == 0 && output != NULL) {
        halves[0] |= spread(frame[DATA_SIZE] & 0xf);
        halves[1] |= spread(frame[DATA_SIZE] >> 4);
        memcpy(tp_buffer_extend(output, sizeof halves), halves, sizeof halves);
        output->size--;
        return false;
    }
    if (halves[0] == two_syncs && halves[1] == two_syncs) {
        deframer->id = 0;
        return true;
    }
    unpack_with_ids(deframer, frame);
    return false;
}

/* Adds a byte to the incomplete frame. Returns true if that completes a barrier. */
static bool gather(struct tp_etm_deframer *deframer, uint8_t byte)
{
    deframer->frame[deframer->filled++] = byte;
    if (deframer->filled < TP_ETM_FRAME_SIZE)
        return false;
    deframer->filled = 0;
    return unpack(deframer, deframer->frame);
}

/* No x byte is ever ff, so no data looks like a sync, and every sync can restore the alignment. */
static void take_port_byte(struct tp_etm_deframer *deframer, uint8_t byte)
{
    const size_t sync_bytes_before = sizeof deframer->recent - 1;

    deframer->recent = deframer->recent >> 8 | (uint32_t)byte << 24;
    if (deframer->recent == FRAME_SYNC) {
        if (!deframer->synchronised)
            deframer->unframed -= sync_bytes_before;
        else if (deframer->filled > sync_bytes_before)
            deframer->unframed += deframer->filled - sync_bytes_before;
        deframer->synchronised = true;
        deframer->filled = 0;
    } else if (!deframer->synchronised) {
        deframer->unframed++;
    } else if (deframer->recent >> 16 == HALF_SYNC && deframer->filled % 2 == 1) {
        deframer->filled--;
    } else {
        gather(deframer, byte);
    }
}

bool tp_etm_deframe(struct tp_etm_deframer *deframer, struct tp_cursor *input)
{
    bool barrier = false;

    while (input->left > 0 && !barrier) {
        if (deframer->from_port)
            take_port_byte(deframer, tp_u8(input));
        else if (deframer->filled == 0 && input->left >= TP_ETM_FRAME_SIZE)
            barrier = unpack(deframer, tp_take(input, TP_ETM_FRAME_SIZE));
        else
            barrier = gather(deframer, tp_u8(input));
    }
    return barrier;
}
