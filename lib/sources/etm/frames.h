/* CoreSight frames, which interleave the bytes of several trace units.
 *
 * A frame is 16 bytes: seven pairs (x, y), a last x, and a byte with one flag for each x.
 *
 *   x even   the current id receives x with the flag as its bit 0, then y
 *   x odd    the current id becomes x >> 1; y goes to the old id if the flag is set, else the new
 *
 * The id lasts from frame to frame and starts unknown. Id 0 is padding, and those from 0x70 are
 * reserved. In memory, frames are aligned, and Linux marks a break in the trace with a barrier: a
 * frame of four syncs, ff ff ff 7f. A trace port instead puts syncs between frames, and may pad any
 * even position with a half sync, ff 7f. */
#ifndef TP_SOURCES_ETM_FRAMES_H
#define TP_SOURCES_ETM_FRAMES_H

#include "base/buffer.h"
#include "base/cursor.h"

enum { TP_ETM_FRAME_SIZE = 16, TP_ETM_ID_COUNT = 128, TP_ETM_FIRST_RESERVED_ID = 0x70 };

/* Set `from_port` and `outputs`, and zero the rest. */
struct tp_etm_deframer {
    bool from_port;
    struct tp_buffer *outputs[TP_ETM_ID_COUNT]; /* where each id's bytes go, or NULL */
    uint64_t dropped[TP_ETM_ID_COUNT];          /* bytes of the ids that have no output */
    uint64_t unframed; /* a port's bytes before its first sync, or in frames that a sync cut */

    uint8_t id;
    uint8_t frame[TP_ETM_FRAME_SIZE]; /* one that is not yet whole */
    size_t filled;
    uint32_t recent; /* a port's last four bytes */
    bool synchronised;
};

/* Consumes input that may be cut anywhere. Stops early, and returns true, just after a barrier. */
bool tp_etm_deframe(struct tp_etm_deframer *deframer, struct tp_cursor *input);

#endif
